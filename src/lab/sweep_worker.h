// One thread's part in a sweep: doing single runs.
#pragma once

#include "lab/sweep.h"

#include <stdatomic.h>

// Locks a mutex for the rest of the block.
#define HOLD(mutex) G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(mutex)

// What the threads of a sweep share.
typedef struct {
    const Sweep *sweep;
    const SweepOutput *output;
    GMutex session; // whoever holds it may use the lab and its session
    atomic_bool stopping;
} Crew;

// Neighbouring runs, and what they have given.
typedef struct {
    int64_t first;
    int count;
    int done;
    int failures;
    GString *text;
    GPtrArray *prints; // the lines that the model printed
} Batch;

typedef struct Worker Worker;

// Both need the session. The warnings of a worker's runs go to the lab when it is freed.
Worker *worker_new(Crew *crew);
void worker_free(Worker *worker);

// Does the batch's runs, or as many as it can before the crew stops.
void worker_do(Worker *worker, Batch *batch);
