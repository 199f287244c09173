// Acumen's shapes as hyb's drawings. Expressions are the translation's, and live in its arena;
// texts live in the world's.
#pragma once

#include "acumen/term.h"
#include "flat/drawing.h"

// Fills in the shape and the fields from a CALL and the values of its keys. False if it is no
// shape.
bool shapes_convert(Translation *t, const Tree *shape, const Term *values, Drawing *drawing);

// The same for the value of `_3DView`: the eye, and the point that it looks at.
bool shapes_camera(Translation *t, const Term *view, Drawing *drawing);
