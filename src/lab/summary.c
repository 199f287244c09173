// A simulation in words.
#include "base/number.h"
#include "lab/simulation.h"

#include <inttypes.h>
#include <math.h>

enum { VARIABLES_SHOWN = 12 };

void simulation_append_label(const Simulation *simulation, GString *out)
{
    if (value_is_model(simulation->model) && simulation->model.kind != VALUE_MODEL) {
        value_append(out, simulation->model, true);
    } else {
        g_string_append(out, simulation->setup ? simulation->setup->name : "a model");
    }
}

static void append_events(const Simulation *simulation, GString *out)
{
    g_string_append(out, "\n  events: ");
    const char *separator = "";
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (simulation->event_counts[kind] > 0) {
            g_string_append_printf(out, "%s%" PRId64 " %s", separator,
                                   simulation->event_counts[kind], EVENT_NAMES[kind]);
            separator = ", ";
        }
    }
    g_string_append(out, *separator ? "" : "none");
    if (simulation->stop_reason) {
        g_string_append_printf(out, " (%s)", simulation->stop_reason);
    }
}

static void append_scalar(GString *out, const Flat *flat, ScalarType type, double value)
{
    if (type == TYPE_TEXT && !isnan(value)) {
        g_string_append_printf(out, "\"%s\"", (char *)g_ptr_array_index(flat->texts, (int)value));
    } else if (type == TYPE_BOOLEAN) {
        g_string_append(out, value != 0 ? "true" : "false");
    } else {
        number_append(out, value + 0.0, ".6g");
    }
}

static void append_last_values(const Simulation *simulation, const double *last, GString *out)
{
    const Flat *flat = simulation->setup->flat;
    const Readable *root = &simulation->machine->classes[ROOT_CLASS];
    int columns = 0;
    for (int i = 0; i < root->count; i++) {
        const Variable *variable = flat_variable(flat, root->variables[i]);
        if (variable->column && ++columns <= VARIABLES_SHOWN) {
            g_string_append_printf(
                out, "%s\n    %s = ", columns == 1 && !simulation->at_rest ? "\n  at the end:" : "",
                variable->name);
            append_scalar(out, flat, variable->type, last[i]);
        }
    }
    if (columns > VARIABLES_SHOWN) {
        g_string_append_printf(out, "\n    and %d more", columns - VARIABLES_SHOWN);
    }
}

static void append_tables(const Simulation *simulation, GString *out)
{
    const GArray *tables = simulation->setup->flat->tables;
    for (int i = 0; simulation->tables && i < LENGTH(tables); i++) {
        const Table *table = &ITEMS(tables, Table)[i];
        const GArray *lives = g_hash_table_lookup(simulation->tables, table->name);
        if (lives && table->class == ROOT_CLASS) {
            g_string_append_printf(out, "\n  %s: %d member%s in all", table->name, LENGTH(lives),
                                   LENGTH(lives) == 1 ? "" : "s");
        }
    }
}

void simulation_append_summary(const Simulation *simulation, GString *out)
{
    g_string_append(out, simulation->at_rest ? "solution of " : "run of ");
    simulation_append_label(simulation, out);
    if (simulation->status != RUN_REFUSED && !simulation->at_rest) {
        number_append(g_string_append(out, " from t = "), simulation->settings.start, ".9g");
        number_append(g_string_append(out, " to "), simulation->end, ".9g");
        append_events(simulation, out);
        append_tables(simulation, out);
    }
    if (simulation->failure) {
        g_string_append_printf(out, "\n  failed: %s", simulation->failure);
    } else if (simulation->status == RUN_ENDED) {
        append_last_values(simulation, simulation_life(simulation, 0)->last, out);
    }
}
