// `hyb check` and `hyb show`: what can be told of a file without running it.
#include "cli/command.h"

Outcome command_lower(Console *console, const Subject *subject, GString *out)
{
    Run *run = run_new(subject->setup->flat);
    Observer silent = {0};
    RunStatus status = run_prepare(run, subject->setup->parameters, &subject->settings, &silent,
                                   console->diagnostics);
    if (out && status == RUN_GOING) {
        run_describe(run, out);
    }
    run_free(run);
    return outcome_of_run(status);
}

// Elaborates the models that need no arguments. A part may need its owner's equations, so only
// the model that `hyb show` would take is lowered.
static Outcome check_declarations(Console *console, Module *module)
{
    Session *session = console->lab->session;
    Outcome outcome = session_check(session, module);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    module_names(session, module, NAMES_DECLARED, names);
    for (int i = 0; i < LENGTH(names); i++) {
        Value model = module_find(session, module, names->pdata[i]);
        if (model.kind == VALUE_MODEL && model_is_complete(model) &&
            !model_setup(session, model, (Span){0})) {
            outcome = session_take_outcome(session);
        }
    }
    return outcome;
}

static Outcome check_file(Console *console, Request request)
{
    request.lazy = true;
    request.libraries = true;
    Subject subject;
    Outcome outcome = subject_open(console->lab, &request, &subject);
    if (outcome == OUTCOME_DONE && subject.module) {
        outcome = check_declarations(console, subject.module);
    }
    bool asked = request.model || request.sets[0];
    if (outcome == OUTCOME_DONE && !subject.setup && subject.model.kind != VALUE_NOTHING &&
        (asked || model_is_complete(subject.model))) {
        outcome = subject_elaborate(console->lab, &subject);
    }
    return outcome == OUTCOME_DONE && subject.setup ? command_lower(console, &subject, NULL)
                                                    : outcome;
}

Outcome command_check(Console *console, const Options *options)
{
    Outcome worst = OUTCOME_DONE;
    Request request = command_request(options);
    for (const char *const *path = options_files(options); *path; path++) {
        int mark = pool_mark(console->lab->session);
        request.path = *path;
        Outcome outcome = check_file(console, request);
        pool_drain(console->lab->session, mark);
        if (outcome == OUTCOME_INTERRUPTED) {
            return outcome;
        }
        worst = MAX(worst, outcome);
        console_report(console);
    }
    return worst;
}

Outcome command_show(Console *console, const Options *options)
{
    Request request = command_request(options);
    Subject subject;
    Outcome outcome = subject_open(console->lab, &request, &subject);
    return outcome == OUTCOME_DONE ? command_lower(console, &subject, sink_buffer(console->out))
                                   : outcome;
}
