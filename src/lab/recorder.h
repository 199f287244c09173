// Takes a run from one smooth stretch to the next, and fits curves to some of its variables.
#pragma once

#include "lab/simulation.h"

typedef struct {
    Track track;
    Instance *instance; // NULL while it is not alive
    Curve *curve;
} Tape;

// Gives the simulation an empty curve for the track.
Tape tape_new(Simulation *simulation, Track track);

// Runs the prepared machine up to `end`. The observer is the run's, and keeps the tapes' instances.
RunStatus tapes_record(Simulation *simulation, Tape *tapes, int count, double end,
                       const Observer *observer);
