// Runs that go on from the state of another, with other parameters. The two may be of different
// flat models, so states are matched by their names.
#include "lab/simulation.h"
#include "output/columns.h"

typedef struct {
    double number;
    char *text; // that the number stands for, or NULL
} Carried;

typedef struct {
    Run *run;
    const Flat *flat;
    GHashTable *states; // Carried, by the name of its column
    RunStatus status;
} Transfer;

static void carried_free(void *carried)
{
    g_free(((Carried *)carried)->text);
    g_free(carried);
}

static char *state_name(const Transfer *transfer, const Instance *instance, int variable)
{
    const Variable *state = flat_variable(transfer->flat, variable);
    if (state->kind != VARIABLE_STATE) {
        return NULL;
    }
    GString *name = g_string_new(NULL);
    column_append_name(name, transfer->run, instance, state->name);
    return g_string_free(name, false);
}

static void gather(void *context, Instance *instance)
{
    Transfer *transfer = context;
    const GArray *own = flat_class(transfer->flat, instance_class(instance))->variables;
    for (int i = 0; i < LENGTH(own); i++) {
        int variable = ITEMS(own, int)[i];
        char *name = state_name(transfer, instance, variable);
        if (name) {
            Carried carried = {run_value(transfer->run, instance, variable), NULL};
            ScalarType type = flat_variable(transfer->flat, variable)->type;
            carried.text = g_strdup(flat_text_of(transfer->flat, type, carried.number));
            g_hash_table_insert(transfer->states, name, g_memdup2(&carried, sizeof carried));
        }
    }
}

static void scatter(void *context, Instance *instance)
{
    Transfer *transfer = context;
    const GArray *own = flat_class(transfer->flat, instance_class(instance))->variables;
    for (int i = 0; i < LENGTH(own) && transfer->status == RUN_GOING; i++) {
        int variable = ITEMS(own, int)[i];
        g_autofree char *name = state_name(transfer, instance, variable);
        const Carried *carried = name ? g_hash_table_lookup(transfer->states, name) : NULL;
        guint text = 0;
        if (carried &&
            (!carried->text || g_ptr_array_find_with_equal_func(
                                   transfer->flat->texts, carried->text, g_str_equal, &text))) {
            transfer->status =
                run_set(transfer->run, instance, variable, carried->text ? text : carried->number);
        }
    }
}

static void visit_objects(Transfer *transfer, void (*visit)(void *context, Instance *instance))
{
    for (int i = 0; i < LENGTH(transfer->flat->classes); i++) {
        if (flat_class(transfer->flat, i)->kind <= CLASS_MEMBER) {
            run_each(transfer->run, i, visit, transfer);
        }
    }
}

RunStatus simulation_prepare(Simulation *simulation, const Observer *observer,
                             Diagnostics *diagnostics)
{
    const Setup *setup = simulation->setup;
    Transfer transfer = {simulation->machine->run, setup->flat, simulation->carried, RUN_GOING};
    transfer.status =
        run_prepare(transfer.run, setup->parameters, &simulation->settings, observer, diagnostics);
    if (transfer.status == RUN_GOING && transfer.states) {
        visit_objects(&transfer, scatter);
    }
    return transfer.status;
}

bool simulation_resume_from(Simulation *simulation, Simulation *earlier)
{
    Transfer transfer = {earlier->machine->run, earlier->setup->flat,
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, carried_free),
                         RUN_GOING};
    simulation->carried = transfer.states;
    Watch watch = {earlier->lab, transfer.run, &earlier->settings};
    Observer observer = {.context = &watch, .poll = watch_observer(&watch).poll};
    RunStatus status = simulation_prepare(earlier, &observer, earlier->lab->diagnostics);
    status = status == RUN_GOING ? run_until(transfer.run, simulation->settings.start) : status;
    if (outcome_of_run(status) != OUTCOME_DONE) {
        session_fail(earlier->lab->session, outcome_of_run(status));
        return false;
    }
    visit_objects(&transfer, gather);
    return true;
}
