// `hyb plot` and `hyb animate`: their options become the arguments of the built-ins.
#include "cli/pictures.h"

#include "base/limits.h"
#include "lab/pictures.h"

bool picture_arguments(Console *console, const Options *options, Session *session,
                       GArray *arguments)
{
    static const char *const TEXTS[] = {"size",   "title", "x",    "log",   "xlabel",
                                        "ylabel", "xlim",  "ylim", "bands", "marks"};
    static const char *const NUMBERS[] = {"fps", "speed"};
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        if (option_text(options, TEXTS[i])) {
            PUSH(arguments, Argument, TEXTS[i], value_text(session, option_text(options, TEXTS[i])),
                 {0});
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++) {
        double number = 0;
        if (!option_number(console, options, NUMBERS[i], 1e-30, 1e30, false, &number)) {
            return false;
        }
        if (number > 0) {
            PUSH(arguments, Argument, NUMBERS[i], value_number(number), {0});
        }
    }
    g_auto(GStrv) vars = option_split(options, "vars");
    g_autofree char *joined = vars ? g_strjoinv(",", vars) : NULL;
    const char *file = option_text(options, "output");
    const Argument others[] = {
        {"vars", joined ? value_text(session, joined) : NOTHING, {0}},
        {"file", file ? value_text(session, file) : NOTHING, {0}},
        {"stack", option_text(options, "overlay") ? value_boolean(false) : NOTHING, {0}},
        {"equal", option_text(options, "equal") ? value_boolean(true) : NOTHING, {0}},
        {"grid", option_text(options, "grid") ? value_boolean(true) : NOTHING, {0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (others[i].value.kind != VALUE_NOTHING) {
            g_array_append_val(arguments, others[i]);
        }
    }
    return true;
}

// Adds a run for each point of the grid that `varied` spans. The values before `axis` are chosen.
static bool add_runs(Lab *lab, Value model, const GArray *varied, Argument *chosen, int axis,
                     GArray *items)
{
    if (axis == LENGTH(varied)) {
        Value run = picture_simulate(lab, model, chosen, axis, (Span){0});
        PUSH(items, Argument, .value = run);
        return !value_failed(run);
    }
    chosen[axis] = ITEMS(varied, Argument)[axis];
    Value values = chosen[axis].value;
    bool listed = values.kind == VALUE_VECTOR;
    for (int i = 0; i < (listed ? vector_length(values) : 1); i++) {
        chosen[axis].value = listed ? vector_items(values)[i] : values;
        if (!add_runs(lab, model, varied, chosen, axis + 1, items)) {
            return false;
        }
    }
    return true;
}

// The model itself, or the runs that --vary asks for.
static bool list_items(Lab *lab, const Subject *subject, const char *const *vary, GArray *items)
{
    g_autoptr(GArray) varied = g_array_new(false, false, sizeof(Argument));
    double count = 1;
    for (; *vary; vary++) {
        Argument axis;
        if (!subject_argument(lab, subject, "--vary", *vary, &axis, NULL)) {
            return false;
        }
        count *= axis.value.kind == VALUE_VECTOR ? vector_length(axis.value) : 1;
        g_array_append_val(varied, axis);
    }
    if (count < 1 || count > MAX_CURVES) {
        session_error(lab->session, (Span){0},
                      "--vary gives %.0f runs, but a plot has 1 to %d curves", count, MAX_CURVES);
        return false;
    }
    if (LENGTH(varied) == 0) {
        PUSH(items, Argument, .value = subject->model);
        return true;
    }
    g_autofree Argument *chosen = g_new(Argument, varied->len);
    return add_runs(lab, subject->model, varied, chosen, 0, items);
}

static Outcome publish(Console *console, const Options *options, Purpose purpose)
{
    Lab *lab = console->lab;
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(Argument));
    if (!picture_arguments(console, options, lab->session, named)) {
        return OUTCOME_REFUSED;
    }
    Arguments arguments = {.items = ITEMS(named, Argument), .count = LENGTH(named)};
    g_auto(Look) look = {0};
    if (!look_read(lab->session, &arguments, purpose, &look)) {
        return lab_take_failure(lab);
    }
    Request request = command_request(options);
    request.lazy = true;
    Subject subject;
    Outcome outcome = subject_open(lab, &request, &subject);
    if (outcome != OUTCOME_DONE) {
        return outcome;
    }
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Argument));
    bool done = list_items(lab, &subject, option_list(options, "vary"), items) &&
                picture_publish(lab, &look, ITEMS(items, Argument), LENGTH(items));
    return done ? OUTCOME_DONE : lab_take_failure(lab);
}

Outcome command_plot(Console *console, const Options *options)
{
    return publish(console, options, LOOK_PLOT);
}

Outcome command_animate(Console *console, const Options *options)
{
    return publish(console, options, LOOK_ANIMATE);
}
