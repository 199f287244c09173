// A Run with what is needed to read it by name. One is kept with each flat model, so that a script
// lowers and compiles it once; each thread of a sweep has its own.
#pragma once

#include "engine/run.h"
#include "eval/model.h"
#include "expr/walk.h"

// The variables of a class as a tree of their names: "ball.p[0]" is item 0 of field "p" of "ball".
typedef struct Name {
    int variable;       // or NONE
    const char *table;  // the name of the table that it stands for, or NULL
    GHashTable *fields; // Name; or NULL
    GPtrArray *items;   // Name, or NULL in a gap; or NULL
} Name;

// The columns and parameters of a class.
typedef struct {
    int *variables;
    int count;
    Probe *probe;
    Name *names;
    GHashTable *by_name; // their places in `variables`
} Readable;

typedef struct {
    const Flat *flat;
    Run *run;
    Arena *arena;
    Readable *classes; // each is filled in when it is first needed
    int *places;       // by variable: its index among the readable ones of its class
    Probe **probes;    // by variable, for it alone
    // For lab/hazard.h.
    GArray **hazards;  // by variable
    Expr *definitions; // by variable
    NodeMap *seen;

    // A stepwise model's variables are found by name, in whichever successor the run has come to.
    GPtrArray *latecomers; // Variable: columns of successors only, numbered after the model's own
    GHashTable *numbers;   // of all columns, from 1, by name
    GArray *present;       // int: by number, the successor's variable from 1, or 0
    int64_t shape;         // of the run, for which that holds
} Machine;

// The first for a flat model must be made before any other thread uses that model.
Machine *machine_new(const Flat *flat);
void machine_free(Machine *machine);

// The one that is kept with the setup's flat model.
Machine *machine_of(const Setup *setup);

// These need a run that has been prepared.
const Readable *machine_readable(Machine *machine, int class);
double machine_read(Machine *machine, Instance *instance, int variable);
void machine_read_all(Machine *machine, int class, Instance *instance, double *values);

// Takes note of the columns that a stepwise model has now. One that it has not reads as NaN.
void machine_follow(Machine *machine);

// A variable of the model, or a latecomer.
const Variable *machine_variable(const Machine *machine, int variable);

const Name *machine_names(Machine *machine, int class);

// The readable variable of that very name, or NONE.
int machine_find(Machine *machine, int class, const char *name);
