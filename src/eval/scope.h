// Local names, and what a name means where it stands.
#pragma once

#include "eval/counted.h"

typedef struct Passage Passage;

typedef struct {
    const char *name;
    Value value;       // retained; FAILURE while the name has none
    int statement;     // of the scope's block, that defines it when it is needed; or NONE
    Progress progress; // of that
} Binding;

enum { FEW_BINDINGS = 6 };

// A scope stays where it is started.
struct Scope {
    Scope *parent; // within the same function or model
    Module *module;
    Value self;     // the object whose names come next, or NOTHING
    Passage *block; // of `always`, if this is its scope
    int count;
    Binding *bindings;
    GHashTable *places; // each name's index + 1, if there are many
    Binding few[FEW_BINDINGS];
};

void scope_start(Scope *scope, Module *module, Value self);
void scope_start_within(Scope *scope, Scope *parent);
void scope_clear(Scope *scope);

// The binding of a name in this scope alone, or NULL. Valid until a name is added.
Binding *scope_find(const Scope *scope, const char *name);

// Borrows the name.
Binding *scope_set(Scope *scope, const char *name, Value value);

// The value of a local name, here or in the scopes around; NOTHING if there is none.
Value scope_local(Session *session, Scope *scope, const char *name, Span span);

// Whether a local name or one of the object's hides what else the name may mean.
bool scope_owns(const Scope *scope, const char *name);

// The value of a name of any kind; NOTHING if there is none.
Value scope_lookup(Session *session, Scope *scope, const char *name, Span span);

// The value of a TREE_NAME, or an error. `primed` says that its derivative is wanted.
Value scope_read(Session *session, Scope *scope, const Tree *name, bool primed);

// Reports a name that means nothing, with a hint. `names` are those that would, but for the
// module's and the built-in ones.
void report_unknown_name(Session *session, Module *module, const Tree *name, GPtrArray *names);

// Whether it names a built-in function or number.
bool name_is_built_in(const Session *session, const char *name);
