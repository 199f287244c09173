// The options of the command line, and their parser.
#pragma once

#include "cli/console.h"

typedef struct Options Options;

// `accepted` names the options that may be given, with spaces between; "settings" stands for all
// of those. argv[0] is the subcommand. NULL, with an error, if something else is given.
Options *options_parse(Console *console, const char *accepted, int argc, char **argv);
void options_free(Options *options);

// The value that was given last, "" for a switch, or NULL if the option was not given.
const char *option_text(const Options *options, const char *name);

// All its values, ending in NULL.
const char *const *option_list(const Options *options, const char *name);

// The same with each value split at its commas, or NULL if there is none. The caller frees it.
char **option_split(const Options *options, const char *name);

// Leaves `number` alone if the option was not given. False, with an error, if its value is not a
// number from `low` to `high`, or with `whole` not a whole one.
bool option_number(Console *console, const Options *options, const char *name, double low,
                   double high, bool whole, double *number);

// The arguments that are no options, ending in NULL.
const char *const *options_files(const Options *options);

// Appends a line of help for each option that `accepted` names.
void options_append_help(GString *out, const char *accepted);
