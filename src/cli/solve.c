// `hyb solve`: the values of a model at rest.
#include "cli/command.h"
#include "lab/simulation.h"
#include "output/columns.h"
#include "output/csv.h"

// Marks in `used` the patterns that select the name. With no patterns, all names are selected.
static bool is_selected(char **patterns, bool *used, const char *name)
{
    bool selected = !patterns;
    for (int i = 0; patterns && patterns[i]; i++) {
        if (pattern_selects(patterns[i], name)) {
            selected = used[i] = true;
        }
    }
    return selected;
}

static void append_life(const Simulation *simulation, const Life *life, char **patterns, bool *used,
                        GString *out)
{
    const Flat *flat = simulation->setup->flat;
    const Readable *readable = machine_readable(simulation->machine, life->class);
    for (int i = 0; life->survived && i < readable->count; i++) {
        const Variable *variable = flat_variable(flat, readable->variables[i]);
        g_autofree char *name = life->name ? g_strconcat(life->name, ".", variable->name, NULL)
                                           : g_strdup(variable->name);
        if (variable->column && is_selected(patterns, used, name)) {
            csv_append_text(out, name);
            csv_append_value(g_string_append_c(out, ','), flat, variable->type,
                             life->last[i] + 0.0);
            g_string_append_c(out, '\n');
        }
    }
}

static Outcome write_values(Console *console, const Options *options, const Simulation *simulation,
                            Sink *sink)
{
    g_auto(GStrv) patterns = option_split(options, "vars");
    int count = patterns ? (int)g_strv_length(patterns) : 0;
    g_autofree bool *used = g_new0(bool, count + 1);
    g_autoptr(GString) text = g_string_new("name,value\n");
    for (int i = 0; i < LENGTH(simulation->lives); i++) {
        append_life(simulation, simulation_life(simulation, i), patterns, used, text);
    }
    for (int i = 0; i < count; i++) {
        if (!used[i]) {
            pattern_report_unused(patterns[i], simulation->setup->flat, console->diagnostics);
            return OUTCOME_REFUSED;
        }
    }
    g_string_append_len(sink_buffer(sink), text->str, (gssize)text->len);
    return OUTCOME_DONE;
}

Outcome command_solve(Console *console, const Options *options)
{
    Request request = command_request(options);
    Subject subject;
    Outcome outcome = subject_open(console->lab, &request, &subject);
    if (outcome != OUTCOME_DONE) {
        return outcome;
    }
    Sink *sink = command_open_output(console, options, "output");
    if (!sink) {
        return OUTCOME_REFUSED;
    }
    Simulation *simulation =
        simulation_new(console->lab, subject.setup, machine_of(subject.setup), &subject.settings);
    simulation->at_rest = true;
    Watch watch = {console->lab, simulation->machine->run, &subject.settings};
    Observer observer = watch_observer(&watch);
    outcome = outcome_of_run(simulation_run(simulation, &observer, console->diagnostics));
    lab_finished(console->lab);
    if (outcome == OUTCOME_DONE) {
        outcome = write_values(console, options, simulation, sink);
    }
    simulation_unref(simulation);
    return command_close_output(console, sink, outcome);
}
