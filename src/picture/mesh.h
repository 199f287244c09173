// Triangles, from Wavefront OBJ files and from polygons.
#pragma once

#include "base/diagnostics.h"
#include "picture/geometry.h"

// Three points (Vec) for each triangle of the file's faces. NULL, with an error, if it cannot be
// read.
GArray *mesh_load(const char *path, Span wanted_at, Diagnostics *diagnostics);

// Cuts a flat polygon, convex or not, into `count - 2` triangles.
void mesh_from_polygon(const Vec *corners, int count, Vec *triangles);
