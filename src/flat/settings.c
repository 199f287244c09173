#include "flat/settings.h"

#include "base/array.h"

#include <math.h>

enum { START, UNTIL, EVERY, STEP, METHOD, TOL, DETECT, SEED, ROWS };

// In the order of their enumerations.
static const char *const METHOD_WORDS[] = {"auto", "rk4", "euler", "rk45", "taylor", "stiff", NULL};
static const char *const DETECT_WORDS[] = {"located", "sampled", NULL};
static const char *const ROWS_WORDS[] = {"all", "grid", "last", NULL};

const SettingInfo SETTINGS[SETTING_COUNT] = {
    [START] = {"start", "T", "the time at which the run starts (0)", NULL},
    [UNTIL] = {"until", "T", "the time at which it ends (10)", NULL},
    [EVERY] = {"every", "DT", "the interval between rows (the span / 500)", NULL},
    [STEP] = {"step", "H", "a fixed step, by default with classical RK4", NULL},
    [METHOD] = {"method", "M", "auto, rk4, euler, rk45, taylor or stiff (auto)", METHOD_WORDS},
    [TOL] = {"tol", "R", "the local error, relative to a variable's scale (1e-9)", NULL},
    [DETECT] = {"detect", "HOW", "events are located, or sampled at the ends of steps (located)",
                DETECT_WORDS},
    [SEED] = {"seed", "N", "the seed of `random` and `normal` (0)", NULL},
    [ROWS] = {"rows", "WHICH", "all rows, those of the grid, or the last (all)", ROWS_WORDS},
};

Settings settings_default(void)
{
    return (Settings){.until = 10, .tol = 1e-9};
}

const SettingInfo *settings_find(const char *name)
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (g_str_equal(SETTINGS[i].name, name)) {
            return &SETTINGS[i];
        }
    }
    return NULL;
}

static int find_option(const char *name, Span span, Diagnostics *diagnostics)
{
    const SettingInfo *info = settings_find(name);
    if (info) {
        return (int)(info - SETTINGS);
    }
    g_autoptr(GString) names = g_string_new(SETTINGS[0].name);
    for (int i = 1; i < SETTING_COUNT; i++) {
        g_string_append_printf(names, ", %s", SETTINGS[i].name);
    }
    diagnostics_error(diagnostics, span, "there is no setting `%s`", name);
    diagnostics_hint(diagnostics, "the settings are %s", names->str);
    return NONE;
}

static bool refuse_word(int option, const char *given, Span span, Diagnostics *diagnostics)
{
    const SettingInfo *info = &SETTINGS[option];
    if (info->words) {
        g_autofree char *words = g_strjoinv("\", \"", (char **)info->words);
        diagnostics_error(diagnostics, span, "`%s` must be one of \"%s\", not %s", info->name,
                          words, given);
    } else {
        diagnostics_error(diagnostics, span, "`%s` must be a number, not %s", info->name, given);
    }
    return false;
}

// What a number would have to be to suit the option, or NULL if it does.
static const char *unmet_demand(int option, double number)
{
    switch (option) {
    case START:
    case UNTIL:
        return isfinite(number) ? NULL : "a finite number";
    case TOL:
        return number >= 1e-16 && number < 1 ? NULL : "at least 1e-16 and less than 1";
    case SEED:
        return number >= 0 && number <= 0x1p53 && number == floor(number)
                   ? NULL
                   : "a whole number from 0 to 2^53";
    default:
        return isfinite(number) && number > 0 ? NULL : "a finite number above 0";
    }
}

bool settings_set_number(Settings *settings, const char *name, double number, Span span,
                         Diagnostics *diagnostics)
{
    int option = find_option(name, span, diagnostics);
    if (option == NONE) {
        return false;
    }
    if (SETTINGS[option].words) {
        return refuse_word(option, "a number", span, diagnostics);
    }
    const char *demand = unmet_demand(option, number);
    if (demand) {
        diagnostics_error(diagnostics, span, "`%s` must be %s, not %g", name, demand, number);
        return false;
    }
    if (option == SEED) {
        settings->seed = (uint64_t)number;
        return true;
    }
    double *places[SETTING_COUNT] = {[START] = &settings->start,
                                     [UNTIL] = &settings->until,
                                     [EVERY] = &settings->every,
                                     [STEP] = &settings->step,
                                     [TOL] = &settings->tol};
    *places[option] = number;
    return true;
}

bool settings_set_word(Settings *settings, const char *name, const char *word, Span span,
                       Diagnostics *diagnostics)
{
    int option = find_option(name, span, diagnostics);
    if (option == NONE) {
        return false;
    }
    const char *const *words = SETTINGS[option].words;
    for (int i = 0; words && words[i]; i++) {
        if (!g_str_equal(words[i], word)) {
            continue;
        }
        if (option == METHOD) {
            settings->method = (Method)i;
        } else if (option == ROWS) {
            settings->rows = (Rows)i;
        } else {
            settings->sampled = i == 1;
        }
        return true;
    }
    g_autofree char *quoted = g_strdup_printf("\"%s\"", word);
    return refuse_word(option, quoted, span, diagnostics);
}

bool settings_parse(Settings *settings, const char *name, const char *text, Span span,
                    Diagnostics *diagnostics)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end != text && *end == '\0') {
        return settings_set_number(settings, name, number, span, diagnostics);
    }
    if (settings_set_word(settings, name, text, span, diagnostics)) {
        return true;
    }
    if (end != text && *end == ',') {
        diagnostics_hint(diagnostics, "write numbers with a decimal point, as in 0.5");
    }
    return false;
}

bool settings_check(const Settings *settings, Span span, Diagnostics *diagnostics)
{
    if (settings->until < settings->start || !isfinite(settings->until - settings->start)) {
        diagnostics_error(diagnostics, span, "a run cannot go from `start` = %g to `until` = %g",
                          settings->start, settings->until);
        return false;
    }
    bool fixed = settings->method == METHOD_RK4 || settings->method == METHOD_EULER;
    if (settings->step == 0 && (fixed || settings->sampled)) {
        diagnostics_error(diagnostics, span, "%s needs a fixed step",
                          fixed ? METHOD_WORDS[settings->method] : "sampled detection");
        diagnostics_hint(diagnostics, "add `--step 0.01`, or `step = 0.01` as a setting");
        return false;
    }
    return true;
}

double settings_interval(const Settings *settings)
{
    return settings->every > 0 ? settings->every : (settings->until - settings->start) / 500;
}
