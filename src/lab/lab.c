#include "lab/lab.h"

#include "lab/builtins.h"

static const int64_t NEVER = INT64_MAX / 2;

static void on_print(void *context, const char *line)
{
    const SessionHooks *host = &((Lab *)context)->hooks.session;
    if (host->print) {
        host->print(host->context, line);
    }
}

static void on_show(void *context, Value value, Span span)
{
    const SessionHooks *host = &((Lab *)context)->hooks.session;
    if (host->show) {
        host->show(host->context, value, span);
    }
}

static bool on_poll(void *context)
{
    return lab_poll(context);
}

Lab *lab_new(Diagnostics *diagnostics, const LabHooks *hooks)
{
    Lab *lab = g_new(Lab, 1);
    *lab = (Lab){.diagnostics = diagnostics, .hooks = *hooks, .deadline = NEVER};
    SessionHooks inner = {.context = lab, .print = on_print, .show = on_show, .poll = on_poll};
    lab->session = session_new(diagnostics, &inner);
    add_run_builtins(lab);
    add_signal_builtins(lab);
    add_search_builtins(lab);
    add_file_builtins(lab);
    add_sweep_builtins(lab);
    add_picture_builtins(lab);
    return lab;
}

void lab_free(Lab *lab)
{
    session_free(lab->session);
    g_free(lab);
}

bool lab_settings(Lab *lab, const Flat *flat, Settings *settings)
{
    *settings = flat->settings;
    bool sound = true;
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *text = lab->overrides[i];
        sound &=
            !text || settings_parse(settings, SETTINGS[i].name, text, (Span){0}, lab->diagnostics);
    }
    return sound;
}

bool lab_poll(Lab *lab)
{
    const SessionHooks *host = &lab->hooks.session;
    if (host->poll && !host->poll(host->context)) {
        return false;
    }
    lab->timed_out = lab->time_limit > 0 && g_get_monotonic_time() > lab->deadline;
    return !lab->timed_out;
}

static void watch_print(void *context, const char *line)
{
    on_print(((Watch *)context)->lab, line);
}

static void watch_event(void *context, const Event *event)
{
    const LabHooks *hooks = &((Watch *)context)->lab->hooks;
    hooks->event(hooks->session.context, event);
}

static bool watch_poll(void *context)
{
    const Watch *watch = context;
    const LabHooks *hooks = &watch->lab->hooks;
    if (hooks->progress) {
        double span = watch->settings->until - watch->settings->start;
        double done = run_time(watch->run) - watch->settings->start;
        hooks->progress(hooks->session.context, span > 0 ? done / span : 0);
    }
    return lab_poll(watch->lab);
}

Observer watch_observer(Watch *watch)
{
    return (Observer){
        .context = watch,
        .event = watch->lab->hooks.event ? watch_event : NULL,
        .print = watch_print,
        .poll = watch_poll,
    };
}

void lab_finished(Lab *lab)
{
    if (lab->hooks.finished) {
        lab->hooks.finished(lab->hooks.session.context);
    }
}

Clock lab_start_clock(Lab *lab, double seconds)
{
    int64_t now = g_get_monotonic_time();
    Clock outer = {lab->time_limit, lab->deadline - now};
    lab->time_limit = seconds;
    lab->deadline = now + (int64_t)MIN(seconds * G_USEC_PER_SEC, (double)NEVER);
    return outer;
}

Outcome lab_stop_clock(Lab *lab, Clock outer, Outcome outcome, Span span)
{
    if (outcome == OUTCOME_INTERRUPTED && lab->timed_out) {
        g_free(diagnostics_take_error(lab->diagnostics));
        diagnostics_error(lab->diagnostics, span, "stopped at the time limit of %g s",
                          lab->time_limit);
        outcome = OUTCOME_FAILED;
    }
    lab->timed_out = false;
    lab->time_limit = outer.time_limit;
    lab->deadline = g_get_monotonic_time() + outer.remaining;
    return outcome;
}

Outcome lab_take_failure(Lab *lab)
{
    Outcome outcome = session_take_outcome(lab->session);
    return outcome == OUTCOME_DONE ? OUTCOME_REFUSED : outcome;
}

Outcome lab_close_sink(Lab *lab, Sink *sink, Outcome outcome)
{
    SinkEnd end = outcome == OUTCOME_DONE ? SINK_WHOLE : SINK_PARTIAL;
    bool written =
        sink_close(sink, outcome == OUTCOME_REFUSED ? SINK_DISCARD : end, lab->diagnostics);
    return written || outcome == OUTCOME_REFUSED ? outcome : OUTCOME_FAILED;
}

Outcome outcome_of_run(RunStatus status)
{
    switch (status) {
    case RUN_FAILED:
        return OUTCOME_FAILED;
    case RUN_REFUSED:
        return OUTCOME_REFUSED;
    case RUN_INTERRUPTED:
        return OUTCOME_INTERRUPTED;
    default:
        return OUTCOME_DONE;
    }
}
