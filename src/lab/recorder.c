#include "lab/recorder.h"

#include "lab/hazard.h"
#include "output/chebyshev.h"

#include <math.h>

enum {
    NODES = CHEBYSHEV_DEGREE + 1,
    FITS_PER_POLL = 2000,
    REPLAYS_BEFORE_ALL = 2, // after these, a small run has all its variables recorded at once
    SMALL_RUN_PIECES = 500000,
};

// All tapes are sampled at the same times of a stretch, so the run is read once for each time.
typedef struct {
    Machine *machine;
    Tape *tapes;
    int count;
    int current;
    int known;
    double times[NODES];
    double *values; // [NODES][count]
    GArray *breaks; // double: scratch
} Recorder;

static double read_tape(const Recorder *recorder, int index)
{
    const Tape *tape = &recorder->tapes[index];
    return tape->instance ? machine_read(recorder->machine, tape->instance, tape->track.variable)
                          : NAN;
}

static double sample(void *context, double time)
{
    Recorder *recorder = context;
    int row = 0;
    while (row < recorder->known && recorder->times[row] != time) {
        row++;
    }
    double *values = recorder->values + (size_t)row * (size_t)recorder->count;
    if (row < recorder->known) {
        return values[recorder->current];
    }
    run_look_at(recorder->machine->run, time);
    if (row == NODES || recorder->count == 1) {
        return read_tape(recorder, recorder->current);
    }
    recorder->times[recorder->known++] = time;
    for (int i = recorder->current; i < recorder->count; i++) {
        values[i] = read_tape(recorder, i);
    }
    return values[recorder->current];
}

static double read_present(void *context, double time)
{
    (void)time;
    const Recorder *recorder = context;
    return read_tape(recorder, recorder->current);
}

static void record_stretch(Recorder *recorder, double start, double end, CurveFunction *function)
{
    recorder->known = 0;
    for (recorder->current = 0; recorder->current < recorder->count; recorder->current++) {
        const Tape *tape = &recorder->tapes[recorder->current];
        if (!tape->instance) {
            continue;
        }
        double from = start;
        const GArray *hazards =
            start < end ? hazards_of(recorder->machine, tape->track.variable) : NULL;
        if (hazards) {
            hazards_locate(recorder->machine, hazards, tape->instance, start, end,
                           tape->curve->scale, recorder->breaks);
            for (int i = 0; i < LENGTH(recorder->breaks); i++) {
                double to = ITEMS(recorder->breaks, double)[i];
                if (to > from && to < end) {
                    curve_extend(tape->curve, from, to, function, recorder);
                    from = to;
                }
            }
        }
        curve_extend(tape->curve, from, end, function, recorder);
    }
}

// A guess at the size of the terms in a definition: the root's largest value, and at least 1.
static double scale_of(Machine *machine)
{
    const Readable *root = machine_readable(machine, ROOT_CLASS);
    g_autofree double *values = g_new(double, root->count);
    machine_read_all(machine, ROOT_CLASS, run_root(machine->run), values);
    double scale = 1;
    for (int i = 0; i < root->count; i++) {
        scale = isfinite(values[i]) ? fmax(scale, fabs(values[i])) : scale;
    }
    return scale;
}

typedef struct {
    double times[2];
    double values[2];
} Chord;

static double read_chord(void *context, double time)
{
    const Chord *chord = context;
    double share = (time - chord->times[0]) / (chord->times[1] - chord->times[0]);
    double rise = chord->values[1] - chord->values[0];
    return chord->values[0] + (isfinite(rise) ? share * rise : 0);
}

// A stepwise model has values only where its steps end, so its numbers are joined by straight
// lines.
static RunStatus record_step(Recorder *recorder)
{
    Run *run = recorder->machine->run;
    double start = run_time(run);
    for (int i = 0; i < recorder->count; i++) {
        recorder->values[i] = read_tape(recorder, i);
    }
    RunStatus status = run_until(run, run_horizon(run));
    for (int i = 0; i < recorder->count && (status == RUN_GOING || status == RUN_ENDED); i++) {
        const Tape *tape = &recorder->tapes[i];
        ScalarType type = machine_variable(recorder->machine, tape->track.variable)->type;
        bool joined = type == TYPE_NUMBER || type == TYPE_MIXED;
        Chord chord = {{start, run_time(run)},
                       {recorder->values[i], joined ? read_tape(recorder, i) : NAN}};
        curve_extend(tape->curve, start, run_time(run), read_chord, &chord);
    }
    return status;
}

static RunStatus record_smooth(Recorder *recorder, double end)
{
    Run *run = recorder->machine->run;
    double now = run_time(run);
    double horizon = fmin(run_horizon(run), end);
    if (horizon > now) {
        record_stretch(recorder, now, horizon, sample);
    }
    return run_until(run, fmax(horizon, nextafter(now, INFINITY)));
}

RunStatus tapes_record(Simulation *simulation, Tape *tapes, int count, double end,
                       const Observer *observer)
{
    Run *run = simulation->machine->run;
    g_autofree double *values = g_new(double, (size_t)count *NODES);
    g_autoptr(GArray) breaks = g_array_new(false, false, sizeof(double));
    Recorder recorder = {simulation->machine, tapes, count, .values = values, .breaks = breaks};
    for (int i = 0; i < count; i++) {
        if (tapes[i].track.life == 0) {
            tapes[i].instance = run_root(run);
        }
    }
    simulation->stretches = 0;
    int fits = 0;
    RunStatus status = run_until(run, simulation->settings.start);
    double scale = status == RUN_GOING ? scale_of(simulation->machine) : 0;
    for (int i = 0; i < count; i++) {
        tapes[i].curve->scale = scale;
    }
    while (status == RUN_GOING && run_time(run) < end) {
        status = simulation->machine->flat->stepwise ? record_step(&recorder)
                                                     : record_smooth(&recorder, end);
        simulation->stretches++;
        if ((fits += count) > FITS_PER_POLL && status == RUN_GOING) {
            fits = 0;
            status = observer->poll(observer->context) ? status : RUN_INTERRUPTED;
        }
    }
    if (status == RUN_GOING || status == RUN_ENDED) {
        record_stretch(&recorder, run_time(run), run_time(run), read_present);
    }
    return status;
}

static guint track_hash(const void *key)
{
    const Track *track = key;
    return (guint)track->life * 2654435761U + (guint)track->variable;
}

static gboolean track_equal(const void *a, const void *b)
{
    const Track *first = a;
    const Track *second = b;
    return first->life == second->life && first->variable == second->variable;
}

Tape tape_new(Simulation *simulation, Track track)
{
    if (!simulation->curves) {
        simulation->curves =
            g_hash_table_new_full(track_hash, track_equal, g_free, (GDestroyNotify)curve_unref);
    }
    Tape tape = {.track = track, .curve = curve_new()};
    g_hash_table_insert(simulation->curves, g_memdup2(&track, sizeof track), tape.curve);
    return tape;
}

Curve *simulation_curve(const Simulation *simulation, Track track)
{
    return simulation->curves ? g_hash_table_lookup(simulation->curves, &track) : NULL;
}

// A replay. Its tapes are sorted by life, and members are born in that order.
typedef struct {
    Watch watch; // first, so that the watch's own functions can take this as their context
    GArray *tapes;
    int lives;
    int unborn;          // the first tape whose life has not begun
    GHashTable *tape_of; // an instance's first
    OccurrenceVisitor *visit;
    void *context;
} Replay;

static void on_born(void *context, Instance *member)
{
    Replay *replay = context;
    int life = ++replay->lives;
    Tape *tapes = ITEMS(replay->tapes, Tape);
    for (; replay->unborn < LENGTH(replay->tapes) && tapes[replay->unborn].track.life <= life;
         replay->unborn++) {
        Tape *tape = &tapes[replay->unborn];
        if (tape->track.life == life) {
            tape->instance = member;
            if (!g_hash_table_contains(replay->tape_of, member)) {
                g_hash_table_insert(replay->tape_of, member, tape);
            }
        }
    }
}

static void on_died(void *context, Instance *member)
{
    Replay *replay = context;
    const Tape *end = ITEMS(replay->tapes, Tape) + LENGTH(replay->tapes);
    Tape *tape = g_hash_table_lookup(replay->tape_of, member);
    for (; tape && tape < end && tape->instance == member; tape++) {
        tape->instance = NULL;
    }
    g_hash_table_remove(replay->tape_of, member);
}

static void on_event(void *context, const Event *event)
{
    const Replay *replay = context;
    replay->visit(replay->context, &(Occurrence){event->time, event->label, event->kind});
}

// What goes wrong has been reported by the first run.
static bool play_again(Simulation *simulation, Replay *replay)
{
    Run *run = simulation->machine->run;
    replay->tape_of = g_hash_table_new(NULL, NULL);
    replay->watch = (Watch){simulation->lab, run, &simulation->settings};
    Observer observer = {.context = replay, .poll = watch_observer(&replay->watch).poll};
    if (replay->tapes) {
        observer.born = on_born;
        observer.died = on_died;
    } else {
        observer.event = on_event;
    }
    Diagnostics *repeats = diagnostics_new();
    RunStatus status = simulation_prepare(simulation, &observer, repeats);
    if (status == RUN_GOING) {
        status = replay->tapes ? tapes_record(simulation, ITEMS(replay->tapes, Tape),
                                              LENGTH(replay->tapes), simulation->end, &observer)
                               : run_until(run, simulation->end);
    }
    diagnostics_free(repeats);
    g_hash_table_unref(replay->tape_of);
    lab_finished(simulation->lab);
    if (status == RUN_INTERRUPTED) {
        session_fail(simulation->lab->session, OUTCOME_INTERRUPTED);
    }
    return status != RUN_INTERRUPTED;
}

static void add_tape(Simulation *simulation, GArray *tapes, Track track)
{
    if (!simulation_curve(simulation, track)) {
        Tape tape = tape_new(simulation, track);
        g_array_append_val(tapes, tape);
    }
}

static void add_all_if_small(Simulation *simulation, GArray *tapes)
{
    const Readable *classes = simulation->machine->classes;
    int64_t count = 0;
    for (int life = 0; life < LENGTH(simulation->lives); life++) {
        count += classes[simulation_life(simulation, life)->class].count;
    }
    if (count * simulation->stretches > SMALL_RUN_PIECES) {
        return;
    }
    for (int life = 0; life < LENGTH(simulation->lives); life++) {
        const Readable *readable = &classes[simulation_life(simulation, life)->class];
        for (int i = 0; i < readable->count; i++) {
            add_tape(simulation, tapes, (Track){life, readable->variables[i]});
        }
    }
}

static int compare_lives(const void *a, const void *b)
{
    return ((const Tape *)a)->track.life - ((const Tape *)b)->track.life;
}

bool simulation_record(Simulation *simulation, const Track *tracks, int count)
{
    g_autoptr(GArray) tapes = g_array_new(false, false, sizeof(Tape));
    for (int i = 0; i < count; i++) {
        add_tape(simulation, tapes, tracks[i]);
    }
    if (LENGTH(tapes) == 0) {
        return true;
    }
    for (int i = 0; simulation->asked && i < LENGTH(tapes); i++) {
        if (ITEMS(tapes, Tape)[i].track.life == 0) {
            g_array_append_val(simulation->asked, ITEMS(tapes, Tape)[i].track.variable);
        }
    }
    if (simulation->replays++ >= REPLAYS_BEFORE_ALL) {
        add_all_if_small(simulation, tapes);
    }
    g_array_sort(tapes, compare_lives);
    bool played = play_again(simulation, &(Replay){.tapes = tapes});
    for (int i = 0; !played && i < LENGTH(tapes); i++) {
        g_hash_table_remove(simulation->curves, &ITEMS(tapes, Tape)[i].track);
    }
    return played;
}

bool simulation_each_event(Simulation *simulation, OccurrenceVisitor *visit, void *context)
{
    simulation->history_read = true;
    if (!simulation->events) {
        return play_again(simulation, &(Replay){.visit = visit, .context = context});
    }
    for (int i = 0; i < LENGTH(simulation->events); i++) {
        visit(context, &ITEMS(simulation->events, Occurrence)[i]);
    }
    return true;
}
