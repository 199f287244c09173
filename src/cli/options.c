#include "cli/options.h"

#include "base/suggest.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    char letter;             // or 0
    const char *placeholder; // NULL for a switch
    const char *help;
} OptionInfo;

static const OptionInfo OPTIONS[] = {
    {"model", 0, "NAME", "take this model, and skip the file's statements"},
    {"set", 0, "NAME=EXPR", "a parameter of the model; may be repeated"},
    {"vars", 0, "A,B,...", "only these variables; an object, a vector or a * selects all under it"},
    {"output", 'o', "FILE", "write there; a failed run never replaces the file"},
    {"events", 0, "FILE", "write the event log there"},
    {"stats", 0, NULL, "count steps, evaluations and events, on standard error"},
    {"time-limit", 0, "SECONDS", "stop a run or a script that takes longer"},
    {"vary", 0, "NAME=EXPR", "the values of a parameter or setting; several make a grid"},
    {"runs", 0, "N", "repeat each point of the grid with the seeds 0 to N-1"},
    {"report", 0, "EXPR", "a column, such as last(h) or max(h); may be repeated"},
    {"jobs", 'j', "N", "how many threads (one for each processor)"},
    {"shard", 0, "I/N", "only part I of N, from 1; the parts joined are the whole"},
    {"x", 0, "NAME", "plot against this variable and not time: a phase plane"},
    {"overlay", 0, NULL, "draw all variables in one panel"},
    {"log", 0, "x|y|xy", "the axes that are logarithmic"},
    {"equal", 0, NULL, "make a unit as long on x as on y"},
    {"title", 0, "TEXT", "the title"},
    {"xlabel", 0, "TEXT", "the label of the x axis"},
    {"ylabel", 0, "TEXT", "the label of the y axis"},
    {"xlim", 0, "LOW,HIGH", "the ends of the x axis"},
    {"ylim", 0, "LOW,HIGH", "the ends of the y axis"},
    {"bands", 0, "NAME|none", "the text or boolean that is shown as bands (the model's mode)"},
    {"marks", 0, "LABEL|none", "the kind or label of the events that are marked (all)"},
    {"size", 0, "WxH", "of the picture, in pixels"},
    {"fps", 0, "N", "frames in a second (25 in a GIF, 50 in a page)"},
    {"speed", 0, "S", "the model's time in a second (1, if that takes 1 to 30 seconds)"},
    {"grid", 0, NULL, "give the scene a grid with axes"},
    {"port", 0, "N", "listen there (any free one)"},
    {"no-browser", 0, NULL, "only print the page's address"},
    {"help", 'h', NULL, "show this help"},
};

enum { OPTION_COUNT = SETTING_COUNT + G_N_ELEMENTS(OPTIONS), FIRST_CODE = 256, FILE_CODE = 1 };

struct Options {
    GPtrArray *values[OPTION_COUNT]; // each ends in NULL
    GPtrArray *files;
};

// The settings come first.
static OptionInfo option_info(int index)
{
    if (index >= SETTING_COUNT) {
        return OPTIONS[index - SETTING_COUNT];
    }
    return (OptionInfo){SETTINGS[index].name, 0, SETTINGS[index].placeholder, SETTINGS[index].help};
}

static bool is_accepted(const char *accepted, int index)
{
    g_auto(GStrv) names = g_strsplit(accepted, " ", 0);
    const char *name = option_info(index).name;
    return g_str_equal(name, "help") || g_strv_contains((const char **)names, name) ||
           (index < SETTING_COUNT && g_strv_contains((const char **)names, "settings"));
}

static GPtrArray *list_new(void)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(list, NULL);
    return list;
}

static void list_add(GPtrArray *list, const char *value)
{
    g_ptr_array_insert(list, LENGTH(list) - 1, (void *)value);
}

static int index_of_code(int code)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (code == FIRST_CODE + i || (code && code == option_info(i).letter)) {
            return i;
        }
    }
    return NONE;
}

static void refuse_unknown(Console *console, const char *accepted, const char *command,
                           const char *written)
{
    g_autofree char *name = g_strndup(written, strcspn(written, "="));
    console_refuse(console, "`hyb %s` has no option %s", command, name);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    Suggestion suggestion = suggest_start(name);
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (is_accepted(accepted, i)) {
            g_ptr_array_add(known, g_strconcat("--", option_info(i).name, NULL));
            suggest_consider(&suggestion, known->pdata[known->len - 1]);
        }
    }
    if (!suggest_hint(&suggestion, console->diagnostics)) {
        diagnostics_hint(console->diagnostics, "`hyb %s --help` lists its options", command);
    }
}

static void describe_to_getopt(const char *accepted, struct option *longs, GString *letters)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        OptionInfo info = option_info(i);
        if (!is_accepted(accepted, i)) {
            continue;
        }
        *longs++ = (struct option){info.name, info.placeholder != NULL, NULL, FIRST_CODE + i};
        if (info.letter) {
            g_string_append_printf(letters, "%c%s", info.letter, info.placeholder ? ":" : "");
        }
    }
}

Options *options_parse(Console *console, const char *accepted, int argc, char **argv)
{
    Options *options = g_new(Options, 1);
    options->files = list_new();
    for (int i = 0; i < OPTION_COUNT; i++) {
        options->values[i] = list_new();
    }
    struct option longs[OPTION_COUNT + 1] = {0};
    g_autoptr(GString) letters = g_string_new("-:"); // files in their places, and no messages
    describe_to_getopt(accepted, longs, letters);

    for (int at = 1, code; (code = getopt_long(argc, argv, letters->str, longs, NULL)) != -1;
         at = optind) {
        if (code == FILE_CODE) {
            list_add(options->files, optarg);
        } else if (index_of_code(code) != NONE) {
            list_add(options->values[index_of_code(code)], optarg ? optarg : "");
        } else {
            if (code == ':') {
                console_refuse(console, "%s needs a value: %s %s", argv[at], argv[at],
                               option_info(index_of_code(optopt)).placeholder);
            } else {
                refuse_unknown(console, accepted, argv[0], argv[at]);
            }
            options_free(options);
            return NULL;
        }
    }
    for (int i = optind; i < argc; i++) {
        list_add(options->files, argv[i]);
    }
    return options;
}

void options_free(Options *options)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        g_ptr_array_unref(options->values[i]);
    }
    g_ptr_array_unref(options->files);
    g_free(options);
}

const char *const *option_list(const Options *options, const char *name)
{
    int index = 0;
    while (!g_str_equal(option_info(index).name, name)) {
        index++;
        g_assert(index < OPTION_COUNT);
    }
    return (const char *const *)options->values[index]->pdata;
}

const char *option_text(const Options *options, const char *name)
{
    const char *last = NULL;
    for (const char *const *value = option_list(options, name); *value; value++) {
        last = *value;
    }
    return last;
}

char **option_split(const Options *options, const char *name)
{
    if (!option_text(options, name)) {
        return NULL;
    }
    GPtrArray *items = g_ptr_array_new();
    g_autofree char *joined = g_strjoinv(",", (char **)option_list(options, name));
    g_auto(GStrv) parts = g_strsplit(joined, ",", 0);
    for (char **part = parts; *part; part++) {
        if (*g_strstrip(*part)) {
            g_ptr_array_add(items, g_strdup(*part));
        }
    }
    g_ptr_array_add(items, NULL);
    return (char **)g_ptr_array_free(items, false);
}

bool option_number(Console *console, const Options *options, const char *name, double low,
                   double high, bool whole, double *number)
{
    const char *text = option_text(options, name);
    if (!text) {
        return true;
    }
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    if (end != text && !*end && *number >= low && *number <= high &&
        (!whole || *number == floor(*number))) {
        return true;
    }
    console_refuse(console, "--%s must be a %snumber from %.15g to %.15g, not `%s`", name,
                   whole ? "whole " : "", low, high, text);
    return false;
}

const char *const *options_files(const Options *options)
{
    return (const char *const *)options->files->pdata;
}

void options_append_help(GString *out, const char *accepted)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        OptionInfo info = option_info(i);
        if (!is_accepted(accepted, i)) {
            continue;
        }
        g_autoptr(GString) form = g_string_new(NULL);
        if (info.letter) {
            g_string_printf(form, "-%c, ", info.letter);
        }
        g_string_append_printf(form, "--%s %s", info.name,
                               info.placeholder ? info.placeholder : "");
        g_string_append_printf(out, "  %-22s%s\n", form->str, info.help);
    }
}
