// Composing a system from the classes of some instances.
#pragma once

#include "lower/plan.h"
#include "lower/system.h"

// A hold that a system is to have.
typedef struct {
    HoldKind kind;
    int identity; // unique among the holds of its actor
    int actor;    // whose clause or guard it is
    int clause;   // contact: the impact's index in that class
    int inside;   // contact: see Hold
    SlotKey guard;
    int first_key; // slide: where its slots begin in the cast's `keys`
    int key_count;
} HoldSpec;

typedef struct {
    int class;
    int first_role; // inside: where its roles begin in the cast's `roles`
    int dead;       // outside: all its variables are constants
} Actor;

// Instances, told apart only by their classes and by how they reach each other. Casts with equal
// bytes have the same system.
typedef struct {
    int inside_count; // the actors of the system itself, which come first
    int root;         // the root's actor
    GArray *actors;   // Actor
    GArray *roles;    // int: the actor for each of the roles in the plan of an actor's class
    GArray *holds;    // HoldSpec
    GArray *keys;     // SlotKey
} Cast;

// NULL, with errors, if the equations cannot be solved. With `sampled`, kinks get no guards.
// A hold that does not fit the system is left out.
System *system_compose(Plan *plan, const Cast *cast, bool sampled, Diagnostics *diagnostics);
