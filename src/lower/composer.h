// The work of composing one system, shared by the files that each do a stage of it.
#pragma once

#include "expr/derive.h"
#include "lower/compose.h"
#include "lower/equations.h"

// A call whose argument must stay on one side of a guard.
typedef struct {
    Expr function;
    Expr fault; // holds where the argument has left the domain
    int actor;
} Domain;

// An element of a unit vector as the model spells it, such as `-k * v[0] / norm(v)`.
typedef struct {
    Expr whole;
    Expr factor;
    Expr element;
} Multiple;

// A unit vector that steers the vector it is made of.
typedef struct {
    int guard;
    Expr length;
    GArray *elements;  // Expr
    GArray *multiples; // Multiple
} Heading;

typedef struct {
    Plan *plan;
    const Cast *cast;
    bool sampled;
    Diagnostics *diagnostics;
    System *system;
    Graph *graph;
    Equations equations;
    GArray *domains;         // Domain
    GArray *headings;        // Heading
    GArray *guard_of;        // int, by slot: the first guard that decides it, or NONE
    GHashTable *definitions; // those of actors outside, as they have been read
    NodeMap *motion;         // whether a node may change between events
    NodeMap *inlined;        // a node in terms of what is known
    NodeMap *scratch;
    GArray *order; // Expr: scratch
} Composer;

// Who evaluates a flat expression, and how.
typedef struct {
    Composer *composer;
    int actor;
    bool literal; // comparisons and kinks stay as they are
} Reader;

// compose.c

// The actor that `role` is to an actor.
int composer_actor(const Composer *composer, int actor, int role);

// The slot of a variable that an actor mentions, if it is inside the system; else NONE.
int composer_own_slot(const Composer *composer, int actor, int variable);

// A rewriter from the flat graph into the system's. Its map is borrowed from the plan.
Rewriter composer_rewriter(Reader *reader);

// `expr` in terms of the known slots and of roots, once the equations are solved.
Expr composer_inline(Composer *composer, Expr expr);

// The same for all the expressions that the system holds.
void composer_inline_all(Composer *composer);

// Takes a solution as the system's values, and applies it to nothing else.
void composer_adopt(Composer *composer, const Solution *solution);

// Applies `change` to every expression of the system that is a number, or to every condition.
typedef Expr Change(void *context, Expr expr);
void composer_change_numbers(Composer *composer, Change *change, void *context);
void composer_change_conditions(Composer *composer, Change *change, void *context);

#define CHANGE_EACH(array, Type, field)                                                            \
    for (int each = 0; each < LENGTH(array); each++) {                                             \
        Expr changed = change(context, ITEMS(array, Type)[each] field);                            \
        ITEMS(array, Type)[each] field = changed;                                                  \
    }

// freeze.c

// What stands for an operation between events: a comparison or a kink reads the sign of a guard.
// NONE if the operation can stay. `key` has the actor and two numbers that name the operands,
// and `name` is a number for the operation itself.
Expr freeze(Composer *composer, Op op, const Expr *operands, SlotKey key, Expr name);

// The guard on `value` that has this key; it is added if it is new.
int freeze_guard(Composer *composer, GuardKind kind, SlotKey key, Expr value);

// Whether an expression may change between events.
bool composer_moves(Composer *composer, Expr expr);

// The guard that decides a slot, or NONE. That of a level is followed by its ceiling.
int composer_guard_of(const Composer *composer, int slot);

// guards.c

// Finds where each guard is needed, and adds the checks of domains. Before solving.
void guards_find_needs(Composer *composer);

// Rewrites a guard on a distance as one on its square, which is a polynomial. After solving.
void guards_square(Composer *composer);

// Drops the guards that only output would read, and works out the tracks and all that the system
// says of its guards and triggers. Last of all.
void guards_finish(Composer *composer);

// The guards that a condition reads.
Indices guards_under(Composer *composer, Expr condition);

// knees.c

// Finds which guards are knees. Before the values are inlined.
void guards_find_knees(Composer *composer);

// sticking.c

// Adds a guard on the length of each vector that its own direction steers. After solving.
void sticking_find(Composer *composer);

// holds.c

// Adds the cast's holds to the solved system. False if the result cannot be solved.
bool holds_add(Composer *composer, const Solution *solution);
