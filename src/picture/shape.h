// From the fields of a `draw` statement, as numbers, to a form and its place.
#pragma once

#include "flat/drawing.h"
#include "picture/scene.h"

// A drawing at one instant.
typedef struct {
    const Drawing *drawing;
    const double *values[FIELD_COUNT]; // of each field that is given, or of its message's pieces
    bool spatial;                      // it is in space, and not in the plane or on the screen
    const GArray *mesh;                // Vec: what its file holds
    double rest_length;                // of a coil, when it was first seen; 0 if that is now
} Sighting;

Form shape_form(const Sighting *sighting);
int shape_point_count(const Sighting *sighting);

// Sets the place, weight and points of a pose, or the place alone for a group. `outer` is the place
// of the group around it.
void shape_pose(const Sighting *sighting, const Affine *outer, Pose *pose);

// The point that leaves a shape's trail: the end of a line, and else the middle.
Vec shape_foot(Form form, const Pose *pose, int point_count);
