// What a sweep's runs are, and the checks before the first of them.
#include "base/limits.h"
#include "lab/builtins.h"
#include "lab/simulation.h"
#include "lab/sweep.h"

#include <math.h>
#include <string.h>

Sweep *sweep_new(Lab *lab, Module *module, Value model, Span span)
{
    Sweep *sweep = g_new(Sweep, 1);
    *sweep = (Sweep){
        .lab = lab,
        .module = module,
        .model = model,
        .span = span,
        .axes = g_array_new(false, false, sizeof(Axis)),
        .reports = g_array_new(false, false, sizeof(Report)),
        .settings = g_array_new(false, false, sizeof(Argument)),
    };
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    g_array_unref(sweep->axes);
    g_array_unref(sweep->reports);
    g_array_unref(sweep->settings);
    g_clear_pointer(&sweep->slots, g_array_unref);
    g_clear_pointer(&sweep->variables, g_array_unref);
    g_free(sweep);
}

bool sweep_add_axis(Sweep *sweep, const Argument *argument, Range range)
{
    Session *session = sweep->lab->session;
    Axis axis = {argument->name, argument->value, range, argument->span,
                 settings_find(argument->name) && !has_parameter(sweep->model, argument->name)};
    if (axis.values.kind == VALUE_VECTOR) {
        axis.range.count = vector_length(axis.values);
    } else if (axis.values.kind != VALUE_NOTHING) {
        axis.range.count = 1;
        axis.values = value_vector(session, 1);
        vector_set(axis.values, 0, argument->value);
    }
    if (axis.range.count == 0) {
        session_error(session, axis.span, "`%s` has no values to take", axis.name);
        return false;
    }
    for (int i = 0; i < LENGTH(sweep->axes); i++) {
        if (g_str_equal(ITEMS(sweep->axes, Axis)[i].name, axis.name)) {
            session_error(session, axis.span, "`%s` is varied twice", axis.name);
            return false;
        }
    }
    g_array_append_val(sweep->axes, axis);
    return true;
}

bool sweep_add_formula(Sweep *sweep, const char *origin, const char *text)
{
    const Formula *formula = session_parse(sweep->lab->session, origin, text);
    PUSH(sweep->reports, Report, text_of(value_text(sweep->lab->session, text)),
         .formula = formula);
    return formula != NULL;
}

uint64_t sweep_locate(const Sweep *sweep, int64_t index, int *places)
{
    uint64_t seed = sweep->first_seed;
    if (sweep->seeds) {
        seed += (uint64_t)(index % sweep->seeds);
        index /= sweep->seeds;
    }
    for (int i = LENGTH(sweep->axes) - 1; i >= 0; i--) {
        int64_t length = ITEMS(sweep->axes, Axis)[i].range.count;
        places[i] = (int)(index % length);
        index /= length;
    }
    return seed;
}

const Setup *sweep_setup(const Sweep *sweep, int64_t index, Value *model, Settings *settings)
{
    Session *session = sweep->lab->session;
    int count = LENGTH(sweep->axes);
    g_autofree int *places = g_new(int, count);
    g_autofree Argument *given = g_new(Argument, count); // parameters first, settings from the end
    uint64_t seed = sweep_locate(sweep, index, places);
    Arguments parameters = {.items = given, .span = sweep->span};
    for (int i = 0, settings_start = count; i < count; i++) {
        const Axis *axis = &ITEMS(sweep->axes, Axis)[i];
        given[axis->setting ? --settings_start : parameters.count++] =
            (Argument){axis->name, axis_value(axis, places[i]), axis->span};
    }
    Arguments fixed = {.items = ITEMS(sweep->settings, Argument), .count = LENGTH(sweep->settings)};
    Arguments varied = {.items = count ? given + parameters.count : NULL,
                        .count = count - parameters.count};

    *model = model_call(session, sweep->model, &parameters);
    const Setup *setup = value_failed(*model) ? NULL : model_setup(session, *model, sweep->span);
    if (!setup || !lab_settings(sweep->lab, setup->flat, settings) ||
        !take_settings(session, &fixed, settings) || !take_settings(session, &varied, settings) ||
        !settings_check(settings, sweep->span, sweep->lab->diagnostics)) {
        return NULL;
    }
    settings->seed = sweep->seeds ? seed : settings->seed;
    return setup;
}

Value sweep_report(const Sweep *sweep, int report, Value run)
{
    Session *session = sweep->lab->session;
    const Report *asked = &ITEMS(sweep->reports, Report)[report];
    Value value = asked->formula ? session_compute(session, sweep->module, asked->formula, run)
                                 : value_call(session, asked->function, &run, 1, asked->span);
    if (value_failed(value) || value.kind == VALUE_NUMBER || value.kind == VALUE_BOOLEAN ||
        value.kind == VALUE_TEXT) {
        return value;
    }
    session_error(session, asked->span, "the report `%s` must give one number, not %s", asked->name,
                  value_describe(session, value));
    diagnostics_hint(sweep->lab->diagnostics,
                     "reduce it, as in last(h), max(p[0]) or length(events(\"when\"))");
    return FAILURE;
}

GPtrArray *sweep_column_names(const Sweep *sweep)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < LENGTH(sweep->axes); i++) {
        g_ptr_array_add(names, g_strdup(ITEMS(sweep->axes, Axis)[i].name));
    }
    if (sweep->seeds) {
        g_ptr_array_add(names, g_strdup("seed"));
    }
    for (int i = 0; i < LENGTH(sweep->reports); i++) {
        g_ptr_array_add(names, g_strdup(ITEMS(sweep->reports, Report)[i].name));
    }
    g_ptr_array_add(names, g_strdup("status"));
    return names;
}

static bool count_runs(Sweep *sweep)
{
    double size = (double)MAX(sweep->seeds, 1);
    for (int i = 0; i < LENGTH(sweep->axes); i++) {
        const Axis *axis = &ITEMS(sweep->axes, Axis)[i];
        size *= (double)axis->range.count;
        if (sweep->seeds && g_str_equal(axis->name, "seed")) {
            session_error(sweep->lab->session, axis->span, "`runs` varies the seed already");
            return false;
        }
    }
    if (size > MAX_SWEEP_RUNS) {
        session_error(sweep->lab->session, sweep->span,
                      "the sweep would have %.3g runs; the limit is %d", size, MAX_SWEEP_RUNS);
        return false;
    }
    sweep->size = (int64_t)size;
    return true;
}

static bool add_default_reports(Sweep *sweep, Machine *machine)
{
    const Readable *root = &machine->classes[ROOT_CLASS];
    for (int i = 0; i < root->count; i++) {
        const Variable *variable = flat_variable(machine->flat, root->variables[i]);
        g_autofree char *text = g_strdup_printf("last(%s)", variable->name);
        if (variable->column && !sweep_add_formula(sweep, "report", text)) {
            return false;
        }
    }
    return true;
}

// Tries the reports on a run of no length. What fails there for lack of time or of events may yet
// succeed on a real one; anything else is a mistake.
static bool try_reports(Sweep *sweep, Machine *machine)
{
    Lab *lab = sweep->lab;
    Settings settings = sweep->first_settings;
    settings.until = settings.start;
    Simulation *trial = simulation_new(lab, sweep->setup, machine, &settings);
    Value run = simulation_value(lab->session, trial);
    Watch watch = {lab, machine->run, &settings};
    Observer silent = {.context = &watch, .poll = watch_observer(&watch).poll};
    Outcome outcome = outcome_of_run(simulation_run(trial, &silent, lab->diagnostics));
    for (int i = 0; i < LENGTH(sweep->reports) && trial->status == RUN_ENDED; i++) {
        trial->history_read = false;
        outcome = value_failed(sweep_report(sweep, i, run)) ? lab_take_failure(lab) : OUTCOME_DONE;
        if (outcome == OUTCOME_INTERRUPTED ||
            (outcome == OUTCOME_REFUSED && !trial->history_read)) {
            break;
        }
        outcome = OUTCOME_DONE;
        g_free(diagnostics_take_error(lab->diagnostics));
    }
    if (outcome == OUTCOME_REFUSED || outcome == OUTCOME_INTERRUPTED) {
        session_fail(lab->session, outcome);
        return false;
    }
    g_free(diagnostics_take_error(lab->diagnostics));
    return true;
}

// The variable in a report that is nothing but `last(variable)`, or NONE.
static int last_value_in(const Sweep *sweep, const Report *report, Machine *machine)
{
    Value last = module_find(sweep->lab->session, sweep->module, "last");
    if (!report->formula || machine->flat->stepwise || last.kind != VALUE_BUILTIN ||
        machine_find(machine, ROOT_CLASS, "last") != NONE ||
        !g_str_has_prefix(report->name, "last(") || !g_str_has_suffix(report->name, ")")) {
        return NONE;
    }
    g_autofree char *name = g_strndup(report->name + 5, strlen(report->name) - 6);
    int index = machine_find(machine, ROOT_CLASS, name);
    const Variable *variable = index == NONE ? NULL : flat_variable(machine->flat, index);
    return variable && variable->column && variable->type != TYPE_TEXT ? index : NONE;
}

static bool admits(const Parameter *parameter, Value value)
{
    if (value.kind != VALUE_NUMBER || !isfinite(value.number)) {
        return false;
    }
    return parameter->choices.kind == VALUE_NOTHING ||
           (parameter->ranged && value.number >= parameter->low && value.number <= parameter->high);
}

// The one number of the setup that the axis changes, or NONE.
static int slot_of(const Setup *setup, const Axis *axis)
{
    for (int i = 0; !axis->setting && i < setup->declared_count; i++) {
        const Parameter *parameter = &setup->declared[i];
        if (!g_str_equal(parameter->name, axis->name)) {
            continue;
        }
        int64_t stride = axis->values.kind == VALUE_VECTOR ? 1 : MAX(axis->range.count - 1, 1);
        for (int64_t k = 0; k < axis->range.count; k += stride) { // the ends of a range will do
            if (!admits(parameter, axis_value(axis, (int)k))) {
                return NONE;
            }
        }
        return parameter->slot;
    }
    return NONE;
}

static void find_shortcut(Sweep *sweep, Machine *machine)
{
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < LENGTH(sweep->axes); i++) {
        int slot = slot_of(sweep->setup, &ITEMS(sweep->axes, Axis)[i]);
        if (slot == NONE) {
            return;
        }
        g_array_append_val(slots, slot);
    }
    for (int i = 0; i < LENGTH(sweep->reports); i++) {
        int variable = last_value_in(sweep, &ITEMS(sweep->reports, Report)[i], machine);
        if (variable == NONE) {
            return;
        }
        g_array_append_val(variables, variable);
    }
    sweep->slots = g_steal_pointer(&slots);
    sweep->variables = g_steal_pointer(&variables);
}

bool sweep_plan(Sweep *sweep)
{
    Value model;
    if (!count_runs(sweep) ||
        !(sweep->setup = sweep_setup(sweep, 0, &model, &sweep->first_settings))) {
        return false;
    }
    Machine *machine = machine_of(sweep->setup);
    if ((LENGTH(sweep->reports) == 0 && !add_default_reports(sweep, machine)) ||
        !try_reports(sweep, machine)) {
        return false;
    }
    find_shortcut(sweep, machine);
    return true;
}
