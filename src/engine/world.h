// The inside of a run, shared by the files of the engine.
//
// Instances that must move together form an island. Each island has its own step and waits in one
// queue. An instant involves only the islands that it touches, and restarts only those.
#pragma once

#include "engine/crossing.h"
#include "engine/kernel.h"
#include "engine/queue.h"
#include "engine/snapshot.h"
#include "lower/compose.h"

#include <float.h>
#include <math.h>

// Time since the start, with what its double leaves out, so that steps add up without drift.
typedef struct {
    double high;
    double low;
} Moment;

static inline Moment moment_after(Moment moment, double span)
{
    double sum = moment.high + span;
    double part = sum - moment.high;
    double rest = moment.low + ((moment.high - (sum - part)) + (span - part));
    double high = sum + rest;
    return (Moment){high, rest - (high - sum)};
}

static inline double moment_since(Moment later, Moment earlier)
{
    return (later.high - earlier.high) + (later.low - earlier.low);
}

typedef struct Island Island;
typedef struct Roster Roster;
typedef struct Field Field;
typedef struct Presence Presence;

// A place in a list that it can leave without knowing the list.
typedef struct Chain {
    struct Chain *next;
    struct Chain **back; // what points at it; NULL while it is in no list
} Chain;

static inline void chain_enter(Chain **head, Chain *chain)
{
    *chain = (Chain){*head, head};
    if (*head) {
        (*head)->back = &chain->next;
    }
    *head = chain;
}

static inline void chain_leave(Chain *chain)
{
    if (chain->back) {
        *chain->back = chain->next;
        if (chain->next) {
            chain->next->back = chain->back;
        }
        chain->back = NULL;
    }
}

typedef struct {
    Chain chain; // among the users of the target
    Instance *user;
    Instance *target;
} Binding;

// A slot, named so that it can be found again in another island.
typedef struct {
    Instance *instance;
    SlotKind kind;
    int a;
    int b;
    int unused; // keys are compared as bytes
} Address;

// What an instance remembers of a hold, so that any island it joins has it too.
typedef struct {
    HoldKind kind;
    int identity;
    int clause;
    int inside;
    Address guard;
    GArray *slots; // slide: Address
} HoldRecord;

enum { ORDER_SIZE = 4 };

struct Instance {
    int class;
    bool dead;
    bool unplaced; // it waits for an island
    bool gate_open;
    uint64_t serial;
    uint64_t order[ORDER_SIZE]; // in which clauses fire
    Island *island;
    int actor;         // in that island
    const int *slots;  // by variable of its class: in that island's memory
    double *frame;     // by variable of its class: its values while it has no island
    Binding *bindings; // those of its class, then the owner of its loop or table
    Chain *users;      // Binding
    Chain **readers;   // by variable: Tap, of the islands that keep a copy; or NULL
    Chain *watchers;   // Tap, of the islands that follow its motion
    GList living;      // among the instances of its class
    GArray *holds;     // HoldRecord, or NULL
    Roster *rosters;   // its tables
    GSList *loops;     // Loop: its loops over tables

    Roster *roster; // a member's table
    GList member;
    int64_t number;
    Presence *presences;
    Field *field;    // of a loop's instance that lives only while its members are near
    uint64_t mark;   // scratch for one pass
    Instance *group; // scratch for regrouping; the next, while it is spare
    uint64_t cast_mark;
    int cast_index;
};

// A loop class at work on one table.
typedef struct {
    int class;
    Instance *owner;
    Roster *roster;
    Field *field; // or NULL: it has an instance for every member or pair
} Loop;

struct Roster {
    int table;
    Instance *owner;
    GQueue members;
    int64_t births;
    GSList *loops;    // Loop
    GPtrArray *index; // the members by number, made when first asked for
};

// An island's use of an input.
typedef struct {
    Chain chain;
    Island *island;
    int slot;
} Tap;

// What the engine remembers of a guard.
typedef struct {
    double last;  // when it was last located
    int rapid;    // how many times in a row that was hardly later than the time before
    bool watched; // its side was right up to this instant

    // During an instant:
    double slack;    // how far from zero still counts as on it
    double arrival;  // its value on arrival
    double approach; // its slope on arrival
    double first;    // its side, or its level, on arrival
    int flips;
    int pinned; // its side stands while the island's `changes` is this less one
    bool touching;
    bool was_held;
    bool grazed; // it has come to zero and turns back
    bool has_met;
    bool calm;     // its slope is too small to count
    bool woke;     // it has just left a stay at zero
    int wanted;    // the side that it is about to flip to
    int next_flip; // the next guard that is, from 1
    bool accumulated;
    double rest_delay;
} GuardState;

typedef enum { ALARM_STEP, ALARM_INSTANT, ALARM_CLOCKED, ALARM_WANDERED } AlarmKind;

struct Island {
    Alarm alarm;
    Motion motion;
    Moment origin; // of the piece
    double wake;   // from the origin to the alarm
    Crossing crossing;
    Instance **actors;
    int actor_count;
    Tap *taps; // by input
    GuardState *states;
    Watch *watches;
    double *look;     // see LookLayout
    double *values;   // by slot, for those that are computed
    double *previous; // memory before the round, with computed values
    uint64_t synced;  // the run's `view_stamp` for which the tracks in memory are right
    bool solved;      // and `values` too
    uint64_t previous_round;
    int stalls;   // crossings in a row that took no time
    int64_t step; // the number of the fixed step

    // During an instant:
    int involved; // its place in the run's list of them, from 1, or 0
    bool fresh;   // it has just been made
    bool stale;   // memory has changed since the last look
    int dirty;    // likewise among those that wait to be judged
    bool steered; // the rates have changed, and its watchers do not know yet
    bool resumed; // a hold has come into force, and the states are not on it yet
    bool nudged;  // a projection has moved its inputs
    bool passing; // a tick or a meeting is set
    bool weighed; // the look has the multipliers too
    bool moved;   // a continuous state has been set
    int rearming; // its place among the watchers that wait for a new piece
    int expanded; // the order to which its piece is the present series, or 0
    int changes;
    int focus;     // the guard that is flipping to and fro, or NONE
    int turns;     // of that guard
    double *sides; // [2][slots] memory before its last two flips
    Island *next_spare;
};

// A clause that is due.
typedef struct {
    Instance *instance;
    int clause;
} Due;

typedef struct Procedure Procedure;

// What a run keeps for each class.
typedef struct {
    GQueue living;
    Instance *spare;
    Kernel *last_kernel; // of the latest island that one of them led
    Probe *starts;
    GArray *starters; // int: the variables that `starts` gives values to, by their place
    GArray *specials; // int: the random ones, and the identity
    double *start_values;
    Probe *radius;
    Procedure *birth;
    Procedure **clauses;
    int roster_count;
} ClassState;

struct Run {
    const Flat *flat;
    const Flat *first; // the caller's; any other is a successor, and the run's own
    int64_t shapes;    // how often `flat` has been replaced
    struct Batch *batches[CLAUSE_KIND_COUNT];
    Plan *plan;
    Compiler *compiler;
    Arena *arena;
    ClassState *classes;
    int *roster_of;            // by table: its place among those of its class
    struct Formula **formulas; // by variable, for those outside any island
    GHashTable *kernels;       // by shape
    int64_t kernel_nodes;

    Control control;
    Observer observer;
    Diagnostics *diagnostics;
    RunStatus status;
    bool started;
    bool stopping;
    bool ending; // this instant is the last
    bool firing; // a body is reading values
    bool warned;
    double span;
    double target; // of `run_until`, since the start
    double time;   // as the caller sees it
    Moment now;
    Moment view; // the time at which values are read
    uint64_t view_stamp;
    uint64_t epoch; // changes whenever a value may have
    uint64_t round; // of observers, while one is firing that has several; else 0
    uint64_t serials;
    uint64_t founders;       // the serials of the objects that the model starts with are below it
    const Snapshot *resumed; // what it goes on from, until it has started; or NULL
    uint64_t marks;
    uint64_t random;
    int64_t work; // since the last poll
    int64_t instance_count;
    GArray *peaks; // double: the greatest speed at which each kind of guard was met

    Instance *root;
    Queue queue;
    GPtrArray *fields;
    Presence *spare_presences;
    GQueue remains; // of the dead, while something may refer to them

    // Scratch, kept to spare allocations.
    GPtrArray *involved;  // Island
    GPtrArray *dirty;     // Island
    GPtrArray *rearm;     // Island
    GPtrArray *unplaced;  // Instance
    GPtrArray *graveyard; // Instance
    GPtrArray *moving;    // Presence
    GPtrArray *actors;    // Instance
    GHashTable *memos;    // what slots held, by Address, while islands are regrouped
    Cast cast;
    GByteArray *shape;
    GArray *observers; // Due
    GArray *impacts;   // Due, last first
    int sorted_impacts;
    struct {
        struct Effect *items;
        int count;
        int room;
    } effects; // of the bodies that are worked out and not yet done
    struct {
        double *items;
        int count;
        int room;
    } numbers;     // theirs
    GArray *trend; // double
    const Island *trend_island;
    int trend_order;
    Span fired[2]; // the last two clauses
};

static inline const System *island_system(const Island *island)
{
    return island->motion.kernel->system;
}

static inline Sight *island_sight(const Island *island, int guard)
{
    return (Sight *)island->look + guard;
}

static inline bool island_truth(const Island *island, int trigger)
{
    return island->look[island->motion.kernel->layout.truths + trigger] != 0;
}

static inline bool island_holds(const Island *island, int hold)
{
    return hold != NONE &&
           island->motion.memory[system_hold(island_system(island), hold)->held] != 0;
}

// Of holds that repeat each other: how far each gives way, for its own force.
static const double SOFTNESS = 1e-9;

enum { RAPID_GRAINS = 256 }; // events closer than so many grains are at the limit of time

// Takes an island out of a list in which it keeps its own `place`.
static inline void island_leave_list(GPtrArray *list, Island *island, int *place)
{
    if (*place) {
        Island *last = list->pdata[--list->len];
        *(int *)((char *)last + ((char *)place - (char *)island)) = *place;
        list->pdata[*place - 1] = last;
        *place = 0;
    }
}

// Crossings closer than this are one instant.
static inline double run_grain(const Run *run)
{
    return 4 * DBL_EPSILON * run->now.high;
}

// And so are rows, ticks and the end, which users give as times of day.
static inline double run_width(const Run *run, double elapsed)
{
    double start = run->control.settings.start;
    return 4 * DBL_EPSILON * MAX(MAX(fabs(start), fabs(start + elapsed)), elapsed);
}

static inline double *run_peak(const Run *run, const Guard *guard)
{
    return &ITEMS(run->peaks, double)[guard->peak];
}

static inline bool run_going(const Run *run)
{
    return run->status == RUN_GOING;
}

// run.c

void run_set_view(Run *run, Moment view);

// Counts work, and lets the observer interrupt.
void run_work(Run *run, int64_t amount);

// Tells the observer of an event at the present time, or at `delay` after it.
void run_report(Run *run, Event event, double delay);

// Takes over a successor, and goes on with it at the present instant, in which its root is
// involved.
void run_go_on_with(Run *run, Flat *successor);

// rounds.c

// The two parts of a stepwise model's instant: before and after the observer's `before`.
void rounds_begin(Run *run);
void rounds_settle(Run *run);

void rounds_report(Run *run, const GArray *notices);

// failure.c

// Fails the run with an error that gives the time. Only the first failure is kept.
void run_fail(Run *run, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

// The name of a slot, with that of the member that it belongs to. The caller frees it.
char *island_slot_name(const Run *run, const Island *island, int slot);

// Fails the run if a variable is not a number now, or a block cannot be solved. True if it did.
bool island_fail_values(Run *run, Island *island);

// Fails the run if the argument of a function has left its domain. True if it did.
bool island_fail_domain(Run *run, Island *island);

// Fails the run because no step can be taken, or a state has ceased to be finite.
void island_fail_motion(Run *run, Island *island);

// constraints.c

// Moves the loose states onto the user's constraints. False if some are still broken.
bool island_meet_constraints(Run *run, Island *island);

// The same, and fails the run if the start values, or an event, break one.
void island_check_constraints(Run *run, Island *island);

// instance.c

Instance *instance_resolve(Run *run, Instance *instance, int role_index);
Roster *instance_roster(Run *run, Instance *instance, TableRef table);

// The root or member that a loop's instance belongs to.
Instance *instance_host(const Run *run, const Instance *instance);

int instance_compare(const Instance *a, const Instance *b);

// Makes the root, or a member of `roster`. It waits for an island.
Instance *instance_create(Run *run, int class_index, Roster *roster, const double *parameters,
                          Instance *const *bindings);

// Makes an instance of a loop, for one member or for two.
Instance *instance_link(Run *run, const Loop *loop, Instance *first, Instance *second);

void instance_kill(Run *run, Instance *instance);

// Frees the dead that nothing refers to.
void instances_bury(Run *run);

// Forgets all instances, and keeps their memory for the next simulation.
void instances_clear(Run *run);

// As `run_each`, but of the loops only those within `top`, unless that is NULL.
void run_each_under(Run *run, Instance *top, int class_index, void (*visit)(void *, Instance *),
                    void *context);

// Calls `visit` for a passing instance of a loop or visit class, for each member or pair.
void instance_visit(Run *run, Instance *owner, int class_index, void (*visit)(void *, Instance *),
                    void *context);

// regroup.c

// Takes an island apart; its instances wait for new ones, and keep what it knew.
void island_dissolve(Run *run, Island *island);

// Gives up an island and what it knew.
void island_release(Run *run, Island *island);

// Makes islands for the instances that wait, involved in the present instant.
void regroup(Run *run);

void kernels_free(Run *run);

// What a slot holds while its instance has no island.
double *memo_value(Run *run, Address address);
void memos_clear(Run *run);

Address island_address(const Island *island, int slot);

// island.c

// Makes the tracks in memory those at the time of the view.
void island_sync(Run *run, Island *island);

// And `values` too.
void island_solve(Run *run, Island *island);

// Brings an island to its alarm, or else to the present, as the start of a new piece.
void island_arrive(Run *run, Island *island, bool at_alarm);

// Works out the island's piece, if that was put off.
void island_fill(Run *run, Island *island);

// Puts the states back on their invariants.
void island_project(Island *island);

// Solves for the tracks that are roots, at the states in memory.
void island_renew_roots(Island *island);

// Gives a watcher the series of its inputs at the present: to `order`, or all of it if that is 0.
void island_follow(Run *run, Island *island, int order);

// Takes the next step from the island's origin, and sets its alarm.
void island_restart(Run *run, Island *island);

// Goes on from the end of a step in which nothing happened.
void island_continue(Run *run, Island *island);

void island_rearm_later(Run *run, Island *island);

// Brings the neighbours and watchers of the islands that have restarted up to date.
void islands_rearm(Run *run);

// The time since the start of a clock's next tick.
double island_next_tick(const Run *run, const Island *island, int clock);

// values.c

// Sets a slot of an island, and has it judged again.
void island_write(Run *run, Island *island, int slot, double value);

// The same where the slot may be a state that other islands have copies of.
void island_set_slot(Run *run, Island *island, int slot, double value);

// Sets a state, and the copies of it. True if that changed it.
bool instance_write(Run *run, Instance *instance, int variable, double value);

// Adds to the count that loops keep for a sum.
void instance_tally(Run *run, Instance *instance, int variable, double amount);

// A probe of expressions in another graph, on the flat model's variables.
Probe *probe_new(Run *run, const Graph *source, const Expr *exprs, int count);

// The variables that a probe reads, and its program of them.
int probe_leaf_count(const Probe *probe);
int probe_leaf(const Probe *probe, int leaf);
int probe_leaf_role(const Probe *probe, int leaf);
Program *probe_program(const Probe *probe);

// Draws anew the instance's own random variables that a probe reads.
void probe_draw(Run *run, const Probe *probe, Instance *instance);
double run_random(Run *run);

// body.c

// Works out what a body does, from the present values; `body_commit` then does it.
void body_evaluate(Run *run, Instance *instance, const Body *body, Procedure **made, bool draws);

// Does what was worked out since `run->effects` had that length. True if anything changed.
bool body_commit(Run *run, int first);

// The same, and notes in `jumps` by how far each action of `body` moves a continuous state.
bool body_commit_noting(Run *run, int first, const Body *body, double *jumps);

// judge.c

// Makes an island that stands at the present one of the instant's.
void island_enlist(Run *run, Island *island);

// Draws an island into the present instant, and notes how its guards stand on arrival.
void island_involve(Run *run, Island *island, bool at_alarm);

// Involves the islands that follow this one's motion, before it changes.
void island_involve_watchers(Run *run, Island *island);

// Notes that memory has changed.
void island_touch(Run *run, Island *island);

void island_look(Run *run, Island *island);

// Gives each guard the side that agrees with the values and with where the motion goes.
// The island may be dissolved by it, and the result is then false.
bool island_judge(Run *run, Island *island);

// Whether a clause's condition has turned true since it last fired.
bool island_is_due(const Island *island, int trigger);

// Looks again after a projection. What that has moved off zero, or past it, still counts as on it.
void island_forgive(Run *run, Island *island);

// Whether a guard is on zero, as closely as can be told.
bool guard_touches(const Run *run, const Island *island, int guard);

void guard_flip(Run *run, Island *island, int guard_index, int side);

// Coefficient k, from 2, of a guard's series; 0 if that is lost in rounding.
double guard_trend(Run *run, Island *island, int guard, int k);

// The sign of the first coefficient from k on that counts, or 0.
int guard_heading(Run *run, Island *island, int guard, int k);

// Sets the watches from how the guards stand, at the end of an instant.
void island_watch(Run *run, Island *island);

// holding.c

// Ends the holds that a jump has broken. True if it did, or changed something else.
bool holds_review(Run *run, Island *island);

// Adds the multipliers to the latest look.
void holds_weigh(Island *island);

// Puts the states on the holds that have come into force.
void holds_project(Run *run, Island *island);

// Puts a contact back in force if its guard is met again, slowly, or `by_forces` if it is pressed.
// True if it did.
bool contact_resume(Run *run, Island *island, int guard, bool by_forces);

// Whether a multiplier is out of range only by what rounding may make of a force that is zero.
bool hold_pulls_faintly(const Island *island, int guard);

// Ends the hold whose multiplier has left its range at this guard.
void hold_let_go(Run *run, Island *island, int limit);

// What is known of an impact before it fires.
typedef struct {
    int side; // 0 if it cannot be held
    int sign; // its side in any case
    double speed;
} Approach;

// After an impact: starts a contact if nothing is left of the bounce. `approaches` is by the
// trigger's guards, and `jumps` by its actions.
void contact_consider(Run *run, Island *island, int index, const Approach *approaches,
                      const double *jumps);

// Notes one more flip to and fro. True if the guard now slides; the island may then be dissolved.
bool slide_consider(Run *run, Island *island, int guard);

// Holds at zero a vector that has come within its least speed. The island may be dissolved.
void stick_begin(Run *run, Island *island, int guard);

// Sets the least speeds, a little above the error of a step.
void island_size_zones(Run *run, Island *island);

// Fails the run if the contacts leave a body no room.
void holds_check(Run *run, const Island *island);

// Dissolves an island in which a contact no longer joins anything. True if it did.
bool holds_prune(Run *run, Island *island);

void hold_records_free(Instance *instance);

// instant.c

// Handles the events of the involved islands, and of any that they draw in, and restarts them.
void instant_run(Run *run);

// Fires what is due in the involved islands, which stay involved. No assertion is judged.
void instant_fire_due(Run *run);

// Whether no condition of an island holds, and it has no clock.
bool island_is_quiet(const Island *island);

// Starts the islands that were just made, if nothing is due in them; else they stay involved.
void instant_admit(Run *run);

// neighbours.c

Field *field_new(Run *run, Loop *loop);
void field_free(Run *run, Field *field);
void field_add(Run *run, Field *field, Instance *member);
void presences_free(Run *run, Instance *member);

// Notes that a state has changed, which may be part of a radius.
void fields_note_write(Run *run, Instance *instance, int variable);

// Notes that a member has a new piece, or has wandered from where it was last placed.
void presences_move(Run *run, Instance *member);
void presence_wandered(Run *run, Alarm *alarm);

// Gives the pairs that may come near an instance of their loop.
void fields_update(Run *run);
