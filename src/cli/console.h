// The command's dealings with its user: messages, printed lines, progress and Ctrl-C.
#pragma once

#include "lab/lab.h"
#include "output/sink.h"

typedef struct {
    Diagnostics *diagnostics;
    Lab *lab;
    struct Repl *repl;     // while the prompt is running
    Sink *out;             // standard output
    bool data_on_stdout;   // so printed lines go to standard error
    bool rows_at_end;      // that data comes only when the work is over
    int64_t working_since; // when the present run began to report progress, or 0
    int64_t drawn_at;      // when the line of progress was drawn, or 0 if it is not showing
    bool told_of_accumulation;
    char *last_word; // to be said at the end, or NULL
} Console;

// Takes over the signals that end a process, so that they interrupt the work instead.
// `show` is the REPL's; its context is the console.
Console *console_new(void (*show)(void *context, Value value, Span span));

// Reports what is left to report, and returns the exit status.
int console_finish(Console *console, Outcome outcome);

// Whether a stream should get colours: it is a terminal, and NO_COLOR is not set.
bool console_has_colour(int descriptor);

// Writes the diagnostics to standard error, and clears them.
void console_report(Console *console);

// Writes text to standard output at once.
void console_write(Console *console, const char *text);

// Writes a line to standard error.
void console_say(Console *console, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Reports an error with no place, to which hints may be added. Returns OUTCOME_REFUSED.
Outcome console_refuse(Console *console, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The signal that has asked for an interruption, or 0.
int interrupt_pending(void);
void interrupt_clear(void);
