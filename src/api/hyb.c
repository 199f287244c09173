#include "api/hyb.h"

#include "base/suggest.h"
#include "lab/machine.h"
#include "lab/subject.h"
#include "output/columns.h"
#include "output/trace.h"

#include <math.h>
#include <string.h>

struct Hyb {
    Diagnostics *diagnostics;
    Lab *lab;
    GString *messages;
    GStringChunk *options; // what the lab's overrides point to
    HybCallbacks next_callbacks;
    Subject subject; // its model is retained
    bool loaded;

    // The present run, if `setup` is not NULL.
    const Setup *setup; // retained
    Machine *machine;
    Settings settings;
    HybCallbacks callbacks;
    Observer observer;
    RunStatus status;
    bool busy;           // a callback may be calling
    GPtrArray *names;    // of the root's columns
    GHashTable *members; // the living, by name
};

const char *hyb_version(void)
{
    return HYB_VERSION;
}

static bool poll_session(void *context)
{
    const HybCallbacks *callbacks = &((Hyb *)context)->next_callbacks;
    return !callbacks->poll || callbacks->poll(callbacks->context);
}

Hyb *hyb_new(void)
{
    Hyb *hyb = g_new0(Hyb, 1);
    hyb->diagnostics = diagnostics_new();
    hyb->lab = lab_new(hyb->diagnostics, &(LabHooks){.session = {hyb, .poll = poll_session}});
    hyb->messages = g_string_new(NULL);
    hyb->options = g_string_chunk_new(64);
    hyb->subject.model = NOTHING;
    hyb->names = g_ptr_array_new();
    hyb->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return hyb;
}

static void end_run(Hyb *hyb)
{
    if (hyb->setup) {
        value_release(hyb->setup->self);
        hyb->setup = NULL;
    }
    g_ptr_array_set_size(hyb->names, 0);
    g_hash_table_remove_all(hyb->members);
}

void hyb_free(Hyb *hyb)
{
    if (!hyb) {
        return;
    }
    end_run(hyb);
    value_release(hyb->subject.model);
    lab_free(hyb->lab);
    diagnostics_free(hyb->diagnostics);
    g_string_free(hyb->messages, true);
    g_string_chunk_free(hyb->options);
    g_ptr_array_unref(hyb->names);
    g_hash_table_unref(hyb->members);
    g_free(hyb);
}

const char *hyb_messages(Hyb *hyb)
{
    diagnostics_render(hyb->diagnostics, g_string_truncate(hyb->messages, 0), false);
    diagnostics_clear(hyb->diagnostics);
    return hyb->messages->str;
}

#define REFUSE(hyb, ...)                                                                           \
    (diagnostics_error((hyb)->diagnostics, (Span){0}, __VA_ARGS__), HYB_REFUSED)

static HybStatus status_of(Outcome outcome)
{
    return outcome == OUTCOME_DONE      ? HYB_OK
           : outcome == OUTCOME_FAILED  ? HYB_FAILED
           : outcome == OUTCOME_REFUSED ? HYB_REFUSED
                                        : HYB_INTERRUPTED;
}

typedef enum { NEEDS_NOTHING, NEEDS_MODEL, NEEDS_RUN } Need;

static HybStatus require(Hyb *hyb, Need need, bool changes)
{
    if (changes && hyb->busy) {
        return REFUSE(hyb, "a callback may only read values");
    }
    if (need >= NEEDS_MODEL && !hyb->loaded) {
        return REFUSE(hyb, "no model is loaded: call hyb_load first");
    }
    if (need == NEEDS_RUN && (!hyb->setup || outcome_of_run(hyb->status) != OUTCOME_DONE)) {
        return REFUSE(hyb, "no run is going: call hyb_start first");
    }
    return HYB_OK;
}

static void keep_model(Hyb *hyb, Value model)
{
    value_retain(model);
    value_release(hyb->subject.model);
    hyb->subject.model = model;
}

HybStatus hyb_load_text(Hyb *hyb, const char *path, const char *text, const char *model)
{
    if (require(hyb, NEEDS_NOTHING, true) != HYB_OK) {
        return HYB_REFUSED;
    }
    int mark = pool_mark(hyb->lab->session);
    Subject subject;
    Request request = {.path = path, .text = text, .model = model, .lazy = true};
    Outcome outcome = subject_open(hyb->lab, &request, &subject);
    if (outcome == OUTCOME_DONE) {
        end_run(hyb);
        keep_model(hyb, subject.model);
        hyb->subject = subject;
        hyb->loaded = true;
    }
    pool_drain(hyb->lab->session, mark);
    return status_of(outcome);
}

HybStatus hyb_load(Hyb *hyb, const char *path, const char *model)
{
    return hyb_load_text(hyb, path, NULL, model);
}

// The value is `number`, unless there is an expression.
static HybStatus set_parameter(Hyb *hyb, const char *name, double number, const char *expression)
{
    if (require(hyb, NEEDS_MODEL, true) != HYB_OK) {
        return HYB_REFUSED;
    }
    Session *session = hyb->lab->session;
    int mark = pool_mark(session);
    Argument argument = {.name = name, .value = value_number(number)};
    g_autofree char *text = expression ? g_strconcat(name, "=", expression, NULL) : NULL;
    Value model = FAILURE;
    if (!text || subject_argument(hyb->lab, &hyb->subject, "parameter", text, &argument, NULL)) {
        model = model_call(session, hyb->subject.model, &(Arguments){&argument, .count = 1});
    }
    if (!value_failed(model)) {
        keep_model(hyb, model);
    }
    pool_drain(session, mark);
    return value_failed(model) ? status_of(lab_take_failure(hyb->lab)) : HYB_OK;
}

HybStatus hyb_set_parameter(Hyb *hyb, const char *name, double value)
{
    return set_parameter(hyb, name, value, NULL);
}

HybStatus hyb_set_parameter_expression(Hyb *hyb, const char *name, const char *expression)
{
    return set_parameter(hyb, name, 0, expression);
}

HybStatus hyb_set_option(Hyb *hyb, const char *name, const char *value)
{
    Settings trial = settings_default();
    if (!settings_parse(&trial, name, value, (Span){0}, hyb->diagnostics)) {
        return HYB_REFUSED;
    }
    hyb->lab->overrides[settings_find(name) - SETTINGS] =
        g_string_chunk_insert_const(hyb->options, value);
    return HYB_OK;
}

void hyb_set_callbacks(Hyb *hyb, const HybCallbacks *callbacks)
{
    hyb->next_callbacks = callbacks ? *callbacks : (HybCallbacks){0};
}

static void on_event(void *context, const Event *event)
{
    const Hyb *hyb = context;
    g_autoptr(GString) object = g_string_new(NULL);
    column_append_name(object, hyb->machine->run, event->instance,
                       event->object ? event->object : "");
    const Source *source = event->span.source;
    HybEvent told = {
        .time = event->time,
        .kind = EVENT_NAMES[event->kind],
        .label = event->label ? event->label : "",
        .object = object->str,
        .file = source ? source->path : "",
        .line = source ? span_line(event->span) : 0,
    };
    hyb->callbacks.event(hyb->callbacks.context, &told);
}

static void on_print(void *context, const char *line)
{
    const HybCallbacks *callbacks = &((Hyb *)context)->callbacks;
    callbacks->print(callbacks->context, line);
}

static bool on_poll(void *context)
{
    const HybCallbacks *callbacks = &((Hyb *)context)->callbacks;
    return callbacks->poll(callbacks->context);
}

static char *member_name(const Hyb *hyb, const Instance *member)
{
    GString *name = g_string_new(NULL);
    instance_append_name(hyb->machine->run, member, name);
    return g_string_free(name, false);
}

static void on_born(void *context, Instance *member)
{
    g_hash_table_insert(((Hyb *)context)->members, member_name(context, member), member);
}

static void on_died(void *context, Instance *member)
{
    g_autofree char *name = member_name(context, member);
    g_hash_table_remove(((Hyb *)context)->members, name);
}

static HybStatus conclude(Hyb *hyb, RunStatus status)
{
    hyb->busy = false;
    hyb->status = status;
    return status == RUN_ENDED ? HYB_ENDED : status_of(outcome_of_run(status));
}

static void begin_run(Hyb *hyb, const Subject *subject)
{
    value_retain(subject->setup->self);
    end_run(hyb);
    hyb->setup = subject->setup;
    hyb->machine = machine_of(subject->setup);
    hyb->settings = subject->settings;
    hyb->callbacks = hyb->next_callbacks;
    hyb->observer = (Observer){
        .context = hyb,
        .event = hyb->callbacks.event ? on_event : NULL,
        .print = hyb->callbacks.print ? on_print : NULL,
        .born = on_born,
        .died = on_died,
        .poll = hyb->callbacks.poll ? on_poll : NULL,
    };
    const Readable *root = &hyb->machine->classes[ROOT_CLASS];
    for (int i = 0; i < root->count; i++) {
        const Variable *variable = flat_variable(hyb->setup->flat, root->variables[i]);
        if (variable->column) {
            g_ptr_array_add(hyb->names, (void *)variable->name);
        }
    }
}

HybStatus hyb_start(Hyb *hyb)
{
    if (require(hyb, NEEDS_MODEL, true) != HYB_OK) {
        return HYB_REFUSED;
    }
    int mark = pool_mark(hyb->lab->session);
    Subject subject = hyb->subject;
    Outcome outcome = subject_elaborate(hyb->lab, &subject);
    if (outcome == OUTCOME_DONE) {
        begin_run(hyb, &subject);
    }
    pool_drain(hyb->lab->session, mark);
    if (outcome != OUTCOME_DONE) {
        end_run(hyb);
        return status_of(outcome);
    }
    hyb->busy = true;
    hyb->status = run_prepare(hyb->machine->run, hyb->setup->parameters, &hyb->settings,
                              &hyb->observer, hyb->diagnostics);
    return conclude(hyb, hyb->status == RUN_GOING
                             ? run_until(hyb->machine->run, hyb->settings.start)
                             : hyb->status);
}

HybStatus hyb_advance(Hyb *hyb, double time)
{
    if (require(hyb, NEEDS_RUN, true) != HYB_OK) {
        return HYB_REFUSED;
    }
    double now = hyb_time(hyb);
    if (!(time >= now) && !same_instant(time, now)) {
        return REFUSE(hyb, "the run is at t = %.17g and cannot go to %.17g", now, time);
    }
    hyb->busy = true;
    return conclude(hyb, hyb->status == RUN_ENDED
                             ? RUN_ENDED
                             : run_until(hyb->machine->run, CLAMP(time, now, hyb->settings.until)));
}

HybStatus hyb_step(Hyb *hyb)
{
    if (require(hyb, NEEDS_RUN, true) != HYB_OK) {
        return HYB_REFUSED;
    }
    double horizon = hyb->status == RUN_ENDED ? INFINITY : run_horizon(hyb->machine->run);
    return hyb_advance(hyb, fmax(horizon, nextafter(hyb_time(hyb), INFINITY)));
}

double hyb_time(const Hyb *hyb)
{
    return hyb->setup && hyb->status != RUN_REFUSED ? run_time(hyb->machine->run) : NAN;
}

const char *hyb_variable(const Hyb *hyb, int index)
{
    return index >= 0 && index < LENGTH(hyb->names) ? hyb->names->pdata[index] : NULL;
}

typedef struct {
    Instance *instance;
    int variable;
} Target;

// The name is that of one of the root's variables, or a member's name, a dot and one of its own.
static Target find(Hyb *hyb, const char *name)
{
    Target target = {run_root(hyb->machine->run), machine_find(hyb->machine, ROOT_CLASS, name)};
    for (const char *at = name; target.variable == NONE && (at = strstr(at, "].")); at += 2) {
        g_autofree char *member = g_strndup(name, (size_t)(at + 1 - name));
        target.instance = g_hash_table_lookup(hyb->members, member);
        if (target.instance) {
            target.variable = machine_find(hyb->machine, instance_class(target.instance), at + 2);
        }
    }
    return target;
}

static HybStatus reach(Hyb *hyb, const char *name, bool text, bool changes, Target *target)
{
    if (require(hyb, NEEDS_RUN, changes) != HYB_OK) {
        return HYB_REFUSED;
    }
    *target = find(hyb, name);
    if (target->variable == NONE) {
        diagnostics_error(hyb->diagnostics, (Span){0}, "the run has no variable `%s` now", name);
        Suggestion suggestion = suggest_start(name);
        for (int i = 0; i < LENGTH(hyb->names); i++) {
            suggest_consider(&suggestion, hyb->names->pdata[i]);
        }
        suggest_hint(&suggestion, hyb->diagnostics);
        return HYB_REFUSED;
    }
    const Variable *variable = flat_variable(hyb->setup->flat, target->variable);
    if ((variable->type == TYPE_TEXT) != text) {
        return REFUSE(hyb, "`%s` is a %s", name,
                      text ? "number, not a text" : "text, not a number");
    }
    if (changes && variable->kind != VARIABLE_STATE) {
        return REFUSE(hyb, "`%s` is no state, so it cannot be set", name);
    }
    return HYB_OK;
}

HybStatus hyb_get(Hyb *hyb, const char *name, double *value)
{
    Target target;
    HybStatus status = reach(hyb, name, false, false, &target);
    *value = status == HYB_OK ? machine_read(hyb->machine, target.instance, target.variable) : NAN;
    return status;
}

HybStatus hyb_get_text(Hyb *hyb, const char *name, const char **text)
{
    Target target;
    HybStatus status = reach(hyb, name, true, false, &target);
    *text = "";
    if (status == HYB_OK) {
        double index = machine_read(hyb->machine, target.instance, target.variable);
        const char *found = flat_text_of(hyb->setup->flat, TYPE_TEXT, index);
        *text = found ? found : "";
    }
    return status;
}

static HybStatus change(Hyb *hyb, Target target, double value)
{
    if (hyb->status == RUN_ENDED) {
        return HYB_ENDED;
    }
    if (hyb->setup->flat->stepwise) {
        return REFUSE(hyb, "the variables of an Acumen model cannot be set during its run");
    }
    hyb->busy = true;
    return conclude(hyb, run_set(hyb->machine->run, target.instance, target.variable, value));
}

HybStatus hyb_set(Hyb *hyb, const char *name, double value)
{
    Target target;
    if (reach(hyb, name, false, true, &target) != HYB_OK) {
        return HYB_REFUSED;
    }
    if (isnan(value)) {
        return REFUSE(hyb, "`%s` cannot be set to NaN", name);
    }
    bool boolean = flat_variable(hyb->setup->flat, target.variable)->type == TYPE_BOOLEAN;
    return change(hyb, target, boolean ? value != 0 : value);
}

HybStatus hyb_set_text(Hyb *hyb, const char *name, const char *text)
{
    Target target;
    guint index;
    if (reach(hyb, name, true, true, &target) != HYB_OK) {
        return HYB_REFUSED;
    }
    if (!g_ptr_array_find_with_equal_func(hyb->setup->flat->texts, text, g_str_equal, &index)) {
        return REFUSE(hyb, "the model has no text \"%s\"", text);
    }
    return change(hyb, target, index);
}
