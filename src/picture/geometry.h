// Points in space, and the maps that place shapes there.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double x, y, z;
} Vec;

// The images of the three unit vectors, and of the origin.
typedef struct {
    Vec x, y, z, origin;
} Affine;

static inline Vec vec_add(Vec a, Vec b)
{
    return (Vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec vec_sub(Vec a, Vec b)
{
    return (Vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec vec_scale(Vec a, double factor)
{
    return (Vec){a.x * factor, a.y * factor, a.z * factor};
}

static inline Vec vec_mix(Vec a, Vec b, double share)
{
    return vec_add(a, vec_scale(vec_sub(b, a), share));
}

static inline double vec_dot(Vec a, Vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec vec_cross(Vec a, Vec b)
{
    return (Vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec_norm(Vec a)
{
    return sqrt(vec_dot(a, a));
}

// Zero stays zero.
static inline Vec vec_unit(Vec a)
{
    double norm = vec_norm(a);
    return norm > 0 ? vec_scale(a, 1 / norm) : a;
}

static inline Affine affine_scaling(Vec size)
{
    return (Affine){{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}, {0, 0, 0}};
}

static inline Vec affine_vector(const Affine *map, Vec v)
{
    return vec_add(vec_add(vec_scale(map->x, v.x), vec_scale(map->y, v.y)), vec_scale(map->z, v.z));
}

static inline Vec affine_point(const Affine *map, Vec point)
{
    return vec_add(affine_vector(map, point), map->origin);
}

// First `inner`, then `outer`.
static inline Affine affine_compose(const Affine *outer, const Affine *inner)
{
    return (Affine){affine_vector(outer, inner->x), affine_vector(outer, inner->y),
                    affine_vector(outer, inner->z), affine_point(outer, inner->origin)};
}

// Takes the z axis from -1/2 to 1/2 onto the line between two points, and makes the other two
// axes `width` long. Its x axis is level.
static inline Affine affine_along(Vec from, Vec to, double width)
{
    Vec axis = vec_sub(to, from);
    Vec level = axis.x == 0 && axis.y == 0 ? (Vec){1, 0, 0} : vec_unit((Vec){-axis.y, axis.x, 0});
    return (Affine){vec_scale(level, width), vec_scale(vec_cross(vec_unit(axis), level), width),
                    axis, vec_mix(from, to, 0.5)};
}
