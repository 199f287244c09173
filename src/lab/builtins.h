// The built-in functions of scripts. The context of each is the Lab.
#pragma once

#include "lab/lab.h"

void add_run_builtins(Lab *lab);
void add_signal_builtins(Lab *lab);
void add_search_builtins(Lab *lab);
void add_file_builtins(Lab *lab);
void add_sweep_builtins(Lab *lab);
void add_picture_builtins(Lab *lab);

Value call_save(Session *session, const Arguments *arguments);

// The texts of a vector, or of one text with commas between them. NULL, with an error, if it is
// neither.
GPtrArray *take_texts(Session *session, Argument argument);

// False, with an error, if the first argument is no model or call of one.
bool expect_model(Session *session, const Arguments *arguments);

bool has_parameter(Value model, const char *name);

// Sets the settings that arguments name, and passes over the other arguments.
bool take_settings(Session *session, const Arguments *arguments, Settings *settings);

// Reports a named argument that is no setting, no parameter of the first argument, and not in
// `own`.
Value refuse_option(Session *session, const Arguments *arguments, const Argument *argument,
                    const char *const *own);

// A call that takes `may_fail` and `time_limit`.
typedef struct {
    bool may_fail;
    double time_limit; // its own, or else the command line's
    bool clocked;      // it has that time to itself
    Clock outer;
} Attempt;

bool is_attempt_option(const char *name);
bool argument_time_limit(Session *session, const Argument *argument, double *seconds);

// False, with an error, if one of the two options is wrong.
bool attempt_begin(Lab *lab, const Arguments *arguments, Attempt *attempt);

// Whether the script goes on; if not, the session has failed with the outcome. If it goes on after
// a failure, `*why` is that error as one line, which the caller frees.
bool attempt_end(Lab *lab, const Attempt *attempt, Outcome outcome, Span span, char **why);

// Why a part of a file that was loaded with `may_fail` is missing; NULL for any other value.
const char *missing_reason(Value value);
