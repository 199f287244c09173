// `hyb sweep`: many runs, one row of CSV each.
#include "lab/sweep.h"

#include "base/limits.h"
#include "cli/command.h"
#include "lab/table.h"
#include "output/csv.h"

#include <inttypes.h>

typedef struct {
    guint64 index; // from 1
    guint64 count;
} Shard;

static bool read_shard(Console *console, const char *text, Shard *shard)
{
    *shard = (Shard){1, 1};
    if (!text) {
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    if (g_strv_length(parts) == 2 &&
        g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SWEEP_RUNS, &shard->count, NULL) &&
        g_ascii_string_to_unsigned(parts[0], 10, 1, shard->count, &shard->index, NULL)) {
        return true;
    }
    console_refuse(console, "--shard takes I/N with I from 1 to N, as in 1/4; not `%s`", text);
    return false;
}

static bool read_sweep(Console *console, const Options *options, const Subject *subject,
                       Sweep *sweep)
{
    double seeds = 0;
    double first_seed = 0;
    double jobs = 0;
    if (!option_number(console, options, "runs", 1, MAX_SWEEP_RUNS, true, &seeds) ||
        !option_number(console, options, "seed", 0, 0x1p53, true, &first_seed) ||
        !option_number(console, options, "jobs", 1, MAX_JOBS, true, &jobs)) {
        return false;
    }
    sweep->seeds = (int64_t)seeds;
    sweep->first_seed = (uint64_t)first_seed;
    sweep->jobs = (int)jobs;
    for (const char *const *text = option_list(options, "vary"); *text; text++) {
        Argument argument;
        Range range = {0};
        if (!subject_argument(console->lab, subject, "--vary", *text, &argument, &range) ||
            !sweep_add_axis(sweep, &argument, range)) {
            return false;
        }
    }
    for (const char *const *text = option_list(options, "report"); *text; text++) {
        if (!sweep_add_formula(sweep, "--report", *text)) {
            return false;
        }
    }
    return sweep_plan(sweep);
}

static void format_row(void *context, const SweepRow *row, GString *text)
{
    (void)context;
    for (int i = 0; i < row->count; i++) {
        cell_append(text, row->cells[i]);
        g_string_append_c(text, ',');
    }
    if (row->failure) {
        csv_append_text(text, row->failure);
        g_string_append_c(text, '\n');
    } else {
        g_string_append_len(text, "ok\n", 3);
    }
}

static bool write_rows(void *sink, const GString *text)
{
    return sink_write(sink, text->str, text->len) && sink_flush(sink);
}

// Shards are neighbouring runs, and only the first has the header, so `cat` joins them.
static Outcome write_shard(Console *console, const Options *options, Sweep *sweep, Shard shard)
{
    Sink *sink = command_open_output(console, options, "output");
    if (!sink) {
        return OUTCOME_REFUSED;
    }
    if (shard.index == 1) {
        g_autoptr(GPtrArray) names = sweep_column_names(sweep);
        header_append(sink_buffer(sink), names);
    }
    int64_t first = (int64_t)((guint64)sweep->size * (shard.index - 1) / shard.count);
    int64_t end = (int64_t)((guint64)sweep->size * shard.index / shard.count);
    int64_t failures = 0;

    sweep->time_limit = console->lab->time_limit; // for each run, not for all
    Clock outer = lab_start_clock(console->lab, 0);
    bool whole =
        sweep_run(sweep, first, end, &(SweepOutput){sink, format_row, write_rows}, &failures);
    Outcome outcome =
        lab_stop_clock(console->lab, outer, whole ? OUTCOME_DONE : OUTCOME_INTERRUPTED, (Span){0});

    // A table with marked failures is a whole result, and takes its place.
    outcome = command_close_output(console, sink, outcome);
    if (outcome == OUTCOME_DONE && failures > 0) {
        diagnostics_error(console->diagnostics, (Span){0},
                          "%" PRId64 " of %" PRId64 " runs failed; the column `status` says why",
                          failures, end - first);
        return OUTCOME_FAILED;
    }
    return outcome;
}

Outcome command_sweep(Console *console, const Options *options)
{
    Shard shard;
    if (!read_shard(console, option_text(options, "shard"), &shard)) {
        return OUTCOME_REFUSED;
    }
    if (!option_text(options, "vary") && !option_text(options, "runs")) {
        console_refuse(console, "`hyb sweep` has nothing to vary");
        diagnostics_hint(console->diagnostics, "add --vary e=0.5:0.1:0.9, or --runs 100 for seeds");
        return OUTCOME_REFUSED;
    }
    Request request = command_request(options);
    request.lazy = true;
    Subject subject;
    Outcome outcome = subject_open(console->lab, &request, &subject);
    if (outcome != OUTCOME_DONE) {
        return outcome;
    }
    g_autoptr(Sweep) sweep = sweep_new(console->lab, subject.module, subject.model, (Span){0});
    return read_sweep(console, options, &subject, sweep)
               ? write_shard(console, options, sweep, shard)
               : lab_take_failure(console->lab);
}
