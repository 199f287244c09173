// What a model's text says about its names, and what passes over it have learned about them.
#pragma once

#include "eval/walker.h"

typedef enum {
    NAME_PARAMETER,
    NAME_INITIAL, // from `initially`: a state, a part, a collection or a function
    NAME_UNKNOWN,
    NAME_DEFINITION,
    NAME_SOLVED, // defined in only some branches, and read outside them: an unknown
    NAME_SUM,
    // These two are no names of the object.
    NAME_IN_BRANCH,
    NAME_IN_LOOP,
} NameKind;

enum { SCALED_ORDERS = 4 }; // higher derivatives share the scale of the last

typedef struct {
    const char *text;
    Span span;
    NameKind kind;
    int index; // of its slot in an object; a parameter's is its position
    // The statement of `always` that defines it, or that is a sum's own contribution; or NONE.
    int statement;
    Progress liveness; // of finding out the next
    bool live;         // a parameter that `always` reads, here or in a part that it is passed to

    // Lessons, which outlast a pass.
    bool pinned;  // a parameter whose value decides the shape of a member
    bool held;    // a state that is constant between events, though it stands in an `(expression)'`
    bool changes; // a collection that gains or loses members
    bool unrolled;    // a collection that must be spelled out, unless it changes
    Span unrolled_at; // what needs that

    // Of the present pass.
    struct {
        bool taken_as_fixed; // a collection
        bool varies;         // a state that moves or is reset, in some object
        bool warned;
        int scales[SCALED_ORDERS]; // each + 1, or 0 if there is none yet
    } pass;
} Name;

typedef struct {
    const Declaration *declaration;
    const Tree *tree;
    GPtrArray *names;    // Name, by index
    GHashTable *by_text; // Name
    bool contributes;    // to sums of other objects
} Blueprint;

// All that outlasts the passes of one elaboration.
typedef struct {
    Arena *arena;
    GHashTable *blueprints; // Blueprint, by Declaration
    GPtrArray *drawn_up;    // Blueprint, in order
    // "name" for each name that some `reinit` sets; "name=word" for each string that is written as
    // a value of that name, and "name=" if any of its values is no plain string.
    GHashTable *written;
    GHashTable *shapes;     // Value: of what is read before its shape is known, by `shape_key`
    GHashTable *signatures; // Signature, by its key
    GHashTable *rosters;    // Roster, by its collection
} Lessons;

// NULL, with an error, if the model introduces a name twice.
Blueprint *blueprint_of(Session *session, Lessons *lessons, const Declaration *model);

bool parameter_is_live(Session *session, Lessons *lessons, Blueprint *blueprint, Name *parameter);

// Whether the source gives a variable of that name that string as a value, or may do.
bool word_is_written(const Lessons *lessons, const char *name, const char *word);

// Calls `visit` with each TREE_NAME that a statement of `always` would define, were it new: the
// left side of an equation, or that of one in every branch.
typedef void NameVisitor(const Tree *name, void *context);
void each_defined_name(const Tree *statement, NameVisitor *visit, void *context);
