// The subcommands. Their table is in main.c, and that of their options in options.c.
#pragma once

#include "cli/options.h"
#include "lab/subject.h"

// Each is called with its files counted, the settings in the lab's overrides and the time limit
// running. What it leaves in the diagnostics is reported.
typedef Outcome CommandFunction(Console *console, const Options *options);

CommandFunction command_run, command_check, command_show, command_solve, command_sweep;

// Lowers the model, and describes it if `out` is not NULL.
Outcome command_lower(Console *console, const Subject *subject, GString *out);

// The first file, with --model and --set.
Request command_request(const Options *options);

// Opens the file that an option names for writing; standard output if it is "-" or not given.
// NULL, with an error, if it cannot be written or is the model's own file.
Sink *command_open_output(Console *console, const Options *options, const char *option);

// Closes it as the outcome demands, and returns the outcome, or a failure if writing failed.
Outcome command_close_output(Console *console, Sink *sink, Outcome outcome);
