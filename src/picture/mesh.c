#include "picture/mesh.h"

#include "base/array.h"
#include "base/limits.h"

#include <string.h>

// Whether `point` is strictly on the left of a line, seen against `normal`.
static bool is_left(Vec from, Vec to, Vec point, Vec normal)
{
    return vec_dot(vec_cross(vec_sub(to, from), vec_sub(point, from)), normal) > 0;
}

// An ear is a corner that can be cut off without touching the rest.
static bool is_ear(const Vec *ring, int count, int index, Vec normal)
{
    Vec a = ring[(index + count - 1) % count];
    Vec b = ring[index];
    Vec c = ring[(index + 1) % count];
    bool clear = is_left(a, b, c, normal);
    for (int i = 2; clear && i < count - 1; i++) {
        Vec other = ring[(index + i) % count];
        clear = !is_left(a, b, other, normal) || !is_left(b, c, other, normal) ||
                is_left(a, c, other, normal);
    }
    return clear;
}

void mesh_from_polygon(const Vec *corners, int count, Vec *triangles)
{
    g_autofree Vec *ring = g_memdup2(corners, count * sizeof(Vec));
    Vec normal = {0};
    for (int i = 2; i < count; i++) {
        normal =
            vec_add(normal, vec_cross(vec_sub(ring[i - 1], ring[0]), vec_sub(ring[i], ring[0])));
    }
    for (int index = 0; count >= 3; index %= --count) {
        // One that crosses itself may have no ear, and is cut anyway.
        for (int tried = 0; tried < count && !is_ear(ring, count, index, normal); tried++) {
            index = (index + 1) % count;
        }
        *triangles++ = ring[(index + count - 1) % count];
        *triangles++ = ring[index];
        *triangles++ = ring[(index + 1) % count];
        memmove(ring + index, ring + index + 1, (count - index - 1) * sizeof(Vec));
    }
}

// The readers of a line return NULL, or what is wrong with it.
static const char *read_vertex(const char *text, GArray *vertices)
{
    double xyz[3];
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        xyz[i] = g_ascii_strtod(text, &end);
        if (end == text || !isfinite(xyz[i]) || !strchr(" \t#", *end)) {
            return "a vertex needs three numbers";
        }
        text = end;
    }
    PUSH(vertices, Vec, xyz[0], xyz[1], xyz[2]);
    return NULL;
}

static const char *read_face(const char *text, const GArray *vertices, GArray *triangles)
{
    g_autoptr(GArray) corners = g_array_new(false, false, sizeof(Vec));
    for (text += strspn(text, " \t"); *text && *text != '#'; text += strspn(text, " \t")) {
        int64_t number = g_ascii_strtoll(text, NULL, 10); // from 1, or back from the last
        if (number == 0 || number > LENGTH(vertices) || number < -LENGTH(vertices)) {
            return "this face names a vertex that has not been given";
        }
        g_array_append_val(
            corners, ITEMS(vertices, Vec)[number > 0 ? number - 1 : LENGTH(vertices) + number]);
        text += strcspn(text, " \t");
    }
    int first = LENGTH(triangles);
    if (LENGTH(corners) < 3 || LENGTH(corners) > MAX_POLYGON_POINTS) {
        return "this face has too few vertices, or too many";
    }
    if (first / 3 + LENGTH(corners) - 2 > MAX_MESH_TRIANGLES) {
        G_STATIC_ASSERT(MAX_MESH_TRIANGLES == 1000000);
        return "a mesh has at most a million triangles";
    }
    g_array_set_size(triangles, first + 3 * (LENGTH(corners) - 2));
    mesh_from_polygon(ITEMS(corners, Vec), LENGTH(corners), ITEMS(triangles, Vec) + first);
    return NULL;
}

// Lines of other kinds, such as normals and materials, are passed over.
static bool read_lines(const Source *source, GArray *triangles, Diagnostics *diagnostics)
{
    g_autoptr(GArray) vertices = g_array_new(false, false, sizeof(Vec));
    for (uint32_t start = 0, end = 0; start < source->length; start = end + 1) {
        end = start + strcspn(source->text + start, "\n");
        g_autofree char *line = g_strchug(g_strndup(source->text + start, end - start));
        const char *fault = NULL;
        if (line[0] == 'v' && g_ascii_isspace(line[1])) {
            fault = read_vertex(line + 1, vertices);
        } else if (line[0] == 'f' && g_ascii_isspace(line[1])) {
            fault = read_face(line + 1, vertices, triangles);
        }
        if (fault) {
            diagnostics_error(diagnostics, (Span){source, start, end}, "%s", fault);
            return false;
        }
    }
    return true;
}

GArray *mesh_load(const char *path, Span wanted_at, Diagnostics *diagnostics)
{
    Arena *arena = arena_new();
    const Source *source = source_load(arena, path, wanted_at, diagnostics);
    g_autoptr(GArray) triangles = g_array_new(false, false, sizeof(Vec));
    bool read = source && read_lines(source, triangles, diagnostics);
    arena_free(arena);
    if (read && LENGTH(triangles) == 0) {
        diagnostics_error(diagnostics, wanted_at, "%s has no faces; is it a Wavefront OBJ file?",
                          path);
    }
    return read && LENGTH(triangles) > 0 ? g_steal_pointer(&triangles) : NULL;
}
