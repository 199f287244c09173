#include "cli/command.h"

#include <sys/stat.h>

Request command_request(const Options *options)
{
    return (Request){
        .path = options_files(options)[0],
        .model = option_text(options, "model"),
        .sets = option_list(options, "set"),
    };
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Sink *command_open_output(Console *console, const Options *options, const char *option)
{
    const char *path = option_text(options, option);
    if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
        console->data_on_stdout = true;
        return console->out;
    }
    if (is_same_file(path, options_files(options)[0])) {
        console_refuse(console, "the output would replace the model, %s", path);
        return NULL;
    }
    return sink_open(path, console->diagnostics);
}

Outcome command_close_output(Console *console, Sink *sink, Outcome outcome)
{
    if (sink == console->out) {
        sink_flush(sink);
        return outcome;
    }
    return lab_close_sink(console->lab, sink, outcome);
}
