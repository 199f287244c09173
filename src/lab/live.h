// The live page's side in hyb: it watches a file, and runs its model with the values that are
// asked.
#pragma once

#include "lab/look.h"
#include "lab/subject.h"

typedef struct Live Live;

// Borrows all of them for its life. `overrides` are a lab's, and `script` is the page's.
Live *live_new(const Request *request, const char *const *overrides, const Look *look,
               const char *script, double time_limit);

// Cancels the run that is going on, and any that comes later.
void live_halt(Live *live);
void live_free(Live *live);

// For the server, with the Live as its context. The paths are:
//   /       the page
//   /model  the file's version and parameters
//   /run    a run, with `set.NAME` for each chosen value. With `stage` and `at`, it goes on from
//           that time of an earlier run. It cancels any run that was asked for before it.
Answer live_answer;
