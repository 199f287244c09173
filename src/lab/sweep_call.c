// `sweep(...)` in scripts.
#include "base/limits.h"
#include "lab/builtins.h"
#include "lab/sweep.h"
#include "lab/table.h"

#include <math.h>

static bool take_count(Session *session, const Argument *argument, double most, double *count)
{
    if (!argument_number(session, argument, count)) {
        return false;
    }
    if (!(*count >= 1 && *count <= most && *count == floor(*count))) {
        session_error(session, argument->span, "`%s` must be a whole number from 1 to %.0f",
                      argument->name, most);
        return false;
    }
    return true;
}

static bool take_formulas(Sweep *sweep, Argument argument)
{
    Value given = argument.value;
    bool several = given.kind == VALUE_VECTOR;
    for (int i = 0; i < (several ? vector_length(given) : 1); i++) {
        const char *text = NULL;
        argument.value = several ? vector_items(given)[i] : given;
        if (!argument_text(sweep->lab->session, &argument, &text) ||
            !sweep_add_formula(sweep, "report", text)) {
            return false;
        }
    }
    return true;
}

static bool take_argument(Sweep *sweep, const Arguments *arguments, const Argument *argument,
                          bool *may_fail)
{
    static const char *const own[] = {"report", "runs", "jobs", "may_fail", "time_limit", NULL};
    Session *session = sweep->lab->session;
    const char *name = argument->name;
    ValueKind kind = argument->value.kind;
    double count = 0;
    if (has_parameter(sweep->model, name) || (settings_find(name) && kind == VALUE_VECTOR)) {
        return sweep_add_axis(sweep, argument, (Range){0});
    }
    if (settings_find(name)) {
        g_array_append_val(sweep->settings, *argument);
        Settings given = settings_default();
        bool sound = argument_setting(session, argument, &given);
        sweep->first_seed = MAX(sweep->first_seed, given.seed);
        return sound;
    }
    if (kind == VALUE_FUNCTION || kind == VALUE_CLOSURE) {
        PUSH(sweep->reports, Report, name, NULL, argument->value, argument->span);
        return true;
    }
    if (g_str_equal(name, "runs")) {
        bool sound = take_count(session, argument, MAX_SWEEP_RUNS, &count);
        sweep->seeds = sound ? (int64_t)count : 0;
        return sound;
    }
    if (g_str_equal(name, "jobs")) {
        bool sound = take_count(session, argument, MAX_JOBS, &count);
        sweep->jobs = sound ? (int)count : 0;
        return sound;
    }
    if (g_str_equal(name, "report")) {
        return take_formulas(sweep, *argument);
    }
    if (g_str_equal(name, "may_fail")) {
        return argument_boolean(session, argument, may_fail);
    }
    if (g_str_equal(name, "time_limit")) {
        return argument_time_limit(session, argument, &sweep->time_limit);
    }
    return !value_failed(refuse_option(session, arguments, argument, own));
}

// Workers fill in the cells of the reports and statuses, each its own.
typedef struct {
    Session *session;
    int inputs;
    int width;
    Value *cells; // [runs][width]; zeroed, and retained from `inputs` on
} Harvest;

static void take_row(void *context, const SweepRow *row, GString *text)
{
    (void)text;
    const Harvest *harvest = context;
    Value *cells = harvest->cells + row->index * harvest->width;
    for (int i = 0; i < row->count; i++) {
        cells[i] = i < harvest->inputs ? row->cells[i] : value_retain(row->cells[i]);
    }
    if (row->failure) {
        int mark = pool_mark(harvest->session);
        cells[row->count] = value_retain(value_text(harvest->session, row->failure));
        pool_drain(harvest->session, mark);
    }
}

static Value columns_of(const Harvest *harvest, int runs)
{
    Value ok = value_text(harvest->session, "ok");
    Value columns = value_vector(harvest->session, harvest->width);
    for (int i = 0; i < harvest->width; i++) {
        Value column = value_vector(harvest->session, runs);
        for (int run = 0; run < runs; run++) {
            Value cell = harvest->cells[(size_t)run * (size_t)harvest->width + (size_t)i];
            bool absent = cell.kind == VALUE_ERROR || cell.kind == VALUE_NOTHING;
            vector_set(column, run,
                       !absent                  ? cell
                       : i + 1 < harvest->width ? value_number(NAN)
                                                : ok);
            if (i >= harvest->inputs) {
                value_release(cell);
            }
        }
        vector_set(columns, i, column);
    }
    return columns;
}

static Value report_failure(const Sweep *sweep, const DataTable *table, int inputs,
                            int64_t failures)
{
    int status = LENGTH(table->names) - 1;
    int row = 0;
    while (g_str_equal(text_of(table_cell(table, row, status)), "ok")) {
        row++;
    }
    g_autoptr(GString) point = g_string_new(NULL);
    for (int i = 0; i < inputs; i++) {
        g_string_append_printf(point, "%s%s = ", i ? ", " : " with ",
                               (char *)table->names->pdata[i]);
        value_append(point, table_cell(table, row, i), true);
    }
    session_error(sweep->lab->session, sweep->span, "%d of %d runs failed, the first%s: %s",
                  (int)failures, table_height(table), point->str,
                  text_of(table_cell(table, row, status)));
    diagnostics_hint(sweep->lab->diagnostics,
                     "with may_fail = true the table marks them in its column `status`");
    return session_fail(sweep->lab->session, OUTCOME_FAILED);
}

static Value tabulate(const Sweep *sweep, bool may_fail)
{
    Session *session = sweep->lab->session;
    GPtrArray *names = sweep_column_names(sweep);
    int width = LENGTH(names);
    g_autofree Value *cells = g_new0(Value, (size_t)sweep->size * (size_t)width);
    Harvest harvest = {session, width - 1 - LENGTH(sweep->reports), width, cells};
    int64_t failures = 0;
    bool whole =
        sweep_run(sweep, 0, sweep->size, &(SweepOutput){&harvest, take_row, NULL}, &failures);
    Value table = table_value(session, names, columns_of(&harvest, (int)sweep->size));
    if (!whole) {
        return session_fail(session, OUTCOME_INTERRUPTED);
    }
    return failures && !may_fail
               ? report_failure(sweep, value_table(table), harvest.inputs, failures)
               : table;
}

static Value call_sweep(Session *session, const Arguments *arguments)
{
    if (!expect_model(session, arguments)) {
        return FAILURE;
    }
    Lab *lab = arguments->context;
    g_autoptr(Sweep) sweep = sweep_new(lab, lab->script ? lab->script : session_prompt(session),
                                       arguments->items[0].value, arguments->span);
    bool may_fail = false;
    for (int i = 1; i < arguments->count; i++) {
        if (!take_argument(sweep, arguments, &arguments->items[i], &may_fail)) {
            return FAILURE;
        }
    }
    if (!sweep_plan(sweep)) {
        return FAILURE;
    }
    if (sweep->size * (LENGTH(sweep->axes) + LENGTH(sweep->reports) + 1) > MAX_ELEMENTS) {
        session_error(session, arguments->span, "a table in a script has at most %d cells",
                      MAX_ELEMENTS);
        diagnostics_hint(lab->diagnostics, "`hyb sweep` streams any number of rows to a file");
        return FAILURE;
    }
    return tabulate(sweep, may_fail);
}

static const Builtin BUILTINS[] = {
    {"sweep", "sweep(Model, e = 0.5:0.1:0.9, peak = r -> max(r.h), ...)",
     "Runs a model for each combination of the given parameters, on all cores, and gives a table: "
     "t.e and t.peak are its columns. A function of the run is a column of that name, and "
     "report = [\"last(h)\", ...] adds others. It takes the options of simulate, runs and jobs.",
     1, 1, BUILTIN_NAMED | BUILTIN_SCRIPT, call_sweep},
};

void add_sweep_builtins(Lab *lab)
{
    session_add_builtins(lab->session, BUILTINS, G_N_ELEMENTS(BUILTINS), lab);
}
