#include "cli/repl.h"

#include "base/limits.h"
#include "base/number.h"
#include "syntax/parse.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    ITEMS_SHOWN = 20, // a longer vector is shown by its two ends
    ITEMS_AT_AN_END = 6,
    LINE_WIDTH = 80,
    LONG_ENTRY_BYTES = 4096,
};

// A matrix, or any vector of vectors, gets a line for each row once it outgrows one line.
static void append_readably(GString *out, Value value, const char *row_separator)
{
    if (value.kind != VALUE_VECTOR) {
        value_append(out, value, true);
        return;
    }
    int count = vector_length(value);
    g_string_append_c(out, '[');
    for (int i = 0; i < count; i++) {
        Value item = vector_items(value)[i];
        g_string_append(out, i == 0 ? "" : item.kind >= VALUE_VECTOR ? row_separator : ", ");
        if (count > ITEMS_SHOWN && i == ITEMS_AT_AN_END) {
            g_string_append_printf(out, "... %d more ...", count - 2 * ITEMS_AT_AN_END);
            i = count - ITEMS_AT_AN_END - 1;
        } else {
            append_readably(out, item, ", ");
        }
    }
    g_string_append_c(out, ']');
}

void repl_show(void *console, Value value, Span span)
{
    Repl *repl = ((Console *)console)->repl;
    g_autoptr(GString) text = g_string_new(NULL);
    append_readably(text, value, ", ");
    if (text->len > LINE_WIDTH) {
        append_readably(g_string_truncate(text, 0), value, ",\n ");
    }
    console_write(console, g_string_append_c(text, '\n')->str);
    g_hash_table_add(repl->shown, GUINT_TO_POINTER(span.start));
}

Outcome repl_enter(Repl *repl, const char *path, const char *text)
{
    g_autofree char *name = path ? g_strdup(path) : g_strdup_printf("<entry %d>", ++repl->entries);
    if (!path) {
        char *entry = g_strdup(text);
        g_free(repl->last_entry);
        text = repl->last_entry = entry;
    }
    g_hash_table_remove_all(repl->shown);
    int64_t start = g_get_monotonic_time();
    Outcome outcome = session_enter(repl->session, name, text, strlen(text));
    double milliseconds = (double)(g_get_monotonic_time() - start) / 1000;

    int finished = session_entered(repl->session);
    if (finished != NONE) {
        transcript_add(repl->transcript, name, text, finished, repl->shown);
    }
    repl->ran_statement |= finished > 0;
    if (repl->timing) {
        g_autoptr(GString) line = g_string_new("took ");
        number_append(line, milliseconds < 1000 ? milliseconds : milliseconds / 1000, ".3f");
        console_write(repl->console,
                      g_string_append(line, milliseconds < 1000 ? " ms\n" : " s\n")->str);
    }
    return outcome;
}

Value repl_compute(Repl *repl, const char *text)
{
    const Formula *formula = session_parse(repl->session, "<command>", text);
    return formula ? session_compute(repl->session, repl->module, formula, NOTHING) : FAILURE;
}

bool repl_is_unfinished(const char *text, int *depth)
{
    Arena *arena = arena_new();
    Diagnostics *diagnostics = diagnostics_new();
    const Source *source = source_from_bytes(arena, "", text, strlen(text), diagnostics);
    bool unfinished = source && parse_is_unfinished(source, depth);
    diagnostics_free(diagnostics);
    arena_free(arena);
    return unfinished;
}

// The command that a newcomer means by a bare `help` or `exit`, or NULL.
static const char *meant_command(Repl *repl, const char *word)
{
    static const char *const leaving[] = {"exit", "exit()", "quit", "quit()", NULL};
    if (module_find(repl->session, repl->module, word).kind != VALUE_NOTHING) {
        return NULL;
    }
    if (g_strv_contains(leaving, word)) {
        return ":quit";
    }
    return g_str_equal(word, "help") || g_str_equal(word, "?") ? ":help" : NULL;
}

static Outcome respond(Repl *repl, const char *entry)
{
    g_autofree char *bare = g_strstrip(g_strdup(entry));
    const char *command = *bare == ':' ? bare : meant_command(repl, bare);
    int mark = pool_mark(repl->session);
    Outcome outcome = OUTCOME_DONE;
    if (command) {
        repl->ran_statement = true;
        outcome = repl_command(repl, command);
    } else if (*bare) {
        outcome = repl_enter(repl, NULL, entry);
    }
    pool_drain(repl->session, mark);
    session_take_outcome(repl->session);
    console_report(repl->console);
    return outcome;
}

static Outcome converse(Repl *repl)
{
    editor_open(repl);
    console_write(repl->console,
                  "hyb " HYB_VERSION ". :help shows the way around; Ctrl-D leaves.\n");
    while (!repl->quit) {
        g_autofree char *entry = editor_read();
        if (interrupt_pending() == SIGINT) {
            interrupt_clear();
        }
        if (!entry || interrupt_pending()) {
            break;
        }
        respond(repl, entry);
        repl->quit |= interrupt_pending() && interrupt_pending() != SIGINT;
    }
    return interrupt_pending() ? OUTCOME_INTERRUPTED : OUTCOME_DONE;
}

static bool read_line(GString *text)
{
    size_t before = text->len;
    for (int c = 0; c != '\n' && text->len <= MAX_SOURCE_BYTES && (c = getchar()) != EOF;) {
        // A NUL would hide what follows it; as a byte that is no UTF-8, it is reported.
        g_string_append_c(text, c ? (char)c : '\xff');
    }
    return text->len > before && text->len <= MAX_SOURCE_BYTES;
}

// A long entry is not parsed again for each of its lines, but for those that might finish it.
static bool might_finish(const GString *entry, size_t line_start)
{
    const char *line = entry->str + line_start;
    if (line_start < LONG_ENTRY_BYTES) {
        return true;
    }
    const char *last = entry->str + entry->len - 1;
    while (last > line && g_ascii_isspace(*last)) {
        last--;
    }
    return !g_ascii_isspace(*line) ? *last != ',' : strstr(line, "end") || *last == ']';
}

static bool read_entry(GString *entry)
{
    int depth = 0;
    g_string_truncate(entry, 0);
    for (size_t start = 0; read_line(entry); start = entry->len) {
        if (might_finish(entry, start) && !repl_is_unfinished(entry->str, &depth)) {
            break;
        }
    }
    return entry->len > 0;
}

static Outcome drain_pipe(Repl *repl)
{
    Outcome first = OUTCOME_DONE;
    g_autoptr(GString) entry = g_string_new(NULL);
    while (!repl->quit && read_entry(entry) && !interrupt_pending()) {
        Outcome outcome = respond(repl, entry->str);
        first = first == OUTCOME_DONE ? outcome : first;
        repl->quit |= outcome == OUTCOME_INTERRUPTED || entry->len > MAX_SOURCE_BYTES ||
                      !sink_flush(repl->console->out);
    }
    if (first == OUTCOME_DONE && !repl->ran_statement && !transcript_is_empty(repl->transcript)) {
        diagnostics_warning(repl->console->diagnostics, (Span){0}, "there was nothing to run");
        diagnostics_hint(repl->console->diagnostics,
                         "`hyb run -` simulates the model that it reads");
    }
    return interrupt_pending() ? OUTCOME_INTERRUPTED : first;
}

Outcome repl_run(Console *console)
{
    Repl repl = {
        .console = console,
        .session = console->lab->session,
        .module = session_prompt(console->lab->session),
        .transcript = transcript_new(),
        .shown = g_hash_table_new(NULL, NULL),
        .saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .interactive = isatty(STDIN_FILENO),
    };
    console->repl = &repl;
    Outcome outcome = repl.interactive ? converse(&repl) : drain_pipe(&repl);
    console->repl = NULL;
    transcript_free(repl.transcript);
    g_hash_table_unref(repl.shown);
    g_hash_table_unref(repl.saved);
    g_free(repl.loaded);
    g_free(repl.last_entry);
    return outcome;
}
