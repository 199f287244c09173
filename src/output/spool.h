// A CSV table whose columns grow while it is written: it waits in temporary files.
#pragma once

#include "output/sink.h"

typedef struct Spool Spool;

// NULL, with an error, if no temporary file can be made.
Spool *spool_new(Diagnostics *diagnostics);

// Takes the text of the header, without its newline.
Sink *spool_header(Spool *spool);

// Adds a row of `width` cells, without its newline. False if it cannot be written.
bool spool_add(Spool *spool, const GString *row, size_t width);

// Writes the table to `out`, unless that is NULL, with its rows filled up to `width` cells, and
// frees the spool. False, with an error, if a temporary file failed.
bool spool_finish(Spool *spool, size_t width, Sink *out, Diagnostics *diagnostics);
