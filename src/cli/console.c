#include "cli/console.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    QUIET_MICROSECONDS = 500000, // a shorter run shows no progress
    REDRAW_MICROSECONDS = 100000,
    GRACE_SECONDS = 2,
    BAR_CELLS = 24,
};

static volatile sig_atomic_t pending_signal;
static volatile sig_atomic_t pending_since; // in seconds, modulo a day

// Work that never polls must still be stoppable: by a later Ctrl-C, or else by the alarm.
static void on_signal(int number)
{
    int now = (int)(time(NULL) % 86400);
    if (!pending_signal) {
        pending_since = now;
    } else if (now < pending_since || now > pending_since + 1) {
        _exit(128 + number);
    }
    pending_signal = number;
    if (number != SIGINT) {
        alarm(GRACE_SECONDS);
    }
}

int interrupt_pending(void)
{
    return pending_signal;
}

void interrupt_clear(void)
{
    pending_signal = 0;
}

static void catch_signals(void)
{
    const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        struct sigaction before;
        sigaction(endings[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) { // as under nohup
            sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        }
    }
    // These then come as errors of `write`.
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

// Nothing can be done about a standard error that fails.
static void write_error(const char *text)
{
    (void)fputs(text, stderr);
}

static void erase_progress(Console *console)
{
    if (console->drawn_at) {
        console->drawn_at = 0;
        write_error("\r\033[K");
    }
}

void console_say(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_vprintf(line, format, arguments);
    va_end(arguments);
    erase_progress(console);
    write_error(g_string_append_c(line, '\n')->str);
}

void console_write(Console *console, const char *text)
{
    erase_progress(console);
    g_string_append(sink_buffer(console->out), text);
    sink_flush(console->out);
}

Outcome console_refuse(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    diagnostics_error(console->diagnostics, (Span){0}, "%s", text);
    return OUTCOME_REFUSED;
}

bool console_has_colour(int descriptor)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(descriptor) && !(no_colour && *no_colour) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void console_report(Console *console)
{
    g_autoptr(GString) text = g_string_new(NULL);
    diagnostics_render(console->diagnostics, text, console_has_colour(STDERR_FILENO));
    diagnostics_clear(console->diagnostics);
    erase_progress(console);
    write_error(text->str);
}

static void on_print(void *context, const char *line)
{
    Console *console = context;
    if (console->data_on_stdout) {
        console_say(console, "%s", line);
    } else {
        g_string_append(sink_buffer(console->out), line);
        console_write(console, "\n");
    }
}

static bool on_poll(void *context)
{
    return !pending_signal && sink_spill(((Console *)context)->out);
}

static void append_duration(GString *out, double seconds)
{
    if (seconds < 100) {
        g_string_append_printf(out, "%.0f s", seconds + 0.5);
    } else if (seconds < 6000) {
        g_string_append_printf(out, "%.0f min", seconds / 60);
    } else {
        g_string_append_printf(out, "%.3g h", seconds / 3600);
    }
}

static void draw_progress(double share, double elapsed)
{
    g_autoptr(GString) line = g_string_new("\r[");
    for (int i = 0; i < BAR_CELLS; i++) {
        g_string_append_c(line, i + 1 <= share * BAR_CELLS ? '#' : '-');
    }
    g_string_append_printf(line, "] %d%%", (int)(100 * share));
    if (share > 0) {
        append_duration(g_string_append(line, ", "), elapsed * (1 - share) / share);
        g_string_append(line, " left");
    }
    write_error(g_string_append(line, "\033[K")->str);
}

static void on_progress(void *context, double share)
{
    Console *console = context;
    int64_t now = g_get_monotonic_time();
    if (!console->working_since) {
        console->working_since = now;
    }
    if (now - console->working_since < QUIET_MICROSECONDS ||
        now - console->drawn_at < REDRAW_MICROSECONDS) {
        return;
    }
    // Rows on the same screen would run into the line.
    if (!console->data_on_stdout || !isatty(STDOUT_FILENO) || console->rows_at_end) {
        console->drawn_at = now;
        draw_progress(share, (double)(now - console->working_since) / G_USEC_PER_SEC);
    }
}

static void on_finished(void *context)
{
    Console *console = context;
    console->working_since = 0;
    erase_progress(console);
}

static void on_event(void *context, const Event *event)
{
    Console *console = context;
    if (!event->accumulated || console->told_of_accumulation || !event->span.source) {
        return;
    }
    console->told_of_accumulation = true;
    g_autofree char *text = g_strdup_printf(
        "%s:%d: note: impacts accumulated at t = %.9g, and the run went on in contact",
        event->span.source->path, span_line(event->span), event->time);
    if (console->data_on_stdout) {
        console->last_word = g_steal_pointer(&text); // or the rows would bury it
    } else {
        console_say(console, "%s", text);
    }
}

// Into a pipe, COLUMNS and LINES give the size.
static Terminal on_terminal(void *context)
{
    (void)context;
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const char *texts[] = {g_getenv("COLUMNS"), g_getenv("LINES")};
    gint64 given[] = {80, 24};
    for (int i = 0; i < 2; i++) {
        g_ascii_string_to_signed(texts[i] ? texts[i] : "", 10, 1, G_MAXINT16, &given[i], NULL);
    }
    return (Terminal){size.ws_col ? size.ws_col : (int)given[0],
                      size.ws_row ? size.ws_row : (int)given[1], console_has_colour(STDOUT_FILENO)};
}

Console *console_new(void (*show)(void *context, Value value, Span span))
{
    catch_signals();
    Console *console = g_new0(Console, 1);
    console->diagnostics = diagnostics_new();
    console->out = sink_open(NULL, console->diagnostics);
    LabHooks hooks = {.session = {.context = console, .print = on_print, .poll = on_poll}};
    hooks.session.show = show;
    hooks.terminal = on_terminal;
    if (isatty(STDERR_FILENO)) {
        hooks.progress = g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? on_progress : NULL;
        hooks.finished = on_finished;
        hooks.event = on_event;
    }
    console->lab = lab_new(console->diagnostics, &hooks);
    return console;
}

int console_finish(Console *console, Outcome outcome)
{
    lab_free(console->lab);
    // With no signal, it was the reader of a pipe who stopped the work.
    if (outcome == OUTCOME_INTERRUPTED && !pending_signal) {
        g_free(diagnostics_take_error(console->diagnostics));
        outcome = OUTCOME_DONE;
    }
    if (!sink_close(console->out, SINK_WHOLE, console->diagnostics) && outcome == OUTCOME_DONE) {
        outcome = OUTCOME_FAILED;
    }
    if (console->last_word) {
        console_say(console, "%s", console->last_word);
    }
    console_report(console);
    diagnostics_free(console->diagnostics);
    g_free(console->last_word);
    g_free(console);
    return pending_signal && outcome != OUTCOME_DONE ? 128 + pending_signal : (int)outcome;
}
