// When a guard is held, and when it is let go. docs/contact.md has the reasons.
#include "engine/world.h"
#include "lower/holds.h"

#include <string.h>

// A bounce is past the resolution of the run once its speed is this share of the greatest. Where
// other contacts take part, each bounce disturbs them, and it is enough that its height is.
static const double FINE = 1e-9;

static double coarse(const Run *run)
{
    return sqrt(CLAMP(run->control.settings.tol, 1e-12, 1e-6));
}

// Soft contacts that give way at this share of the greatest speed of impact contradict each other.
static const double CRUSHING = 1e-3;

// A bounce that lasts longer than this share of the run so far is flown, however slow it is.
static const double BRIEF = 1e-3;

enum {
    MOST_RELEASES = 8,  // of one hold in one instant, before a faint pull is let stand
    FEW_HOLDS = 4,      // among more, a slow bounce is held without asking what presses it
    CIRCLING_FLIPS = 6, // of one guard in one instant, show that several switches meet
    CASCADE_FLIPS = 4,  // and that impacts are passed to and fro between touching bodies
};

void hold_records_free(Instance *instance)
{
    for (int i = 0; instance->holds && i < LENGTH(instance->holds); i++) {
        g_clear_pointer(&ITEMS(instance->holds, HoldRecord)[i].slots, g_array_unref);
    }
    g_clear_pointer(&instance->holds, g_array_unref);
}

static Instance *holder_of(const Island *island, const Hold *hold)
{
    return island_address(island, hold->held).instance;
}

static const Hold *island_find_hold(const Island *island, Address held)
{
    const System *system = island_system(island);
    for (int i = 0; i < LENGTH(system->holds); i++) {
        const Hold *hold = system_hold(system, i);
        if (hold->identity == held.a && holder_of(island, hold) == held.instance) {
            return hold;
        }
    }
    return NULL;
}

static void drop_record(Instance *instance, int identity)
{
    for (int i = LENGTH(instance->holds) - 1; i >= 0; i--) {
        HoldRecord *record = &ITEMS(instance->holds, HoldRecord)[i];
        if (record->identity == identity) {
            g_clear_pointer(&record->slots, g_array_unref);
            g_array_remove_index(instance->holds, i);
        }
    }
}

static bool is_idle(const Island *island, int index)
{
    const GuardState *state = &island->states[system_hold(island_system(island), index)->guard];
    return !island_holds(island, index) && !state->touching && !state->was_held;
}

// Gives an instance a new hold, in place of any that the guard has, and dissolves the island.
// Holds that are out of use are dropped on the way. Returns the address of its slots.
static Address add_record(Run *run, Island *island, int guard, Instance *instance,
                          HoldRecord record)
{
    const System *system = island_system(island);
    instance->holds =
        instance->holds ? instance->holds : g_array_new(FALSE, FALSE, sizeof(HoldRecord));
    record.guard = island_address(island, system_guard(system, guard)->side);
    for (int i = 0; i < LENGTH(system->holds); i++) {
        const Hold *hold = system_hold(system, i);
        if (hold->guard == guard || is_idle(island, i)) {
            drop_record(holder_of(island, hold), hold->identity);
        }
    }
    // The records stand in the order of their identities, and the new one fills the first gap.
    while (record.identity < LENGTH(instance->holds) &&
           ITEMS(instance->holds, HoldRecord)[record.identity].identity == record.identity) {
        record.identity++;
    }
    g_array_insert_val(instance->holds, record.identity, record);
    island_dissolve(run, island);
    return (Address){instance, SLOT_HOLD, record.identity, HOLD_HELD, 0};
}

static void put_in_force(Run *run, Island *island, const Hold *hold)
{
    const System *system = island_system(island);
    double *memory = island->motion.memory;
    memory[hold->held] = 1;
    for (int i = hold->limits; i <= hold->limits + (hold->kind == HOLD_SLIDE); i++) {
        memory[system_guard(system, i)->side] = 1;
        island->states[i] = (GuardState){.flips = island->states[i].flips};
        island->watches[i].band = 0;
    }
    if (hold->kind == HOLD_CONTACT) {
        const Guard *guard = system_guard(system, hold->guard);
        memory[guard->side] = 0;
        memory[system_trigger(system, hold->trigger)->fired] = 0;
        memory[hold->nudge] = FINE * *run_peak(run, guard) + 1e-100;
    }
    island->resumed = island->steered = true;
    island->changes++;
    island->focus = NONE;
    island_touch(run, island);
}

void holds_project(Run *run, Island *island)
{
    const System *system = island_system(island);
    island_involve_watchers(run, island);
    island_project(island);
    island->resumed = false;
    island_touch(run, island);
    island_forgive(run, island);
    for (int i = 0; i < LENGTH(system->holds); i++) {
        int guard = system_hold(system, i)->guard;
        if (island_holds(island, i)) {
            island->states[guard].approach = island_sight(island, guard)->slope;
        }
    }
    for (int i = 0; i < system->inside_count; i++) {
        for (const Chain *chain = island->actors[i]->watchers; chain; chain = chain->next) {
            ((const Tap *)chain)->island->nudged = true;
        }
    }
}

static bool is_enabled(const Island *island, int hold)
{
    return island->look[island->motion.kernel->layout.enabled + hold] != 0;
}

// The speed that rounding, or the resolution of the run, cannot tell from none.
static double no_speed(const Run *run, const Island *island, int guard)
{
    return FINE * *run_peak(run, system_guard(island_system(island), guard)) +
           64 * DBL_EPSILON * island_sight(island, guard)->slope_terms;
}

bool holds_review(Run *run, Island *island)
{
    const System *system = island_system(island);
    double *memory = island->motion.memory;
    bool changed = false;
    for (int i = 0; i < LENGTH(system->holds); i++) {
        const Hold *hold = system_hold(system, i);
        if (!island_holds(island, i)) {
            continue;
        }
        GuardState *state = &island->states[hold->guard];
        double speed = fabs(island_sight(island, hold->guard)->slope);
        bool kicked = hold->order > 1 &&
                      speed > no_speed(run, island, hold->guard) + 2 * fabs(state->approach);
        state->touching = hold->kind == HOLD_STICK ? island_sight(island, hold->guard)->value <= 0
                                                   : guard_touches(run, island, hold->guard);
        if (!state->touching || kicked || !is_enabled(island, i)) {
            memory[hold->held] = 0;
            state->calm = false;
            changed = true;
        }
    }
    if (changed) {
        island->changes++;
        island->steered = true;
        island_touch(run, island);
    }
    return changed;
}

void holds_weigh(Island *island)
{
    const System *system = island_system(island);
    double *memory = island->motion.memory;
    Program *forces = kernel_forces(island->motion.kernel);
    Sight *sights = island_sight(island, system_hold(system, 0)->limits);
    if (island->weighed) {
        return;
    }
    island->weighed = true;
    memory[system->softness] = 0;
    program_run(forces, memory, (double *)sights);
    // Contacts that repeat each other share their load if they are a little soft.
    bool singular = program_outcome(forces, &(int){0}) == BLOCK_SINGULAR;
    for (int i = 0; i < LENGTH(system->holds); i++) {
        const Hold *hold = system_hold(system, i);
        singular |=
            hold->kind == HOLD_STICK && !isfinite(island_sight(island, hold->limits)->value);
    }
    if (singular) {
        memory[system->softness] = SOFTNESS;
        program_run(forces, memory, (double *)sights);
    }
}

static bool resets_in_common(const Run *run, const Trigger *a, const Trigger *b)
{
    for (int i = 0; i < a->clause->body.count; i++) {
        for (int j = 0; j < b->clause->body.count; j++) {
            const Action *x = &a->clause->body.actions[i];
            const Action *y = &b->clause->body.actions[j];
            if (x->kind == ACTION_REINIT && y->kind == ACTION_REINIT &&
                plan_is_continuous_state(run->plan, x->variable) &&
                flat_variable(run->flat, x->variable)->origin ==
                    flat_variable(run->flat, y->variable)->origin) {
                return true;
            }
        }
    }
    return false;
}

static bool is_crowded_by_holds(const Run *run, const Island *island, const Trigger *trigger)
{
    const System *system = island_system(island);
    for (int i = 0; i < LENGTH(system->holds); i++) {
        const Hold *hold = system_hold(system, i);
        if (hold->kind == HOLD_CONTACT &&
            (island_holds(island, i) || island->states[hold->guard].was_held) &&
            system_trigger(system, hold->trigger) != trigger &&
            resets_in_common(run, trigger, system_trigger(system, hold->trigger))) {
            return true;
        }
    }
    return false;
}

// Whether other contacts may take part in an impact.
static bool is_crowded(const Run *run, const Island *island, const Trigger *trigger)
{
    return flat_class(run->flat, island->actors[trigger->actor]->class)->bindings->len == 2 ||
           is_crowded_by_holds(run, island, trigger);
}

// How long a bounce that leaves at `speed` lasts; infinity if nothing presses it back.
static double flight_time(Run *run, Island *island, int guard, int inside, double speed)
{
    double bend = inside * guard_trend(run, island, guard, 2);
    return bend > 0 ? speed / bend : INFINITY;
}

bool contact_resume(Run *run, Island *island, int guard, bool by_forces)
{
    const System *system = island_system(island);
    int index = system_guard(system, guard)->hold;
    const Hold *hold = system_hold(system, index);
    const GuardState *state = &island->states[guard];
    double outwards = -hold->inside * island_sight(island, guard)->slope;
    double none = no_speed(run, island, guard);
    if (hold->kind != HOLD_CONTACT || hold->order == 1 || !state->touching ||
        !is_enabled(island, index) || state->pinned == island->changes + 1 ||
        !(fabs(outwards) <= none + coarse(run) * *run_peak(run, system_guard(system, guard)))) {
        return false;
    }
    if ((outwards >= -none && !by_forces) ||
        (fabs(outwards) > none &&
         !is_crowded(run, island, system_trigger(system, hold->trigger)))) {
        return false;
    }
    bool pressed = outwards < -none ||
                   (outwards <= none ? guard_heading(run, island, guard, 2) == hold->inside ||
                                           guard_heading(run, island, guard, 1) == hold->inside
                                     : flight_time(run, island, guard, hold->inside, outwards) <=
                                           BRIEF * run->now.high);
    if (pressed) {
        put_in_force(run, island, hold);
    }
    return pressed;
}

bool hold_pulls_faintly(const Island *island, int limit)
{
    const System *system = island_system(island);
    double strongest = 0;
    for (int i = 0; island->states[limit].flips > MOST_RELEASES && i < LENGTH(system->holds); i++) {
        strongest = MAX(strongest, island_sight(island, system_hold(system, i)->limits)->value);
    }
    return strongest > 0 && -island_sight(island, limit)->value < FINE * 100 * strongest;
}

// A vector has no direction at zero, so it is set off at the least speed, against its multiplier.
static void slip(Run *run, Island *island, const Hold *hold)
{
    const Guard *guard = system_guard(island_system(island), hold->guard);
    double *memory = island->motion.memory;
    island->solved = false;
    island_solve(run, island);
    double length = 0;
    for (int i = 0; i < hold->slots.count; i++) {
        length = hypot(length, island->values[hold->slots.items[i]]);
    }
    for (int i = 0; i < hold->slots.count; i++) {
        memory[hold->others + i] =
            2 * memory[guard->zone] * island->values[hold->slots.items[i]] / length;
    }
    island_involve_watchers(run, island);
    island_project(island);
    memset(memory + hold->others, 0, hold->slots.count * sizeof(double));
    memory[hold->held] = 0;
    memory[guard->side] = 1;
    island->states[hold->guard].slack = island->watches[hold->guard].band = 0;
}

void hold_let_go(Run *run, Island *island, int limit)
{
    const System *system = island_system(island);
    const Hold *hold = system_hold(system, system_guard(system, limit)->hold);
    double *memory = island->motion.memory;
    GuardState *state = &island->states[hold->guard];
    memory[system_guard(system, limit)->side] = 1;
    if (hold->kind == HOLD_STICK) {
        slip(run, island, hold);
        return;
    }
    memory[hold->held] = 0;
    if (hold->kind == HOLD_CONTACT) {
        memory[system_guard(system, hold->guard)->side] = -hold->inside;
    } else if (limit != hold->limits) {
        for (int i = 0; i < hold->slots.count; i++) {
            island_set_slot(run, island, hold->slots.items[i], memory[hold->others + i]);
        }
    }
    state->pinned = island->changes + 1;
    state->touching = true;
    if (system_guard(system, hold->guard)->level != NONE) {
        state[system_guard(system, hold->guard)->kind == GUARD_FLOOR ? 1 : -1].pinned =
            state->pinned;
    }
}

typedef enum { BOUNCE_FREE, BOUNCE_DEAD, BOUNCE_LAST } Bounce;

// What is left of a bounce. For the last that the run resolves, `*rest` is the time of all to come.
static Bounce judge_bounce(Run *run, Island *island, const Trigger *trigger, int guard,
                           Approach approach, double *rest)
{
    const Settings *settings = &run->control.settings;
    const Sight *sight = island_sight(island, guard);
    const GuardState *state = &island->states[guard];
    double peak = *run_peak(run, system_guard(island_system(island), guard));
    double speed = -approach.side * sight->slope;
    if (fabs(speed) <= FINE * 1e-3 * approach.speed + 64 * DBL_EPSILON * sight->slope_terms ||
        (speed <= 0 && -speed <= FINE * peak)) {
        return BOUNCE_DEAD;
    }
    bool euler = settings->method == METHOD_EULER;
    if (speed < 0 || speed > approach.speed * (1 + FINE) ||
        (speed > 0.1 * peak && !euler && !state->rapid)) {
        return BOUNCE_FREE;
    }
    bool crowded = speed <= coarse(run) * peak &&
                   (is_crowded(run, island, trigger) || state->flips > CASCADE_FLIPS);
    bool slow = speed <= FINE * peak || crowded;
    bool heaped =
        island_system(island)->holds->len > FEW_HOLDS && is_crowded_by_holds(run, island, trigger);
    if (!slow && !euler && !state->rapid && (speed > 1e-4 * peak || heaped)) {
        return BOUNCE_FREE;
    }
    if (slow && (state->flips > CASCADE_FLIPS || heaped)) {
        return BOUNCE_LAST;
    }
    double flight = flight_time(run, island, guard, approach.side, speed);
    double kept = speed / approach.speed;
    *rest = kept < 1 - 1e-6 && isfinite(flight) ? flight / (1 - kept) : 0;
    // Euler's method gains more in so short a flight than the impact takes away.
    bool unresolved = flight <= RAPID_GRAINS * run_grain(run) ||
                      (euler && kept < 1 && flight * (1 - kept * kept) < 8 * settings->step);
    // Rounding in the guard's terms would feed a bounce that is hardly higher than it.
    unresolved |= *rest > 0 && speed * flight <= 1024 * DBL_EPSILON * sight->terms;
    bool fades = kept < 1 - 1e-6 || isfinite(flight);
    bool collapsing = (state->rapid > 1 && speed <= 0.1 * peak) || (fades && speed <= FINE * peak);
    return unresolved || collapsing || (slow && flight <= BRIEF * run->now.high) ? BOUNCE_LAST
                                                                                 : BOUNCE_FREE;
}

// The impacts that are left out would have moved each state by a geometric series.
static void add_remaining_jumps(Run *run, Island *island, const Trigger *trigger,
                                const double *jumps)
{
    Instance *instance = island->actors[trigger->actor];
    for (int i = 0; i < trigger->clause->body.count && run_going(run); i++) {
        const Action *action = &trigger->clause->body.actions[i];
        double before = island->motion.memory[trigger->jumps + i];
        if (jumps[i] == 0 || before == 0) {
            continue;
        }
        const Variable *variable =
            flat_variable(run->flat, flat_variable(run->flat, action->variable)->origin);
        Instance *target =
            instance_resolve(run, instance, flat_variable(run->flat, action->variable)->role);
        double value = run_value(run, target, variable->origin);
        double ratio = jumps[i] / before;
        if (fabs(ratio) < 1 - 1e-6) {
            instance_write(run, target, variable->origin, value + jumps[i] * ratio / (1 - ratio));
        } else if (fabs(jumps[i]) >
                       1e-3 * MAX(run->control.scales[variable->scale].size, fabs(value)) &&
                   run->control.settings.method != METHOD_EULER &&
                   island->states[trigger->guards.items[0]].approach != 0) {
            run_fail(run, action->span, "impacts accumulate, and %s has no limit", variable->name);
            diagnostics_hint(run->diagnostics,
                             "each impact changes it by as much as the one before");
        }
    }
}

static void begin_contact(Run *run, Island *island, int index, int guard,
                          const Approach *approaches, int inside)
{
    const System *system = island_system(island);
    const Trigger *trigger = system_trigger(system, index);
    Instance *instance = island->actors[trigger->actor];
    int known = system_guard(system, guard)->hold;
    Address held =
        known != NONE ? island_address(island, system_hold(system, known)->held) : (Address){0};
    Span span = trigger->clause->span;
    bool bounced = island->states[guard].accumulated;
    int count = trigger->guards.count;
    g_autofree Address *tests = g_new(Address, count);
    for (int i = 0; i < count; i++) {
        tests[i] = island_address(island, system_guard(system, trigger->guards.items[i])->side);
    }
    if (known == NONE || system_hold(system, known)->trigger != index ||
        system_hold(system, known)->inside != inside) {
        held = add_record(run, island, guard, instance,
                          (HoldRecord){HOLD_CONTACT, .clause = trigger->index, .inside = inside});
        regroup(run);
    }
    island = instance->island;
    const Hold *hold = run_going(run) ? island_find_hold(island, held) : NULL;
    if (!hold) {
        drop_record(instance, held.a);
        if (bounced) {
            run_fail(
                run, span,
                "impacts accumulate, and this clause gives no direction for a force of contact");
        }
        return;
    }
    for (int i = 0; i < hold->slots.count; i++) {
        Address test = island_address(island, hold->slots.items[i]);
        for (int j = 0; j < count; j++) {
            if (memcmp(&test, &tests[j], sizeof test) == 0) {
                island->motion.memory[hold->others + i] = approaches[j].sign;
            }
        }
    }
    put_in_force(run, island, hold);
    holds_project(run, island);
}

// A bounce turns its condition false, even if something else turns the body back at once.
static void note_departure(Run *run, Island *island, int index, const Approach *approaches)
{
    const Trigger *trigger = system_trigger(island_system(island), index);
    bool left = false;
    for (int i = 0; i < trigger->guards.count && !island->stale; i++) {
        int guard = trigger->guards.items[i];
        if (approaches[i].side * island_sight(island, guard)->slope < 0 &&
            guard_touches(run, island, guard) &&
            !island_holds(island, system_guard(island_system(island), guard)->hold)) {
            island->states[guard].touching = left = true;
            guard_flip(run, island, guard, -approaches[i].side);
        }
    }
    if (left) {
        island_look(run, island);
        island->motion.memory[trigger->fired] = island_truth(island, index);
    }
}

void contact_consider(Run *run, Island *island, int index, const Approach *approaches,
                      const double *jumps)
{
    const System *system = island_system(island);
    const Trigger *trigger = system_trigger(system, index);
    int found = NONE;
    bool clamped = false;
    for (int i = 0; i < trigger->guards.count && (found == NONE || clamped); i++) {
        int guard = trigger->guards.items[i];
        if (!approaches[i].side || island_holds(island, system_guard(system, guard)->hold)) {
            continue;
        }
        if (island->stale) {
            island_look(run, island);
        }
        if (!guard_touches(run, island, guard)) {
            continue;
        }
        GuardState *state = &island->states[guard];
        double rest = 0;
        Bounce bounce = judge_bounce(run, island, trigger, guard, approaches[i], &rest);
        state->accumulated = bounce == BOUNCE_LAST;
        state->rest_delay = bounce == BOUNCE_LAST ? rest : 0;
        if (bounce != BOUNCE_FREE || (found == NONE && trigger->clamps[i] &&
                                      guard_heading(run, island, guard, 1) == approaches[i].side)) {
            found = i;
            clamped = bounce == BOUNCE_FREE;
        }
    }
    // A cascade has no series to sum: its jumps come from all sides.
    if (found != NONE && island->states[trigger->guards.items[found]].accumulated &&
        island->states[trigger->guards.items[found]].flips <= 1 &&
        !is_crowded_by_holds(run, island, trigger)) {
        add_remaining_jumps(run, island, trigger, jumps);
    }
    for (int i = 0; i < trigger->clause->body.count; i++) {
        island->motion.memory[trigger->jumps + i] = found == NONE ? jumps[i] : 0;
    }
    if (found == NONE) {
        note_departure(run, island, index, approaches);
    } else if (run_going(run)) {
        begin_contact(run, island, index, trigger->guards.items[found], approaches,
                      approaches[found].side);
    }
}

// Whether a slot is part of how a switch stands: a side, a level, a clause's memory or a mode.
static bool is_switched(const Island *island, int slot)
{
    SlotKey key = system_key(island_system(island), slot);
    return (key.kind == SLOT_SIDE && key.a != NONE) || key.kind == SLOT_LEVEL ||
           key.kind == SLOT_FIRED ||
           (key.kind == SLOT_VARIABLE && !key.b && island->motion.kernel->track_of[slot] == NONE &&
            slot != TIME_VARIABLE);
}

static bool has_slots(const Hold *hold, const GArray *slots)
{
    return hold->kind == HOLD_SLIDE && hold->slots.count == LENGTH(slots) &&
           memcmp(hold->slots.items, slots->data, slots->len * sizeof(int)) == 0;
}

static void begin_slide(Run *run, Island *island, int guard, const GArray *slots,
                        const double *other)
{
    const System *system = island_system(island);
    g_autofree double *others = g_new(double, slots->len);
    for (int i = 0; i < LENGTH(slots); i++) {
        others[i] = other[ITEMS(slots, int)[i]];
    }
    int known = system_guard(system, guard)->hold;
    const Hold *hold = known != NONE ? system_hold(system, known) : NULL;
    if (!hold || !has_slots(hold, slots)) {
        HoldRecord record = {HOLD_SLIDE, .slots = g_array_new(FALSE, FALSE, sizeof(Address))};
        for (int i = 0; i < LENGTH(slots); i++) {
            Address address = island_address(island, ITEMS(slots, int)[i]);
            g_array_append_val(record.slots, address);
        }
        Span span = system_guard(system, guard)->span;
        int actor = system_key(system, system_guard(system, guard)->side).actor;
        Address held = add_record(run, island, guard,
                                  island->actors[actor < system->inside_count ? actor : 0], record);
        regroup(run);
        island = held.instance->island;
        hold = run_going(run) ? island_find_hold(island, held) : NULL;
        if (!hold) {
            run_fail(run, span,
                     "this condition switches without end, and the motion cannot slide along it");
            return;
        }
    }
    memcpy(island->motion.memory + hold->others, others, slots->len * sizeof(double));
    put_in_force(run, island, hold);
    holds_project(run, island);
}

void stick_begin(Run *run, Island *island, int guard)
{
    int known = system_guard(island_system(island), guard)->hold;
    const Hold *hold = known != NONE ? system_hold(island_system(island), known) : NULL;
    if (!hold) {
        Instance *owner =
            island_address(island, system_guard(island_system(island), guard)->side).instance;
        Address held = add_record(run, island, guard, owner, (HoldRecord){.kind = HOLD_STICK});
        regroup(run);
        island = owner->island;
        hold = run_going(run) ? island_find_hold(island, held) : NULL;
    }
    if (hold) {
        put_in_force(run, island, hold);
        holds_project(run, island);
    }
}

void island_size_zones(Run *run, Island *island)
{
    const System *system = island_system(island);
    Motion *motion = &island->motion;
    motion_note_sizes(motion, &run->control, motion->memory, motion->kernel->tracks,
                      system->state_count);
    for (int i = 0; i < LENGTH(system->guards); i++) {
        const Guard *guard = system_guard(system, i);
        if (guard->kind == GUARD_SPEED) {
            double scale = run->control.scales[system_variable(system, guard->zone)->scale].size;
            motion->memory[guard->zone] =
                10 * MAX(run->control.settings.tol, 1e-12) * scale + 1e-60;
        }
    }
}

// Where switches meet, the motion may circle their crossing, and no single one flips to and fro.
// One is then made to slide; if its blend is still out of range once the others have settled, it
// leaves again.
static bool slide_at_crossing(Run *run, Island *island, int index)
{
    const Guard *guard = system_guard(island_system(island), index);
    GuardState *state = &island->states[index];
    if (state->flips < CIRCLING_FLIPS || guard->level != NONE || island->moved ||
        !island_system(island)->steering[guard->side] || island->motion.memory[guard->side] == 0) {
        return false;
    }
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(int));
    PUSH(slots, int, guard->side);
    island->sides[guard->side] = -island->motion.memory[guard->side];
    state->flips = 1;
    begin_slide(run, island, index, slots, island->sides);
    return true;
}

bool slide_consider(Run *run, Island *island, int guard)
{
    const System *system = island_system(island);
    const double *memory = island->motion.memory;
    int count = system->value_slots;
    int focus = guard - (system_guard(system, guard)->kind == GUARD_CEILING);
    island->turns = island->focus == focus ? island->turns + 1 : 0;
    island->focus = focus;
    island->sides =
        island->sides ? island->sides : ARENA_NEW(island->motion.kernel->arena, double, 2 * count);
    double *same = island->sides + (size_t)(island->turns % 2) * count;
    const double *other = island->sides + (size_t)((island->turns + 1) % 2) * count;
    bool repeats = island->turns >= 2;
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(int));
    for (int slot = 0; repeats && slot < count; slot++) {
        if (is_switched(island, slot) && memory[slot] != same[slot]) {
            repeats = !system->steering[slot];
        } else if (is_switched(island, slot) && memory[slot] != other[slot]) {
            g_array_append_val(slots, slot);
        }
    }
    memcpy(same, memory, count * sizeof(double));
    if (repeats && slots->len) {
        begin_slide(run, island, guard, slots, other);
    }
    return (repeats && slots->len) || (island->turns == 0 && slide_at_crossing(run, island, guard));
}

void holds_check(Run *run, const Island *island)
{
    const System *system = island_system(island);
    if (!system->holds->len || island->motion.memory[system->softness] == 0) {
        return;
    }
    double fastest = 0;
    for (int i = 0; i < LENGTH(system->holds); i++) {
        fastest = MAX(fastest, *run_peak(run, system_guard(system, system_hold(system, i)->guard)));
    }
    for (int i = 0; i < LENGTH(system->holds) && fastest > 0; i++) {
        const Hold *hold = system_hold(system, i);
        if (hold->kind == HOLD_CONTACT && island_holds(island, i) &&
            hold->inside * island_sight(island, hold->guard)->slope > CRUSHING * fastest) {
            run_fail(run, system_guard(system, hold->guard)->span,
                     "this contact cannot hold: other contacts press the body through it");
            return;
        }
    }
}

bool holds_prune(Run *run, Island *island)
{
    const System *system = island_system(island);
    bool pruned = false;
    for (int i = 0; i < LENGTH(system->holds); i++) {
        Instance *holder = holder_of(island, system_hold(system, i));
        if (holder->field && is_idle(island, i) && system->holds->len <= 2) {
            drop_record(holder, system_hold(system, i)->identity);
            pruned = true;
        }
    }
    if (pruned) {
        island_dissolve(run, island);
    }
    return pruned;
}
