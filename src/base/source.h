// Source files, and places in them.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *path; // as the user would write it
    const char *text; // UTF-8, ending in a NUL
    size_t length;
} Source;

// The bytes from `start` up to `end`. A span with no source stands for no place.
typedef struct {
    const Source *source;
    uint32_t start;
    uint32_t end;
} Span;

// The line on which the span starts, from 1.
int span_line(Span span);
