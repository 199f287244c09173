// `hyb run`: a script, or a model's trace.
#include "cli/command.h"
#include "output/event_log.h"
#include "output/trace.h"

#include <inttypes.h>
#include <time.h>

typedef struct {
    Watch watch; // first, so that the watch's own functions can take this as their context
    Observer watcher;
    EventLog *log;
    bool log_failed;
} Listener;

static void on_event(void *context, const Event *event)
{
    Listener *listener = context;
    listener->log_failed |= !event_log_add(listener->log, listener->watch.run, event);
    if (listener->watcher.event) {
        listener->watcher.event(context, event);
    }
}

static bool on_poll(void *context)
{
    const Listener *listener = context;
    return !listener->log_failed && listener->watcher.poll(context);
}

static void say_statistics(Console *console, const Run *run, int64_t began, int64_t simulated)
{
    RunStatistics counts = run_statistics(run);
    console_say(console, "steps        %" PRId64 " (%" PRId64 " rejected, %" PRId64 " stiff)",
                counts.steps, counts.rejected_steps, counts.stiff_steps);
    console_say(console, "evaluations  %" PRId64, counts.evaluations);
    console_say(console, "events       %" PRId64, counts.events);
    console_say(
        console, "time         %.2f ms to read the model, %.2f ms to run it; %.2f ms of CPU",
        (double)(simulated - began) / 1e3, (double)(g_get_monotonic_time() - simulated) / 1e3,
        (double)clock() * 1e3 / CLOCKS_PER_SEC);
}

static Outcome write_trace(Console *console, const Options *options, const Subject *subject,
                           Run *run, Sink *rows, Sink *events)
{
    Listener listener = {.watch = {console->lab, run, &subject->settings}};
    listener.watcher = watch_observer(&listener.watch);
    g_auto(GStrv) patterns = option_split(options, "vars");
    TraceSpec spec = {subject->setup->flat, subject->setup->parameters, &subject->settings,
                      (const char *const *)patterns, listener.watcher};
    if (events) {
        listener.log = event_log_new(events);
        spec.observer.event = on_event;
        spec.observer.poll = on_poll;
    }
    console->rows_at_end = subject->settings.rows == ROWS_LAST;
    RunStatus status = trace_write(run, &spec, rows, console->diagnostics);
    lab_finished(console->lab);
    g_clear_pointer(&listener.log, event_log_free);
    // Both files are kept or neither is, so a late failure of one must be known before they close.
    if (status == RUN_ENDED && !(sink_flush(rows) && (!events || sink_flush(events)))) {
        return OUTCOME_INTERRUPTED;
    }
    return outcome_of_run(status);
}

static bool outputs_collide(const Options *options)
{
    const char *rows = option_text(options, "output");
    g_autofree char *first = g_canonicalize_filename(rows ? rows : "-", NULL);
    g_autofree char *second = g_canonicalize_filename(option_text(options, "events"), NULL);
    return g_str_equal(first, second) && !g_str_equal(first, "/dev/null");
}

static Outcome run_model(Console *console, const Options *options, const Subject *subject,
                         int64_t began)
{
    bool logs = option_text(options, "events") != NULL;
    if (logs && outputs_collide(options)) {
        return console_refuse(console, "the trace and the event log cannot go to the same place");
    }
    Sink *rows = command_open_output(console, options, "output");
    Sink *events = rows && logs ? command_open_output(console, options, "events") : NULL;
    Outcome outcome = OUTCOME_REFUSED;
    if (rows && (events || !logs)) {
        int64_t simulated = g_get_monotonic_time();
        Run *run = run_new(subject->setup->flat);
        outcome = write_trace(console, options, subject, run, rows, events);
        if (option_text(options, "stats") && outcome != OUTCOME_REFUSED) {
            say_statistics(console, run, began, simulated);
        }
        run_free(run);
    }
    outcome = command_close_output(console, events, outcome);
    return command_close_output(console, rows, outcome);
}

static Outcome run_script(Console *console, const Options *options, Module *module)
{
    const char *const for_models[] = {"set", "vars", "output", "events", "stats"};
    for (size_t i = 0; i < G_N_ELEMENTS(for_models); i++) {
        if (option_text(options, for_models[i])) {
            console_refuse(console, "%s is a script, and --%s is for a model",
                           options_files(options)[0], for_models[i]);
            diagnostics_hint(console->diagnostics,
                             "`--model NAME` simulates one of its models instead");
            return OUTCOME_REFUSED;
        }
    }
    const char *seed = option_text(options, "seed");
    if (seed) {
        session_seed(console->lab->session, (uint64_t)g_ascii_strtod(seed, NULL));
    }
    console->lab->script = module;
    return session_run(console->lab->session, module);
}

Outcome command_run(Console *console, const Options *options)
{
    int64_t began = g_get_monotonic_time();
    Request request = command_request(options);
    request.scripts = true;
    Subject subject;
    Outcome outcome = subject_open(console->lab, &request, &subject);
    if (outcome != OUTCOME_DONE) {
        return outcome;
    }
    console_report(console);
    return subject.setup ? run_model(console, options, &subject, began)
                         : run_script(console, options, subject.module);
}
