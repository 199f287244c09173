// The options of a run: one table serves `settings`, `simulate` and the command line.
#pragma once

#include "base/diagnostics.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    METHOD_AUTO,
    METHOD_RK4,
    METHOD_EULER,
    METHOD_RK45,
    METHOD_TAYLOR,
    METHOD_STIFF
} Method;

typedef enum { ROWS_ALL, ROWS_GRID, ROWS_LAST } Rows;

typedef struct {
    double start;
    double until;
    double every; // 0: a five-hundredth of the span
    double step;  // 0: the error is controlled
    double tol;
    Method method;
    bool sampled; // conditions are looked at only at the ends of fixed steps
    uint64_t seed;
    Rows rows;
} Settings;

Settings settings_default(void);

typedef struct {
    const char *name;        // "until"
    const char *placeholder; // for its value in a usage line: "T"
    const char *help;
    const char *const *words; // what it may be, ending in NULL; or NULL if it is a number
} SettingInfo;

enum { SETTING_COUNT = 9 };
extern const SettingInfo SETTINGS[SETTING_COUNT];

// The entry of that name, or NULL.
const SettingInfo *settings_find(const char *name);

// Each is false, with an error at `span`, if there is no such option or it cannot have that value.
bool settings_set_number(Settings *settings, const char *name, double number, Span span,
                         Diagnostics *diagnostics);
bool settings_set_word(Settings *settings, const char *name, const char *word, Span span,
                       Diagnostics *diagnostics);
// Takes a number or a word as it is typed on a command line.
bool settings_parse(Settings *settings, const char *name, const char *text, Span span,
                    Diagnostics *diagnostics);

// Whether the options agree with each other. To be asked once all of them are set.
bool settings_check(const Settings *settings, Span span, Diagnostics *diagnostics);

// The interval between rows.
double settings_interval(const Settings *settings);
