// A `draw` statement: a shape whose fields are expressions of the class that it stands in.
#pragma once

#include "base/diagnostics.h"
#include "flat/flat.h"

typedef enum {
    SHAPE_SPHERE,
    SHAPE_BOX,
    SHAPE_CYLINDER,
    SHAPE_CONE,
    SHAPE_LINE,
    SHAPE_ARROW,
    SHAPE_COIL,
    SHAPE_POLYGON,
    SHAPE_TEXT,
    SHAPE_MESH,
    SHAPE_CAMERA,
    SHAPE_GROUP,
    SHAPE_COUNT
} Shape;

typedef enum {
    FIELD_CENTER,
    FIELD_SIZE,
    FIELD_RADIUS,
    FIELD_LENGTH,
    FIELD_ROTATION,
    FIELD_FROM,
    FIELD_TO,
    FIELD_POINTS,
    FIELD_CONTENT,
    FIELD_COLOR,
    FIELD_OPACITY,
    FIELD_TRAIL,
    FIELD_SCREEN,
    FIELD_COUNT
} Field;

extern const char *const SHAPE_NAMES[SHAPE_COUNT];
extern const char *const FIELD_NAMES[FIELD_COUNT];

// A text (and any `content`) is a message; numbers and booleans are values.
typedef struct {
    bool given;
    Span span;
    int rank;     // 0 for a scalar or a message, 1 for a vector, 2 for a vector of points
    int count;    // of values; 0 for a message
    int width;    // the length of a point, if the rank is 2
    Expr *values; // [count]
    Message message;
} FieldValue;

struct Drawing {
    Shape shape;
    Span span;
    const char *object; // the part that it is written in, within its instance; "" for none
    Expr condition;     // the branches around it
    FieldValue fields[FIELD_COUNT];
    const Drawing *group; // that it is in, which comes before it in its class; or NULL
};

// Whether any of its points, sizes or rotations has three numbers.
bool drawing_is_spatial(const Drawing *drawing);

// Whether the fields suit the shape. The elaborator asks this of each drawing.
bool drawing_check(const Flat *flat, const Drawing *drawing, Diagnostics *diagnostics);
