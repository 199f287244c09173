// The state of a run at one time, from which another can go on with other parameters. The two may
// be of different flat models, so everything is matched by name.
#pragma once

#include "engine/run.h"

typedef struct Snapshot Snapshot;

// Of a run whose values can be read.
Snapshot *snapshot_take(Run *run);
void snapshot_free(Snapshot *snapshot);

// Brings a run that has just been prepared into that state, and borrows the snapshot for as long as
// the run goes. Members that had been terminated end, and those that had been created come back
// with the parameters that they had. The clauses and ticks that had fired do not fire again.
RunStatus snapshot_restore(const Snapshot *snapshot, Run *run);

// For the engine: whether a clause had fired, and its condition has held since.
bool snapshot_is_spent(const Snapshot *snapshot, const Run *run, const Instance *instance,
                       int clause);
