// Neighbours: a loop over pairs with a reach has instances only for the pairs that may come near.
//
// Each member is anchored in a grid, until it may have wandered a skin away from its anchor or its
// step ends. Two members can then meet only if their anchors are within the reach and two skins.
#include "engine/neighbours.h"
#include "engine/instance.h"
#include "engine/island.h"
#include "engine/polynomial.h"
#include "engine/values.h"

#include <string.h>

enum {
    AXES = 3,
    UNREAD = HIGHEST_DEGREE + 1,
    MOVES_PER_MEMBER = 64, // after so many, the grid is fitted to the members again
    BATCH = 64,            // neighbours are fetched from memory so many at a time
};

// From a cell's number to that of the next along each axis.
static const uint32_t STRIDES[AXES] = {1, 0x9e3779b1U, 0x85ebca6bU};

static const double PADDING = 1.0001; // of the reach

struct Presence {
    double anchor[AXES];
    int moving; // its place, from 1, among those that wait to be anchored; or 0
    int index;  // among those of its field
    // Until `until`, it is within `stray` of anchor + velocity t + bend t^2, t from `since`.
    double velocity[AXES];
    double bend[AXES];
    double stray;
    double since;
    double until;
    double end; // of its member's piece
    int degree; // of that piece; UNREAD if it is new
    Instance *member;
    Field *field;
    Presence *next; // of the same member
    Alarm alarm;
};

// What a search reads of every member nearby, kept close together.
typedef struct {
    double anchor[AXES];
    int next;   // in its bucket, from 1; or 0
    int bucket; // or NONE
} Spot;

struct Field {
    Loop *loop;
    const Reach *reach;
    Probe *radius;
    Interval *hull; // by the radius's leaves: their values for all pairs
    bool uniform;   // all pairs have the same radius
    bool unfit;     // the grid must be made anew
    double widest;  // radius
    double skin;
    double cell_size;
    GPtrArray *presences;
    GArray *spots; // Spot, by presence
    int *buckets;
    uint32_t bucket_count;
    int64_t moves;
};

static int binding_class(const Run *run, const Field *field, int binding)
{
    const Class *class = flat_class(run->flat, field->loop->class);
    return flat_role(run->flat, ITEMS(class->bindings, int)[binding])->class;
}

Field *field_new(Run *run, Loop *loop)
{
    const Reach *reach = &run->plan->classes[loop->class].reach;
    Field field = {.loop = loop, .reach = reach, .unfit = true};
    if (!reach->dimensions ||
        (binding_class(run, &field, 0) == binding_class(run, &field, 1) &&
         memcmp(reach->positions[0], reach->positions[1], sizeof reach->positions[0]) != 0)) {
        return NULL;
    }
    Probe **radius = &run->classes[loop->class].radius;
    field.radius =
        *radius ? *radius : (*radius = probe_new(run, run->plan->radii, &reach->radius, 1));
    field.hull = g_new0(Interval, probe_leaf_count(field.radius) + 1);
    field.presences = g_ptr_array_new();
    field.spots = g_array_new(FALSE, FALSE, sizeof(Spot));
    Field *made = g_memdup2(&field, sizeof field);
    g_ptr_array_add(run->fields, made);
    return made;
}

static void leave_bucket(Field *field, int index)
{
    Spot *spots = ITEMS(field->spots, Spot);
    if (spots[index].bucket != NONE) {
        int *place = &field->buckets[spots[index].bucket];
        while (*place != index + 1) {
            place = &spots[*place - 1].next;
        }
        *place = spots[index].next;
        spots[index].bucket = NONE;
    }
}

static void enter_bucket(Field *field, int index, int bucket)
{
    Spot *spot = &ITEMS(field->spots, Spot)[index];
    if (spot->bucket != bucket) {
        leave_bucket(field, index);
        spot->bucket = bucket;
        spot->next = field->buckets[bucket];
        field->buckets[bucket] = index + 1;
    }
}

// The last presence takes the place of one that goes.
static void remove_spot(Field *field, int index)
{
    int last = LENGTH(field->spots) - 1;
    leave_bucket(field, index);
    int bucket = ITEMS(field->spots, Spot)[last].bucket;
    leave_bucket(field, last);
    ((Presence *)field->presences->pdata[last])->index = index;
    g_ptr_array_remove_index_fast(field->presences, index);
    g_array_remove_index_fast(field->spots, index);
    if (bucket != NONE) {
        enter_bucket(field, index, bucket);
    }
}

static void presence_free(Run *run, Presence *presence)
{
    Presence **place = &presence->member->presences;
    while (*place != presence) {
        place = &(*place)->next;
    }
    *place = presence->next;
    remove_spot(presence->field, presence->index);
    if (presence->moving) {
        run->moving->pdata[presence->moving - 1] = NULL;
    }
    queue_remove(&run->queue, &presence->alarm);
    presence->next = run->spare_presences;
    run->spare_presences = presence;
}

void presences_free(Run *run, Instance *member)
{
    while (member->presences) {
        presence_free(run, member->presences);
    }
}

void field_free(Run *run, Field *field)
{
    if (!field) {
        return;
    }
    while (field->presences->len) {
        presence_free(run, field->presences->pdata[field->presences->len - 1]);
    }
    g_ptr_array_remove(run->fields, field);
    g_ptr_array_unref(field->presences);
    g_array_unref(field->spots);
    g_free(field->buckets);
    g_free(field->hull);
    g_free(field);
}

static void move_later(Run *run, Presence *presence)
{
    if (!presence->moving) {
        g_ptr_array_add(run->moving, presence);
        presence->moving = LENGTH(run->moving);
    }
}

// The value of a leaf of the radius for a member, or for the loop's owner if the leaf is no
// member's. False if it is neither.
static bool leaf_value(Run *run, const Field *field, int leaf, Instance *member, double *value)
{
    int role = probe_leaf_role(field->radius, leaf);
    const Role *its = flat_role(run->flat, role);
    bool bound = its->kind == ROLE_BOUND && its->user == field->loop->class;
    if (bound && its->class != member->class) {
        return false;
    }
    *value = run_value(run, bound ? member : instance_resolve(run, field->loop->owner, role),
                       probe_leaf(field->radius, leaf));
    return true;
}

// Widens the hull to a member's values. True if it had to.
static bool widen(Run *run, Field *field, Instance *member)
{
    bool wider = false;
    for (int i = 0; i < probe_leaf_count(field->radius); i++) {
        double value;
        if (leaf_value(run, field, i, member, &value) &&
            !(value >= field->hull[i].low && value <= field->hull[i].high)) {
            field->hull[i] = interval_hull(field->hull[i], (Interval){value, value});
            wider = true;
        }
    }
    return wider;
}

static double widest_radius(const Field *field)
{
    Interval radius;
    program_bound(probe_program(field->radius), field->hull, &radius);
    return radius.high > 0 ? radius.high * PADDING : 0;
}

static void take_in(Run *run, Field *field, Instance *member)
{
    if (!field->unfit && widen(run, field, member)) {
        field->uniform = false;
        field->unfit = widest_radius(field) > field->widest;
    }
}

void field_add(Run *run, Field *field, Instance *member)
{
    if (member->class != binding_class(run, field, 0) &&
        member->class != binding_class(run, field, 1)) {
        return;
    }
    Presence *presence =
        run->spare_presences ? run->spare_presences : ARENA_NEW(run->arena, Presence, 1);
    run->spare_presences = presence->next;
    *presence = (Presence){.member = member,
                           .field = field,
                           .next = member->presences,
                           .index = LENGTH(field->presences),
                           .degree = UNREAD,
                           .alarm.kind = ALARM_WANDERED};
    member->presences = presence;
    g_ptr_array_add(field->presences, presence);
    PUSH(field->spots, Spot, .bucket = NONE);
    field->unfit |= field->presences->len > field->bucket_count;
    take_in(run, field, member);
    move_later(run, presence);
}

void fields_note_write(Run *run, Instance *instance, int variable)
{
    for (int f = 0; f < LENGTH(run->fields); f++) {
        Field *field = run->fields->pdata[f];
        for (int i = 0; i < probe_leaf_count(field->radius); i++) {
            if (probe_leaf(field->radius, i) == variable &&
                instance->roster == field->loop->roster) {
                take_in(run, field, instance);
            } else if (probe_leaf(field->radius, i) == variable) {
                field->unfit = true;
            }
        }
    }
}

void presences_move(Run *run, Instance *member)
{
    for (Presence *presence = member->presences; presence; presence = presence->next) {
        presence->degree = UNREAD;
        move_later(run, presence);
    }
}

void presence_wandered(Run *run, Alarm *alarm)
{
    move_later(run, (Presence *)((char *)alarm - offsetof(Presence, alarm)));
}

static const int *positions_of(const Run *run, const Presence *presence)
{
    return presence->field->reach
        ->positions[presence->member->class != binding_class(run, presence->field, 0)];
}

// The distance between members, were they spread evenly over the box that holds them.
static double spacing(Run *run, const Field *field)
{
    Interval box[AXES];
    int axes = field->reach->dimensions;
    for (int i = 0; i < LENGTH(field->presences); i++) {
        const Presence *presence = field->presences->pdata[i];
        for (int axis = 0; axis < axes; axis++) {
            Interval point =
                interval_point(run_value(run, presence->member, positions_of(run, presence)[axis]));
            box[axis] = i ? interval_hull(box[axis], point) : point;
        }
    }
    double longest = 0;
    for (int axis = 0; field->presences->len && axis < axes; axis++) {
        longest = MAX(longest, box[axis].high - box[axis].low);
    }
    double cells = 1;
    double count = field->presences->len;
    for (int axis = 0; longest > 0 && axis < axes; axis++) {
        cells *= MAX(box[axis].high - box[axis].low, longest / count) / longest;
    }
    return longest > 0 ? longest * pow(cells / count, 1.0 / axes) : 0;
}

static void fit(Run *run, Field *field)
{
    int leaves = probe_leaf_count(field->radius);
    for (int i = 0; i < leaves; i++) {
        field->hull[i] = (Interval){INFINITY, -INFINITY};
    }
    for (int i = 0; i < LENGTH(field->presences); i++) {
        Presence *presence = field->presences->pdata[i];
        widen(run, field, presence->member);
        ITEMS(field->spots, Spot)[i].bucket = NONE;
        move_later(run, presence);
    }
    field->uniform = true;
    for (int i = 0; i < leaves; i++) {
        field->uniform &= field->hull[i].low == field->hull[i].high;
    }
    // A radius that has grown once may go on growing.
    double widest = widest_radius(field);
    field->widest =
        field->widest > 0 && widest > field->widest && !field->uniform ? 1.25 * widest : widest;
    field->skin = MAX(0.25 * field->widest, 0.5 * spacing(run, field));
    field->skin = field->skin > 0 ? field->skin : 1;
    field->cell_size = field->widest + 2 * field->skin;
    field->bucket_count = 1U << g_bit_storage(field->presences->len + 8);
    g_free(field->buckets);
    field->buckets = g_new0(int, field->bucket_count);
    field->unfit = false;
    field->moves = 0;
}

// A cell's number, of which the low bits are its bucket.
static uint32_t cell_of(const Presence *presence)
{
    uint32_t number = 0;
    for (int axis = 0; axis < presence->field->reach->dimensions; axis++) {
        // Made positive, so that cutting off the fraction rounds down.
        double cell =
            CLAMP(presence->anchor[axis] / presence->field->cell_size, -2e9, 2e9) + 0x1p31;
        number += (uint32_t)cell * STRIDES[axis];
    }
    return number;
}

static double length_of(const double *v)
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

// Takes a presence's series from its member's piece, and the sizes of the terms past the second.
static void read_piece(Run *run, Presence *presence, double *rest)
{
    Island *island = presence->member->island;
    const Motion *motion = &island->motion;
    const int *positions = positions_of(run, presence);
    island_fill(run, island);
    double since = moment_since(run->now, island->origin);
    presence->degree = motion->degree;
    presence->end = island->origin.high + motion->length;
    memset(rest, 0, (motion->degree + 1) * sizeof(double));
    for (int axis = 0; axis < presence->field->reach->dimensions; axis++) {
        int slot = presence->member->slots[run->plan->variables[positions[axis]].local];
        const double *its = motion_piece(motion) + motion->kernel->track_of[slot];
        double c[HIGHEST_DEGREE + 1];
        c[0] = c[1] = c[2] = 0;
        for (int k = 0; k <= motion->degree; k++) {
            c[k] = its[k * motion->kernel->track_count];
        }
        polynomial_shift(c, motion->degree, since);
        presence->anchor[axis] = c[0];
        presence->velocity[axis] = c[1];
        presence->bend[axis] = c[2];
        for (int k = 3; k <= motion->degree; k++) {
            rest[k] += fabs(c[k]);
        }
    }
}

static void anchor(Run *run, Presence *presence)
{
    Field *field = presence->field;
    double rest[HIGHEST_DEGREE + 1];
    if (presence->degree > 2) {
        read_piece(run, presence, rest);
    } else {
        // It has only wandered, along a parabola that it knows itself.
        double lag = run->now.high - presence->since;
        for (int axis = 0; axis < AXES; axis++) {
            presence->anchor[axis] += (presence->velocity[axis] + presence->bend[axis] * lag) * lag;
            presence->velocity[axis] += 2 * presence->bend[axis] * lag;
        }
    }
    double speed = length_of(presence->velocity);
    double share = (presence->degree > 2 ? 0.9 : 1) * field->skin;
    double left = MAX(presence->end - run->now.high, 0);
    double span = 2 * share / (speed + sqrt(speed * speed + 4 * length_of(presence->bend) * share));
    span = span < left ? span : left;
    presence->stray = 0;
    while (presence->degree > 2 && (presence->stray = polynomial_value(rest, 1, presence->degree,
                                                                       span)) > 0.1 * field->skin) {
        span *= 0.7;
    }
    presence->since = run->now.high;
    presence->until = run->now.high + span;
    memcpy(ITEMS(field->spots, Spot)[presence->index].anchor, presence->anchor,
           sizeof presence->anchor);
    enter_bucket(field, presence->index, (int)(cell_of(presence) & (field->bucket_count - 1)));
    if (span < left * (1 - 1e-9)) {
        queue_set(&run->queue, &presence->alarm,
                  MAX(presence->until, run->now.high + 4 * run_grain(run)));
        field->moves++;
    } else {
        queue_remove(&run->queue, &presence->alarm);
    }
}

// A bound from below on the distance of two members, from now until either is anchored anew.
// Infinity if that is out of reach. `fresh` has just been anchored.
static double closest(const Presence *fresh, const Presence *other)
{
    double lag = fresh->since - other->since;
    double span = MAX(MIN(fresh->until, other->until) - fresh->since, 0);
    double gap[AXES];
    double bend[AXES];
    double velocity[AXES];
    double along = 0;
    double squared = 0;
    for (int i = 0; i < AXES; i++) {
        gap[i] =
            other->anchor[i] + (other->velocity[i] + other->bend[i] * lag) * lag - fresh->anchor[i];
        bend[i] = other->bend[i] - fresh->bend[i];
        // The chord of the parabola, which strays from it by a quarter of the bend.
        velocity[i] =
            other->velocity[i] + 2 * other->bend[i] * lag - fresh->velocity[i] + bend[i] * span;
        along -= gap[i] * velocity[i];
        squared += velocity[i] * velocity[i];
    }
    double when = along / (squared + DBL_MIN);
    when = when > 0 ? when : 0;
    when = when < span ? when : span;
    for (int i = 0; i < AXES; i++) {
        gap[i] += velocity[i] * when;
    }
    bool straight = bend[0] == 0 && bend[1] == 0 && bend[2] == 0;
    double doubt = fresh->stray + other->stray + (straight ? 0 : length_of(bend) * span * span / 4);
    double far = fresh->field->widest + doubt;
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] > far * far ? INFINITY
                                                                           : length_of(gap) - doubt;
}

static double radius_of(Run *run, const Field *field, Instance *elder, Instance *younger)
{
    Binding bindings[] = {{.target = elder}, {.target = younger}, {.target = field->loop->owner}};
    double radius;
    run_read(run, field->radius, &(Instance){.class = field->loop->class, .bindings = bindings},
             &radius);
    return radius * PADDING;
}

static void meet(Run *run, const Presence *presence, const Presence *other, double distance)
{
    const Field *field = presence->field;
    bool elder = presence->member->serial < other->member->serial;
    Instance *first = elder ? presence->member : other->member;
    Instance *second = elder ? other->member : presence->member;
    if (first->class != binding_class(run, field, 0) ||
        second->class != binding_class(run, field, 1) ||
        (!field->uniform && distance > radius_of(run, field, first, second))) {
        return;
    }
    memory_fetch(other->member, sizeof(Instance) + CACHE_LINE);
    memory_fetch(other->member->island, MOST_FETCHED);
    Instance *link = NULL;
    for (const Chain *chain = presence->member->users; chain && !link; chain = chain->next) {
        Instance *user = ((const Binding *)chain)->user;
        link = user->field == field && !user->dead && user->bindings[elder].target == other->member
                   ? user
                   : NULL;
    }
    if (!link) {
        instance_link(run, field->loop, first, second);
    }
}

static void examine(Run *run, const Presence *presence, const int *near, int count)
{
    void *const *all = presence->field->presences->pdata;
    for (int i = 0; i < count; i++) {
        __builtin_prefetch(all[near[i]]);
        __builtin_prefetch(&((const Presence *)all[near[i]])->velocity[AXES - 1]);
        __builtin_prefetch(&((const Presence *)all[near[i]])->until);
    }
    for (int i = 0; i < count; i++) {
        double distance = closest(presence, all[near[i]]);
        if (distance <= presence->field->widest) {
            meet(run, presence, all[near[i]], distance);
        }
    }
}

static void search(Run *run, const Presence *presence)
{
    const Field *field = presence->field;
    const Spot *spots = ITEMS(field->spots, Spot);
    int axes = field->reach->dimensions;
    uint32_t home = cell_of(presence);
    // The buckets are walked side by side, so that their misses in memory overlap.
    int places[3 * 3 * 3 + 1];
    int open = 0;
    for (int z = -(axes > 2); z <= (axes > 2); z++) {
        for (int y = -(axes > 1); y <= (axes > 1); y++) {
            for (int x = -1; x <= 1; x++) {
                uint32_t cell = home + x * STRIDES[0] + y * STRIDES[1] + z * STRIDES[2];
                places[open] = field->buckets[cell & (field->bucket_count - 1)] - 1;
                open += places[open] != NONE;
            }
        }
    }
    int near[BATCH + G_N_ELEMENTS(places)];
    int count = 0;
    while (open) {
        int left = 0;
        for (int j = 0; j < open; j++) {
            int i = places[j];
            double apart = 0;
            for (int axis = 0; axis < AXES; axis++) {
                double gap = spots[i].anchor[axis] - presence->anchor[axis];
                apart += gap * gap;
            }
            near[count] = i;
            count += (apart <= field->cell_size * field->cell_size) & (i != presence->index);
            places[left] = spots[i].next - 1;
            left += places[left] != NONE;
        }
        open = left;
        if (count >= BATCH) {
            examine(run, presence, near, count);
            count = 0;
        }
    }
    examine(run, presence, near, count);
}

void fields_update(Run *run)
{
    for (int i = 0; i < LENGTH(run->fields); i++) {
        Field *field = run->fields->pdata[i];
        if (field->unfit || field->moves > MOVES_PER_MEMBER * (int64_t)field->presences->len) {
            fit(run, field);
        }
    }
    for (int i = 0; i < LENGTH(run->moving); i++) {
        if (run->moving->pdata[i]) {
            anchor(run, run->moving->pdata[i]);
        }
    }
    for (int i = 0; i < LENGTH(run->moving); i++) {
        Presence *presence = run->moving->pdata[i];
        if (presence) {
            presence->moving = 0;
            search(run, presence);
        }
    }
    run_work(run, 50 * (int64_t)run->moving->len);
    run->moving->len = 0;
}
