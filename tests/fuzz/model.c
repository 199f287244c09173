// The parser, scripts, data files and elaboration.
#include "eval/model.h"
#include "eval/session.h"
#include "harness.h"
#include "syntax/parse.h"

static Outcome use(Session *session, Module *module)
{
    if (module_has_statements(module)) {
        return session_run(session, module);
    }
    model_setup(session, module_model(session, module, NULL), (Span){0});
    Outcome outcome = session_take_outcome(session);
    return outcome == OUTCOME_DONE ? session_check(session, module) : outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    harness_begin(data, size);
    Diagnostics *diagnostics = diagnostics_new();
    Arena *arena = arena_new();
    const Source *source = source_load(arena, "input.hyb", (Span){0}, diagnostics);
    if (source) {
        parse_is_unfinished(source, &(int){0});
    }
    arena_free(arena);

    Session *session = session_new(diagnostics, &(SessionHooks){.poll = harness_poll});
    Module *module = session_load(session, "input.hyb", (Span){0});
    Outcome outcome = module ? use(session, module) : OUTCOME_REFUSED;
    session_free(session);
    harness_end(diagnostics, outcome == OUTCOME_FAILED || outcome == OUTCOME_REFUSED);
    return 0;
}
