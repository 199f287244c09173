// The prompt: entries from a terminal or a pipe, run in one session, and the `:` commands.
#pragma once

#include "cli/console.h"
#include "cli/repl_transcript.h"

typedef struct Repl {
    Console *console;
    Session *session;
    Module *module;
    Transcript *transcript;
    GHashTable *shown; // where those expressions of the running entry start that were shown
    GHashTable *saved; // the paths that :save has written, which it may write again
    char *loaded;      // the path of the latest :load, or NULL
    char *last_entry;  // or NULL
    int entries;
    bool interactive;
    bool timing;
    bool ran_statement;
    bool quit;
} Repl;

// Reads standard input to its end. From a pipe, the outcome is that of the first entry that failed.
Outcome repl_run(Console *console);

// The session's `show` hook.
void repl_show(void *console, Value value, Span span);

// Runs typed text, or a file's if `path` is not NULL.
Outcome repl_enter(Repl *repl, const char *path, const char *text);

// The value of an expression, in the pool; FAILURE, with an error, if it has none.
Value repl_compute(Repl *repl, const char *text);

// As `parse_is_unfinished`, for any bytes.
bool repl_is_unfinished(const char *text, int *depth);

// In repl_commands.c.

typedef struct {
    const char *name;     // with its colon
    const char *argument; // as help shows it: in brackets if it may be left out; "" for none
    const char *help;
    Outcome (*function)(Repl *repl, const char *argument);
} ReplCommand;

// Ends in a command with no name.
extern const ReplCommand REPL_COMMANDS[];

// Runs a line that starts with a colon.
Outcome repl_command(Repl *repl, const char *line);

// In repl_help.c.

Outcome repl_help(Repl *repl, const char *topic);

// Adds copies of the keywords, and of the other words that have a page of help.
void repl_help_words(GPtrArray *words);

// In repl_complete.c.

// Adds what might stand at `start` in `line`, whatever follows there. False if that is a path.
bool repl_candidates(Repl *repl, const char *line, int start, GPtrArray *candidates);

// In repl_editor.c.

void editor_open(Repl *repl);

// One whole entry, which the caller frees; NULL at the end of the input.
char *editor_read(void);

// Puts an entry in the history, unless it is there last.
void editor_remember(const char *entry);
