// The few colours that stand for all those of an animation.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_COLOURS = 255 }; // a GIF keeps one more for "as in the frame before"

typedef struct {
    int count;
    uint8_t parts[3 * MAX_COLOURS]; // red, green and blue of each
} Colours;

typedef struct Census Census;

Census *census_new(void);
void census_add(Census *census, const uint32_t *pixels, size_t count);

// Frees the census. A colour that covers large areas is kept exactly.
Colours census_finish(Census *census);

// Remembers the nearest of `Colours` to those that it has met.
typedef struct Matcher Matcher;

// Borrows the colours; freed with g_free.
Matcher *matcher_new(const Colours *colours);
void matcher_map(Matcher *matcher, const uint32_t *pixels, uint8_t *indices, size_t count);
