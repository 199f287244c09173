// libhyb: simulate a hyb model from C.
//
//     Hyb *hyb = hyb_new();
//     hyb_load(hyb, "ball.hyb", NULL);
//     hyb_set_parameter(hyb, "e", 0.5);
//     hyb_start(hyb);
//     hyb_advance(hyb, 2.0);
//     hyb_get(hyb, "h", &height);
//     hyb_free(hyb);
//
// The library never prints, exits or handles signals. A Hyb belongs to one thread at a time, and
// shares nothing with another. Every text that is passed in is copied.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Hyb Hyb;

typedef enum {
    HYB_OK,
    HYB_ENDED,       // the run has reached `until`, or a `stop`; its values can still be read
    HYB_FAILED,      // the run or an `assert` failed; it can only be started anew
    HYB_REFUSED,     // a wrong model, name or value, or a call out of turn
    HYB_INTERRUPTED, // by the `poll` callback; the run can only be started anew
} HybStatus;

// The texts last for the callback. Those that do not apply are empty.
typedef struct {
    double time;
    const char *kind; // "when", "switch", "rest", "release", "slide", "leave", "create", ...
    const char *label;
    const char *object;
    const char *file;
    int line;
} HybEvent;

// Any function may be NULL. They may read the time and values, and must call nothing else.
typedef struct {
    void *context;
    void (*event)(void *context, const HybEvent *event);
    void (*print)(void *context, const char *line); // a model's `print`, without its newline
    bool (*poll)(void *context); // called every few milliseconds of work; false interrupts
} HybCallbacks;

const char *hyb_version(void);

Hyb *hyb_new(void);
void hyb_free(Hyb *hyb);

// The errors and warnings since this was last called, as the command shows them; "" if there are
// none. Valid until it is called again.
const char *hyb_messages(Hyb *hyb);

// Reads a file and chooses the model of that name; with NULL, `Main` or else the last. The file's
// statements do not run. Once it succeeds, earlier parameters and any run are gone.
HybStatus hyb_load(Hyb *hyb, const char *path, const char *model);

// The same for a text. `path` names it in messages, and its imports are relative to that.
HybStatus hyb_load_text(Hyb *hyb, const char *path, const char *text, const char *model);

// These four take effect at the next `hyb_start`.
HybStatus hyb_set_parameter(Hyb *hyb, const char *name, double value);
HybStatus hyb_set_parameter_expression(Hyb *hyb, const char *name, const char *expression);
// An option as on the command line, without its dashes: ("until", "20"), ("method", "stiff").
HybStatus hyb_set_option(Hyb *hyb, const char *name, const char *value);
void hyb_set_callbacks(Hyb *hyb, const HybCallbacks *callbacks);

// Begins a run, and handles the events of its first instant. Starting again is cheap: the model is
// lowered and compiled once.
HybStatus hyb_start(Hyb *hyb);

// Goes on to `time`, or to the end if that comes first, so INFINITY runs to the end. Where a run
// pauses has no effect on its solution.
HybStatus hyb_advance(Hyb *hyb, double time);

// Goes on to the next event or the end of the solver's step.
HybStatus hyb_step(Hyb *hyb);

double hyb_time(const Hyb *hyb);

// The name of the model's variable number `index`, from 0; NULL past the last. Needs a run.
const char *hyb_variable(const Hyb *hyb, int index);

// Variables are named as in a trace: "h'", "ball.p[0]", "shots[3].h". A boolean is 0 or 1.
HybStatus hyb_get(Hyb *hyb, const char *name, double *value);
HybStatus hyb_get_text(Hyb *hyb, const char *name, const char **text); // valid while the run is

// Gives a state a new value now, as a `reinit` would. A text must be one that the model has.
HybStatus hyb_set(Hyb *hyb, const char *name, double value);
HybStatus hyb_set_text(Hyb *hyb, const char *name, const char *text);

#ifdef __cplusplus
}
#endif
