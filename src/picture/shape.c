#include "picture/shape.h"

#include "picture/mesh.h"

enum { COIL_TURNS = 9, TURN_POINTS = 16, COIL_POINTS = COIL_TURNS * TURN_POINTS + 5 };

static bool has(const Sighting *sighting, Field field)
{
    return sighting->drawing->fields[field].given;
}

static double number(const Sighting *sighting, Field field, double otherwise)
{
    return has(sighting, field) ? sighting->values[field][0] : otherwise;
}

// A flat shape has no z.
static Vec from_numbers(const Sighting *sighting, const double *numbers, int count)
{
    return (Vec){numbers[0], numbers[1], count > 2 && sighting->spatial ? numbers[2] : 0};
}

static Vec point(const Sighting *sighting, Field field)
{
    int count = sighting->drawing->fields[field].count;
    return has(sighting, field) ? from_numbers(sighting, sighting->values[field], count) : (Vec){0};
}

// In space, two numbers make a solid flat, but leave the depth of anything else as it is.
static Vec size_of(const Sighting *sighting, double otherwise)
{
    int count = sighting->drawing->fields[FIELD_SIZE].count;
    if (count < 2) {
        double side = number(sighting, FIELD_SIZE, otherwise);
        return (Vec){side, side, sighting->spatial ? side : 0};
    }
    Vec size = point(sighting, FIELD_SIZE);
    if (count == 2 && sighting->spatial) {
        size.z = sighting->drawing->shape <= SHAPE_BOX ? 1e-3 * fmin(size.x, size.y) : 1;
    }
    return size;
}

static Affine turned(const Sighting *sighting)
{
    Affine map = affine_scaling((Vec){1, 1, 1});
    int count = sighting->drawing->fields[FIELD_ROTATION].count;
    for (int i = sighting->spatial ? 0 : count - 1; i < count && count > 0; i++) {
        double c = cos(sighting->values[FIELD_ROTATION][i]);
        double s = sin(sighting->values[FIELD_ROTATION][i]);
        Affine turns[] = {{{1, 0, 0}, {0, c, s}, {0, -s, c}, {0, 0, 0}},
                          {{c, 0, -s}, {0, 1, 0}, {s, 0, c}, {0, 0, 0}},
                          {{c, s, 0}, {-s, c, 0}, {0, 0, 1}, {0, 0, 0}}};
        map = affine_compose(&turns[3 - count + i], &map);
    }
    map.origin = point(sighting, FIELD_CENTER);
    return map;
}

// The map of a cylinder, cone or coil of a unit width, whose axis is z.
static Affine along_axis(const Sighting *sighting)
{
    if (has(sighting, FIELD_FROM) || has(sighting, FIELD_TO)) {
        return affine_along(point(sighting, FIELD_FROM), point(sighting, FIELD_TO), 1);
    }
    double half = number(sighting, FIELD_LENGTH, 1) / 2;
    Vec top = sighting->spatial ? (Vec){0, 0, half} : (Vec){0, half, 0};
    return affine_along(vec_scale(top, -1), top, 1);
}

static Affine rod(const Sighting *sighting)
{
    Affine map = along_axis(sighting);
    bool ends = has(sighting, FIELD_FROM) || has(sighting, FIELD_TO);
    double width = 2 * number(sighting, FIELD_RADIUS, ends ? vec_norm(map.z) / 20 : 0.5);
    map.x = vec_scale(map.x, width);
    map.y = vec_scale(map.y, width);
    return sighting->spatial ? map : (Affine){map.x, map.z, {0, 0, 0}, map.origin};
}

// A flat coil is seen a little from one end, so that its turns show as loops.
static Affine coil(const Sighting *sighting, Vec *points)
{
    static const double LEAD = 0.1; // the straight share at each end
    for (int i = 0; i <= COIL_TURNS * TURN_POINTS; i++) {
        double angle = 2 * G_PI * i / TURN_POINTS;
        double along = (1 - 2 * LEAD) * ((double)i / (COIL_TURNS * TURN_POINTS) - 0.5);
        points[i + 2] =
            (Vec){sin(angle) / 2, (1 - cos(angle)) / 2 - 0.5 * sighting->spatial, along};
    }
    points[0] = (Vec){0, 0, -0.5};
    points[1] = (Vec){0, 0, LEAD - 0.5};
    points[COIL_POINTS - 2] = (Vec){0, 0, 0.5 - LEAD};
    points[COIL_POINTS - 1] = (Vec){0, 0, 0.5};

    Affine map = along_axis(sighting);
    double length = sighting->rest_length > 0 ? sighting->rest_length : vec_norm(map.z);
    double width = 2 * number(sighting, FIELD_RADIUS, length / 12);
    map.x = vec_scale(map.x, width);
    map.y = sighting->spatial
                ? vec_scale(map.y, width)
                : vec_scale(vec_unit(map.z), fmin(width, 0.65 * vec_norm(map.z) / COIL_TURNS));
    return map;
}

static int listed_count(const Sighting *sighting)
{
    const FieldValue *points = &sighting->drawing->fields[FIELD_POINTS];
    return points->given ? points->count / points->width : 0;
}

static void list_points(const Sighting *sighting, Vec *points)
{
    int width = sighting->drawing->fields[FIELD_POINTS].width;
    for (size_t i = 0; i < (size_t)listed_count(sighting); i++) {
        points[i] = from_numbers(sighting, sighting->values[FIELD_POINTS] + i * width, width);
    }
    for (int i = 0; sighting->mesh && i < LENGTH(sighting->mesh); i++) {
        points[i] = ITEMS(sighting->mesh, Vec)[i];
    }
    if (sighting->drawing->shape == SHAPE_POLYGON && sighting->spatial) {
        mesh_from_polygon(points, listed_count(sighting), points);
    }
}

Form shape_form(const Sighting *sighting)
{
    static const Form FORMS[SHAPE_COUNT] = {
        [SHAPE_SPHERE] = FORM_SPHERE, [SHAPE_BOX] = FORM_BOX,   [SHAPE_CYLINDER] = FORM_CYLINDER,
        [SHAPE_CONE] = FORM_CONE,     [SHAPE_LINE] = FORM_LINE, [SHAPE_ARROW] = FORM_ARROW,
        [SHAPE_COIL] = FORM_LINE,     [SHAPE_MESH] = FORM_MESH, [SHAPE_POLYGON] = FORM_POLYGON,
        [SHAPE_CAMERA] = FORM_CAMERA, [SHAPE_TEXT] = FORM_TEXT,
    };
    Form form = FORMS[sighting->drawing->shape];
    return form == FORM_POLYGON && sighting->spatial ? FORM_MESH : form;
}

int shape_point_count(const Sighting *sighting)
{
    int listed = listed_count(sighting);
    switch (sighting->drawing->shape) {
    case SHAPE_COIL:
        return COIL_POINTS;
    case SHAPE_LINE:
    case SHAPE_ARROW:
        return MAX(listed, 2);
    case SHAPE_POLYGON:
        return sighting->spatial ? 3 * (listed - 2) : listed;
    case SHAPE_CAMERA:
        return has(sighting, FIELD_FROM);
    default:
        return sighting->mesh ? LENGTH(sighting->mesh) : listed;
    }
}

static void aim_camera(const Sighting *sighting, const Affine *outer, Pose *pose)
{
    Vec size = size_of(sighting, 0);
    pose->place = affine_scaling((Vec){fabs(size.x), fabs(size.y), 0});
    pose->place.origin =
        affine_point(outer, point(sighting, has(sighting, FIELD_TO) ? FIELD_TO : FIELD_CENTER));
    pose->points[0] = affine_point(outer, point(sighting, FIELD_FROM));
    pose->weight = has(sighting, FIELD_TO) || has(sighting, FIELD_CENTER);
}

void shape_pose(const Sighting *sighting, const Affine *outer, Pose *pose)
{
    Affine own = affine_scaling((Vec){1, 1, 1});
    double weight = 0;
    switch (sighting->drawing->shape) {
    case SHAPE_CAMERA:
        aim_camera(sighting, outer, pose);
        return;
    case SHAPE_SPHERE:
        own = affine_scaling(size_of(sighting, 2 * fmax(0, number(sighting, FIELD_RADIUS, 0.5))));
        break;
    case SHAPE_CYLINDER:
    case SHAPE_CONE:
        own = rod(sighting);
        break;
    case SHAPE_COIL:
        own = coil(sighting, pose->points);
        break;
    case SHAPE_LINE:
    case SHAPE_ARROW:
        pose->points[0] = point(sighting, FIELD_FROM);
        pose->points[1] = point(sighting, FIELD_TO);
        weight = 2 * number(sighting, FIELD_RADIUS, 0);
        break;
    case SHAPE_TEXT:
        weight = number(sighting, FIELD_SIZE, 0);
        break;
    default:
        own = affine_scaling(size_of(sighting, 1));
    }
    list_points(sighting, pose->points);
    Affine turn = turned(sighting);
    Affine placed = affine_compose(&turn, &own);
    pose->place = affine_compose(outer, &placed);
    pose->weight = fmax(weight, 0) * vec_norm(outer->x);
}

Vec shape_foot(Form form, const Pose *pose, int point_count)
{
    if (form == FORM_LINE || form == FORM_ARROW) {
        return affine_point(&pose->place, pose->points[point_count - 1]);
    }
    Vec middle = {0};
    for (int i = 0; i < point_count; i++) {
        middle = vec_add(middle, vec_scale(pose->points[i], 1.0 / point_count));
    }
    return affine_point(&pose->place, middle);
}
