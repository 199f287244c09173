// The hyb command: finds the subcommand, and does what all of them share.
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/pictures.h"
#include "cli/repl.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *files; // "FILE", or "FILE..." if it takes several
    const char *help;
    const char *options; // see `options_parse`
    CommandFunction *function;
} Command;

static const Command COMMANDS[] = {
    {"run", "FILE", "run a script, or simulate a model and write its trace as CSV",
     "settings model set vars output events stats time-limit", command_run},
    {"check", "FILE...", "report every error and warning, without running",
     "settings model set time-limit", command_check},
    {"show", "FILE", "list a model's states, sorted equations and guards", "settings model set",
     command_show},
    {"solve", "FILE", "find the values of a model without time, or an equilibrium",
     "settings model set vars output time-limit", command_solve},
    {"sweep", "FILE", "simulate a model many times, and write one row of CSV for each run",
     "settings model set vary runs report jobs shard output time-limit", command_sweep},
    {"plot", "FILE", "plot a run in the terminal, or as SVG, PNG, PDF or a page",
     "settings model set vary " FIGURE_OPTIONS " size output time-limit", command_plot},
    {"animate", "FILE", "write what a model draws as a GIF or a page",
     "settings model set " FIGURE_OPTIONS " size fps speed grid output time-limit",
     command_animate},
    {"view", "FILE", "show a model in the browser, with a slider for each parameter",
     "settings model set " FIGURE_OPTIONS " fps speed grid port no-browser time-limit",
     command_view},
};

static const Command *const DEFAULT_COMMAND = &COMMANDS[0];

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (g_str_equal(COMMANDS[i].name, name)) {
            return &COMMANDS[i];
        }
    }
    return NULL;
}

static Outcome help_with(Console *console, const Command *command)
{
    GString *out = sink_buffer(console->out);
    g_string_append_printf(out, "usage: hyb %s %s [OPTION...]\n\n%c%s.\n\n", command->name,
                           command->files, g_ascii_toupper(*command->help), command->help + 1);
    options_append_help(out, command->options);
    return OUTCOME_DONE;
}

static Outcome help(Console *console)
{
    GString *out = sink_buffer(console->out);
    g_string_append_printf(out,
                           "hyb simulates hybrid systems: equations of motion, and events.\n\n"
                           "  %-22s%s\n",
                           "hyb", "start the prompt");
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_autofree char *form = g_strjoin(" ", "hyb", COMMANDS[i].name, COMMANDS[i].files, NULL);
        g_string_append_printf(out, "  %-22s%s\n", form, COMMANDS[i].help);
    }
    g_string_append_printf(out, "  %-22s%s\n", "hyb --version", "show the version");
    g_string_append(out,
                    "\n`hyb FILE` is `hyb run FILE`, and a FILE of `-` is standard input.\n"
                    "A FILE that ends in .acm is read as Acumen 2016. The options of `run`:\n\n");
    options_append_help(out, DEFAULT_COMMAND->options);
    g_string_append(out, "\n`hyb COMMAND --help` lists those of another command.\n"
                         "Exit status: 0 done, 1 the run or an assert failed, "
                         "2 a wrong model, file or option, 130 interrupted.\n");
    return OUTCOME_DONE;
}

static bool check_files(Console *console, const Command *command, const char *const *files)
{
    if (!files[0]) {
        console_refuse(console, "`hyb %s` needs a file", command->name);
        diagnostics_hint(console->diagnostics, "usage: hyb %s %s [OPTION...]", command->name,
                         command->files);
        return false;
    }
    if (files[1] && !g_str_has_suffix(command->files, "...")) {
        console_refuse(console, "`hyb %s` takes one file, but `%s` is a second", command->name,
                       files[1]);
        if (strchr(files[1], '=')) {
            diagnostics_hint(console->diagnostics, "a parameter is given as --set %s", files[1]);
        }
        return false;
    }
    return true;
}

// Wrong settings are refused before any file is read.
static bool take_settings(Console *console, const Options *options)
{
    Settings trial = settings_default();
    bool sound = true;
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *text = console->lab->overrides[i] = option_text(options, SETTINGS[i].name);
        sound &= !text ||
                 settings_parse(&trial, SETTINGS[i].name, text, (Span){0}, console->diagnostics);
    }
    return sound;
}

static Outcome perform(Console *console, const Command *command, const Options *options)
{
    double seconds = 0;
    if (option_text(options, "help")) {
        return help_with(console, command);
    }
    if (!check_files(console, command, options_files(options)) ||
        !take_settings(console, options) ||
        !option_number(console, options, "time-limit", 0.001, 1e9, false, &seconds)) {
        return OUTCOME_REFUSED;
    }
    Clock outer = lab_start_clock(console->lab, seconds);
    return lab_stop_clock(console->lab, outer, command->function(console, options), (Span){0});
}

static bool is_misspelt_command(Console *console, const char *word)
{
    if (*word == '-' || strpbrk(word, "./") || g_file_test(word, G_FILE_TEST_EXISTS)) {
        return false;
    }
    console_refuse(console, "there is no command or file `%s`", word);
    Suggestion suggestion = suggest_start(word);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        suggest_consider(&suggestion, COMMANDS[i].name);
    }
    if (!suggest_hint(&suggestion, console->diagnostics)) {
        diagnostics_hint(console->diagnostics, "`hyb --help` lists the commands");
    }
    return true;
}

static Outcome dispatch(Console *console, int argc, char **argv)
{
    const char *word = argv[1];
    if (g_str_equal(word, "--version")) {
        console_write(console, "hyb " HYB_VERSION "\n");
        return OUTCOME_DONE;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help")) {
        const Command *topic = argc > 2 ? find_command(argv[2]) : NULL;
        return topic ? help_with(console, topic) : help(console);
    }
    const Command *command = find_command(word);
    if (command) {
        argc--;
        argv++;
    } else if (is_misspelt_command(console, word)) {
        return OUTCOME_REFUSED;
    } else {
        command = DEFAULT_COMMAND;
        argv[0] = (char *)command->name;
    }
    Options *options = options_parse(console, command->options, argc, argv);
    if (!options) {
        return OUTCOME_REFUSED;
    }
    Outcome outcome = perform(console, command, options);
    options_free(options);
    return outcome;
}

int main(int argc, char **argv)
{
    Console *console = console_new(repl_show);
    return console_finish(console, argc > 1 ? dispatch(console, argc, argv) : repl_run(console));
}
