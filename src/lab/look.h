// The options of a picture: one reader serves `plot`, `animate` and their commands.
#pragma once

#include "lab/lab.h"
#include "picture/media.h"

typedef enum { LOOK_PLOT = 1, LOOK_ANIMATE = 2 } Purpose;

// Its texts and arguments are borrowed from the call.
typedef struct {
    Purpose purpose;
    const Arguments *arguments;
    const char *file; // NULL for the terminal or the live page
    Canvas canvas;    // its size is 0 unless it is given
    double speed;     // 0 unless it is given
    bool grid;
    bool equal;
    bool stack, overlay; // at most one; with neither, the variables of runs are stacked
    const char *title, *x_label, *y_label; // or NULL
    Extent x_limits, y_limits;
    bool x_log, y_log;
    GPtrArray *vars, *labels;          // char; or NULL
    const Argument *x, *bands, *marks; // or NULL
} Look;

// Reads the arguments that have names, but passes over settings. False, with an error, if one is
// wrong. Either way the look must be cleared.
bool look_read(Session *session, const Arguments *arguments, Purpose purpose, Look *look);
void look_clear(Look *look);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Look, look_clear)

// Whether an option such as `marks` is false or "none".
bool look_is_off(const Argument *argument);
