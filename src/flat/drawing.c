#include "flat/drawing.h"

#include "base/limits.h"
#include "expr/walk.h"
#include "flat/colour.h"

const char *const SHAPE_NAMES[SHAPE_COUNT] = {"Sphere", "Box",   "Cylinder", "Cone",
                                              "Line",   "Arrow", "Coil",     "Polygon",
                                              "Text",   "Mesh",  "Camera",   "Group"};

const char *const FIELD_NAMES[FIELD_COUNT] = {"center",  "size",  "radius", "length",  "rotation",
                                              "from",    "to",    "points", "content", "color",
                                              "opacity", "trail", "screen"};

// Sets of fields.
enum {
    CENTER = 1 << FIELD_CENTER,
    SIZE = 1 << FIELD_SIZE,
    RADIUS = 1 << FIELD_RADIUS,
    AXIS_LENGTH = 1 << FIELD_LENGTH,
    FROM = 1 << FIELD_FROM,
    TO = 1 << FIELD_TO,
    POINTS = 1 << FIELD_POINTS,
    CONTENT = 1 << FIELD_CONTENT,
    COMMON = CENTER | 1 << FIELD_ROTATION | 1 << FIELD_COLOR | 1 << FIELD_OPACITY |
             1 << FIELD_TRAIL | 1 << FIELD_SCREEN,
    PLACES = CENTER | SIZE | FROM | TO | POINTS | 1 << FIELD_ROTATION,
};

static const struct {
    unsigned taken;
    unsigned needed;    // one of these, unless there are none
    unsigned rivals[2]; // these two say the same thing
    const char *example;
} RULES[SHAPE_COUNT] = {
    [SHAPE_SPHERE] = {COMMON | RADIUS | SIZE, 0, {RADIUS, SIZE}, "center = (0, h), radius = 0.5"},
    [SHAPE_BOX] = {COMMON | SIZE, 0, {0}, "center = (x, 0), size = (2, 1)"},
    [SHAPE_CYLINDER] = {COMMON | RADIUS | AXIS_LENGTH | FROM | TO,
                        0,
                        {AXIS_LENGTH, FROM | TO},
                        "from = a, to = b, radius = 0.1"},
    [SHAPE_CONE] = {COMMON | RADIUS | AXIS_LENGTH | FROM | TO,
                    0,
                    {AXIS_LENGTH, FROM | TO},
                    "from = base, to = tip, radius = 0.1"},
    [SHAPE_LINE] = {COMMON | RADIUS | FROM | TO | POINTS,
                    FROM | TO | POINTS,
                    {POINTS, FROM | TO},
                    "from = (0, 0), to = p"},
    [SHAPE_ARROW] = {COMMON | RADIUS | FROM | TO | POINTS,
                     FROM | TO | POINTS,
                     {POINTS, FROM | TO},
                     "from = p, to = p + v"},
    [SHAPE_COIL] = {COMMON | RADIUS | AXIS_LENGTH | FROM | TO,
                    FROM | TO | AXIS_LENGTH,
                    {AXIS_LENGTH, FROM | TO},
                    "from = (0, 0), to = p, radius = 0.1"},
    [SHAPE_POLYGON] = {COMMON | POINTS | SIZE, POINTS, {0}, "points = [(0, 0), (2, 0), (0, 1)]"},
    [SHAPE_TEXT] = {COMMON | CONTENT | SIZE, CONTENT, {0}, "content = \"h = {h:.2f}\", center = p"},
    [SHAPE_MESH] = {COMMON | CONTENT | POINTS | SIZE,
                    CONTENT | POINTS,
                    {CONTENT, POINTS},
                    "content = \"bat.obj\", center = p"},
    [SHAPE_CAMERA] = {CENTER | SIZE | FROM | TO,
                      CENTER | SIZE | FROM | TO,
                      {CENTER, TO},
                      "center = (x, 0), size = (16, 9)"},
    [SHAPE_GROUP] = {(COMMON | SIZE) & ~(1 << FIELD_TRAIL),
                     0,
                     {0},
                     "Sphere(radius = 1), Box(size = (4, 1)), center = p"},
};

static bool is_point(const FieldValue *value)
{
    return value->rank == 1 && (value->count == 2 || value->count == 3);
}

static bool is_scalar(const FieldValue *value)
{
    return value->rank == 0 && value->count == 1;
}

bool drawing_is_spatial(const Drawing *drawing)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        const FieldValue *value = &drawing->fields[field];
        if (value->given && (PLACES & 1U << field) &&
            (value->rank == 2 ? value->width : value->count) == 3) {
            return true;
        }
    }
    return drawing->shape == SHAPE_MESH && drawing->fields[FIELD_CONTENT].given;
}

static const char *points_complaint(Shape shape, const FieldValue *value)
{
    if (value->rank != 2 || value->width < 2 || value->width > 3) {
        return "a list of points, each of 2 or 3 numbers";
    }
    int count = value->count / value->width;
    if (shape == SHAPE_MESH) {
        return count % 3 == 0 ? NULL : "three points for each triangle";
    }
    if (shape == SHAPE_POLYGON) {
        G_STATIC_ASSERT(MAX_POLYGON_POINTS == 2000);
        return count >= 3 && count <= MAX_POLYGON_POINTS ? NULL : "from 3 to 2000 points";
    }
    return count >= 2 ? NULL : "at least two points";
}

// What a field must be, if it is not; else NULL.
static const char *complaint(Shape shape, Field field, const FieldValue *value)
{
    switch (field) {
    case FIELD_CENTER:
    case FIELD_FROM:
    case FIELD_TO:
        return is_point(value) ? NULL : "a point of 2 or 3 numbers, such as (0, h)";
    case FIELD_SIZE:
        if (shape == SHAPE_TEXT) {
            return is_scalar(value) ? NULL : "one number, the height of the letters";
        }
        return is_scalar(value) || is_point(value) ? NULL : "one number, or 2 or 3 of them";
    case FIELD_ROTATION:
        return is_scalar(value) || (is_point(value) && value->count == 3)
                   ? NULL
                   : "one angle, or three: about x, then y, then z";
    case FIELD_POINTS:
        return points_complaint(shape, value);
    case FIELD_CONTENT:
        return shape == SHAPE_TEXT ||
                       (value->message.count == 1 && value->message.pieces[0].literal)
                   ? NULL
                   : "the name of an OBJ file";
    case FIELD_COLOR:
        return value->count == 0 || (is_point(value) && value->count == 3)
                   ? NULL
                   : "a name such as \"tomato\", or (red, green, blue)";
    default:
        return is_scalar(value) ? NULL : field == FIELD_SCREEN ? "true or false" : "one number";
    }
}

// Checks each text that a colour can be chosen from. What is put together is checked as it is
// drawn.
static bool check_colour_names(const Flat *flat, const FieldValue *value, Diagnostics *diagnostics)
{
    double rgb[3];
    if (value->message.count != 1) {
        return value->message.count > 1 || colour_parse("", rgb, value->span, diagnostics);
    }
    const Piece *piece = &value->message.pieces[0];
    if (piece->literal) {
        return colour_parse(piece->literal, rgb, value->span, diagnostics);
    }
    g_autoptr(NodeMap) seen = node_map_new();
    g_autoptr(GArray) choices = g_array_new(false, false, sizeof(Expr));
    g_array_append_val(choices, piece->value);
    for (int i = 0; i < LENGTH(choices); i++) {
        Expr choice = ITEMS(choices, Expr)[i];
        Node node = graph_node(flat->graph, choice);
        if (node.op == OP_SELECT && node_map_get(seen, choice) == NONE) {
            node_map_set(seen, choice, i);
            g_array_append_vals(choices, &node.operands[1], 2);
        }
        const char *name =
            node.op == OP_CONST ? flat_text_of(flat, piece->type, node.number) : NULL;
        if (name && !colour_parse(name, rgb, value->span, diagnostics)) {
            return false;
        }
    }
    return true;
}

// Numbers that change are held within their range as they are drawn.
static bool check_constants(const Flat *flat, Field field, const FieldValue *value,
                            Diagnostics *diagnostics)
{
    bool share = field == FIELD_COLOR || field == FIELD_OPACITY;
    for (int i = 0; i < value->count && (share || field == FIELD_RADIUS || field == FIELD_TRAIL);
         i++) {
        Node node = graph_node(flat->graph, value->values[i]);
        if (node.op == OP_CONST && (node.number < -1e-9 || (share && node.number > 1 + 1e-9))) {
            diagnostics_error(diagnostics, value->span, "`%s` is %s, not %g", FIELD_NAMES[field],
                              share ? "from 0 to 1" : "at least 0", node.number);
            if (field == FIELD_COLOR && node.number > 1) {
                diagnostics_hint(diagnostics, "write (255, 99, 71) as (255, 99, 71) / 255");
            }
            return false;
        }
    }
    return true;
}

static void hint_fields(Shape shape, Diagnostics *diagnostics)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (RULES[shape].taken & 1U << field) {
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", FIELD_NAMES[field]);
        }
    }
    diagnostics_hint(diagnostics, "it takes %s", list->str);
}

static bool check_field(const Flat *flat, Shape shape, Field field, const FieldValue *value,
                        Diagnostics *diagnostics)
{
    if (!(RULES[shape].taken & 1U << field)) {
        diagnostics_error(diagnostics, value->span, "%s has no field `%s`", SHAPE_NAMES[shape],
                          FIELD_NAMES[field]);
        hint_fields(shape, diagnostics);
        return false;
    }
    const char *wanted = complaint(shape, field, value);
    if (wanted) {
        diagnostics_error(diagnostics, value->span, "`%s` must be %s", FIELD_NAMES[field], wanted);
        return false;
    }
    return field == FIELD_COLOR && value->count == 0
               ? check_colour_names(flat, value, diagnostics)
               : check_constants(flat, field, value, diagnostics);
}

static const char *last_name(unsigned fields)
{
    return FIELD_NAMES[g_bit_nth_msf(fields, -1)];
}

bool drawing_check(const Flat *flat, const Drawing *drawing, Diagnostics *diagnostics)
{
    Shape shape = drawing->shape;
    unsigned given = 0;
    for (int field = 0; field < FIELD_COUNT; field++) {
        const FieldValue *value = &drawing->fields[field];
        if (value->given && !check_field(flat, shape, field, value, diagnostics)) {
            return false;
        }
        given |= (unsigned)value->given << field;
    }
    unsigned first = given & RULES[shape].rivals[0];
    unsigned second = given & RULES[shape].rivals[1];
    if (first && second) {
        diagnostics_error(diagnostics, drawing->span, "%s takes `%s` or `%s`, but not both",
                          SHAPE_NAMES[shape], last_name(first), last_name(second));
    } else if (RULES[shape].needed && !(given & RULES[shape].needed)) {
        diagnostics_error(diagnostics, drawing->span, "%s needs more fields", SHAPE_NAMES[shape]);
    } else {
        return true;
    }
    diagnostics_hint(diagnostics, "for example: draw %s(%s)", SHAPE_NAMES[shape],
                     RULES[shape].example);
    return false;
}
