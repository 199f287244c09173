// The whole path: a script, or a model through lowering and a short run.
#include "harness.h"
#include "lab/subject.h"

static Outcome run_briefly(Lab *lab, const Subject *subject)
{
    Run *run = run_new(subject->setup->flat);
    Observer observer = {.poll = harness_poll};
    RunStatus status = run_prepare(run, subject->setup->parameters, &subject->settings, &observer,
                                   lab->diagnostics);
    if (status == RUN_GOING) {
        g_autoptr(GString) description = g_string_new(NULL);
        run_describe(run, description);
        status = run_until(run, subject->settings.until);
    }
    run_free(run);
    return outcome_of_run(status);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    harness_begin(data, size);
    Diagnostics *diagnostics = diagnostics_new();
    Lab *lab = lab_new(diagnostics, &(LabHooks){.session.poll = harness_poll});
    Subject subject = {0};
    Outcome outcome = subject_open(lab, &(Request){.path = "input.hyb", .scripts = true}, &subject);
    if (outcome == OUTCOME_DONE) {
        outcome =
            subject.setup ? run_briefly(lab, &subject) : session_run(lab->session, subject.module);
    }
    lab_free(lab);
    harness_end(diagnostics, outcome == OUTCOME_FAILED || outcome == OUTCOME_REFUSED);
    return 0;
}
