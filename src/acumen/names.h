// Names that mean nothing, and what to say of them.
#pragma once

#include "acumen/library.h"

// Whether every object has a field of that name.
bool names_is_member(const char *name);

// Whether it is a field of the simulator that only enclosures and reports heed.
bool names_is_idle_setting(const char *name);

typedef struct {
    const char *message;
    const char *hint; // or NULL
} Complaint;

// Of a NAME in a model, or a FIELD of one of its objects, that the model does not declare.
Complaint names_complain(Arena *arena, const Library *library, const Blueprint *blueprint,
                         const Tree *name);

// Warns of such NAMEs in all models. Acumen minds them only when a run comes to them.
void names_check(const Library *library, Diagnostics *diagnostics);
