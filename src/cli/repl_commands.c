// The commands of the prompt.
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/repl.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

enum { SUMMARY_WIDTH = 60 };

// Runs a file in the session. It is an entry like any other if it has no `name` to go by.
static Outcome enter_file(Repl *repl, const char *path, const char *name)
{
    Arena *arena = arena_new();
    const Source *source = source_load(arena, path, (Span){0}, repl->console->diagnostics);
    if (source && !name && repl->interactive) {
        editor_remember(source->text);
    }
    Outcome outcome = source ? repl_enter(repl, name, source->text) : OUTCOME_REFUSED;
    arena_free(arena);
    return outcome;
}

// A path as it was typed: perhaps in quotes, perhaps under `~/`.
static char *path_of(const char *typed)
{
    bool quoted = typed[0] == '"' && typed[1] && g_str_has_suffix(typed, "\"");
    g_autofree char *path = quoted ? g_strndup(typed + 1, strlen(typed) - 2) : g_strdup(typed);
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL)
                                        : g_steal_pointer(&path);
}

static void tell_declared(Repl *repl, const char *path)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    module_names(repl->session, repl->module, NAMES_DECLARED, names);
    for (int i = 0; i < LENGTH(names); i++) {
        Span span = value_declaration(module_find(repl->session, repl->module, names->pdata[i]));
        if (span.source && g_str_equal(span.source->path, path)) {
            g_string_append_printf(line, "%s%s", line->len ? ", " : "loaded ",
                                   (char *)names->pdata[i]);
        }
    }
    console_write(repl->console, line->len ? g_string_append_c(line, '\n')->str : "");
}

static Outcome load(Repl *repl, const char *argument)
{
    g_autofree char *path = path_of(argument);
    if (g_str_has_suffix(path, ".acm")) {
        console_refuse(repl->console, "the prompt does not take in Acumen's declarations");
        diagnostics_hint(repl->console->diagnostics, "run the file with `hyb run %s`", path);
        return OUTCOME_REFUSED;
    }
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_free(repl->loaded);
        repl->loaded = g_strdup(path);
    }
    Outcome outcome = enter_file(repl, path, path);
    if (outcome == OUTCOME_DONE && repl->interactive) {
        tell_declared(repl, path);
    }
    return outcome;
}

static Outcome reload(Repl *repl, G_GNUC_UNUSED const char *argument)
{
    return repl->loaded ? load(repl, repl->loaded)
                        : console_refuse(repl->console, "no file has been loaded with :load");
}

static Outcome run_editor(Repl *repl, const char *path)
{
    const char *editor = g_getenv("VISUAL");
    editor = editor && *editor ? editor : g_getenv("EDITOR");
    editor = editor && *editor ? editor : "vi";
    // As for git, the variable is a shell command; the path is handed to it as an argument.
    g_autofree char *command = g_strconcat(editor, " \"$1\"", NULL);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *argv[] = {"/bin/sh", "-c", command, "sh", whole, NULL};
    int status = 0;
    bool spawned = g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
                                NULL, NULL, &status, NULL);
    if (!spawned || status != 0) {
        console_refuse(repl->console, "the editor `%s` failed, so nothing was run", editor);
        diagnostics_hint(repl->console->diagnostics, "name an editor in the variable EDITOR");
        return OUTCOME_REFUSED;
    }
    return OUTCOME_DONE;
}

static Outcome edit_text(Repl *repl, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = NULL;
    g_autofree char *lines = g_strconcat(text, g_str_has_suffix(text, "\n") ? "" : "\n", NULL);
    int file = g_file_open_tmp("entry-XXXXXX.hyb", &path, &error);
    if (file < 0) {
        return console_refuse(repl->console, "%s", error->message);
    }
    close(file);
    Outcome outcome =
        g_file_set_contents_full(path, lines, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error)
            ? run_editor(repl, path)
            : console_refuse(repl->console, "%s", error->message);
    outcome = outcome == OUTCOME_DONE ? enter_file(repl, path, NULL) : outcome;
    g_unlink(path);
    return outcome;
}

static Outcome edit(Repl *repl, const char *argument)
{
    const char *declaration = transcript_declaration(repl->transcript, argument);
    Span place = declaration ? value_declaration(module_find(repl->session, repl->module, argument))
                             : (Span){0};
    const char *file = *argument ? argument : repl->loaded;
    if (place.source && g_file_test(place.source->path, G_FILE_TEST_IS_REGULAR)) {
        file = place.source->path;
    } else if (declaration || !file) {
        const char *entry = repl->last_entry ? repl->last_entry : "";
        return edit_text(repl, declaration ? declaration : entry);
    }
    g_autofree char *path = path_of(file);
    Outcome outcome = run_editor(repl, path);
    return outcome == OUTCOME_DONE ? load(repl, path) : outcome;
}

static Outcome show(Repl *repl, const char *argument)
{
    Lab *lab = repl->console->lab;
    Subject subject = {.module = repl->module, .model = repl_compute(repl, argument)};
    if (value_failed(subject.model)) {
        return lab_take_failure(lab);
    }
    if (!value_is_model(subject.model)) {
        return console_refuse(repl->console, ":show takes a model, and this is %s",
                              value_describe(repl->session, subject.model));
    }
    Outcome outcome = subject_elaborate(lab, &subject);
    if (outcome == OUTCOME_DONE) {
        outcome = command_lower(repl->console, &subject, sink_buffer(repl->console->out));
        sink_flush(repl->console->out);
    }
    return outcome;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// The start of the first line of what the prompt would print.
static void append_summary(GString *out, Value value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    value_append(text, value, true);
    g_string_truncate(text, strcspn(text->str, "\n"));
    if (g_utf8_strlen(text->str, -1) > SUMMARY_WIDTH) {
        g_string_truncate(text,
                          (gsize)(g_utf8_offset_to_pointer(text->str, SUMMARY_WIDTH) - text->str));
        g_string_append(text, "...");
    }
    g_string_append(out, text->str);
}

static Outcome vars(Repl *repl, G_GNUC_UNUSED const char *argument)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) out = g_string_new(NULL);
    module_names(repl->session, repl->module, NAMES_DECLARED | NAMES_VARIABLES, names);
    g_ptr_array_sort(names, by_name);
    glong widest = 0;
    for (int i = 0; i < LENGTH(names); i++) {
        widest = MAX(widest, g_utf8_strlen(names->pdata[i], -1));
    }
    for (int i = 0; i < LENGTH(names); i++) {
        const char *name = names->pdata[i];
        Value value = module_find(repl->session, repl->module, name);
        g_string_append_printf(out, "%s%*s", name, (int)(widest - g_utf8_strlen(name, -1)) + 2, "");
        if (!value_failed(value)) {
            append_summary(out, value);
        }
        g_string_append_c(out, '\n');
    }
    console_write(repl->console, out->len ? out->str : "nothing is defined yet\n");
    return OUTCOME_DONE;
}

static Outcome measure(Repl *repl, const char *argument)
{
    bool always = repl->timing;
    if (!*argument) {
        repl->timing = !always;
        console_write(repl->console, always ? "timing is off\n" : "timing is on\n");
        return OUTCOME_DONE;
    }
    repl->timing = true;
    Outcome outcome = repl_enter(repl, NULL, argument);
    repl->timing = always;
    return outcome;
}

static Outcome overwrite(Repl *repl, const char *argument)
{
    Console *console = repl->console;
    g_autofree char *path = path_of(argument);
    Sink *sink = sink_open(path, console->diagnostics);
    if (!sink) {
        return OUTCOME_REFUSED;
    }
    transcript_append_script(repl->transcript, sink_buffer(sink));
    if (!sink_close(sink, SINK_WHOLE, console->diagnostics)) {
        return OUTCOME_FAILED;
    }
    g_hash_table_add(repl->saved, g_steal_pointer(&path));
    return OUTCOME_DONE;
}

static Outcome save(Repl *repl, const char *argument)
{
    g_autofree char *path = path_of(argument);
    GStatBuf file;
    if (g_stat(path, &file) == 0 && file.st_size > 0 && !g_hash_table_contains(repl->saved, path)) {
        console_refuse(repl->console, "%s is there already", path);
        diagnostics_hint(repl->console->diagnostics, "`:save! %s` replaces it", argument);
        return OUTCOME_REFUSED;
    }
    return overwrite(repl, argument);
}

static Outcome quit(Repl *repl, G_GNUC_UNUSED const char *argument)
{
    repl->quit = true;
    return OUTCOME_DONE;
}

const ReplCommand REPL_COMMANDS[] = {
    {":load", "FILE", "run a file here, and keep its declarations and variables", load},
    {":reload", "", "load the latest file again", reload},
    {":edit", "[NAME or FILE]", "edit a declaration or a file in $EDITOR, then run it", edit},
    {":show", "MODEL", "list a model's states, sorted equations and guards", show},
    {":vars", "", "list what you have defined", vars},
    {":time", "[STATEMENT]", "time a statement; alone, turn timing of all entries on or off",
     measure},
    {":save", "FILE", "write the declarations and statements so far as a script", save},
    {":save!", "FILE", "the same, and replace the file if it is there", overwrite},
    {":help", "[NAME]", "explain a keyword, a built-in, an option or a model", repl_help},
    {":quit", "", "leave; so does Ctrl-D", quit},
    {NULL, NULL, NULL, NULL},
};

Outcome repl_command(Repl *repl, const char *line)
{
    size_t length = strcspn(line, " \t\n");
    g_autofree char *name = g_strndup(line, length);
    const char *argument = line + length + strspn(line + length, " \t\n");
    Suggestion suggestion = suggest_start(name);

    // Any start of a name will do, and means the first command that has it.
    for (const ReplCommand *command = REPL_COMMANDS; command->name; command++) {
        if (length > 1 && g_str_has_prefix(command->name, name)) {
            bool fits = *command->argument == '[' || !*command->argument == !*argument;
            return fits ? command->function(repl, argument)
                        : console_refuse(repl->console, "usage: %s %s", command->name,
                                         command->argument);
        }
        suggest_consider(&suggestion, command->name);
    }
    console_refuse(repl->console, "there is no command `%s`", name);
    if (!suggest_hint(&suggestion, repl->console->diagnostics)) {
        diagnostics_hint(repl->console->diagnostics, ":help lists the commands");
    }
    return OUTCOME_REFUSED;
}
