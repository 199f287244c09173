#include "flat/drawing.h"

const char *const SHAPE_NAMES[SHAPE_COUNT] = {"Sphere", "Box",   "Cylinder", "Cone",
                                              "Line",   "Arrow", "Coil",     "Polygon",
                                              "Text",   "Mesh",  "Camera"};

const char *const FIELD_NAMES[FIELD_COUNT] = {"center",  "size",  "radius", "length",  "rotation",
                                              "from",    "to",    "points", "content", "color",
                                              "opacity", "trail", "screen"};

bool drawing_check(G_GNUC_UNUSED const Flat *flat, const Drawing *drawing, Diagnostics *diagnostics)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        const FieldValue *value = &drawing->fields[field];
        if (value->given && value->count == 0 && field != FIELD_CONTENT && field != FIELD_COLOR) {
            diagnostics_error(diagnostics, value->span, "`%s` takes numbers", FIELD_NAMES[field]);
            return false;
        }
    }
    return true;
}
