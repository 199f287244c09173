#include "media/quantise.h"

#include <glib.h>
#include <math.h>

// Colours are sorted into bins by the high six bits of each part.
enum { BIN_COUNT = 1 << 18 };

typedef struct {
    uint32_t colour; // the one with the longest run
    uint32_t longest;
    float pixels;
    float gap; // the squared distance to the nearest chosen colour
} Bin;

struct Census {
    Bin bins[BIN_COUNT];
};

struct Matcher {
    const Colours *colours;
    uint8_t nearest[BIN_COUNT]; // its index plus one, or 0
};

static int bin_of(uint32_t colour)
{
    return (int)((colour >> 6 & 0x3f000) | (colour >> 4 & 0xfc0) | (colour >> 2 & 0x3f));
}

static int gap_between(uint32_t colour, const uint8_t *parts)
{
    int red = (int)(colour >> 16 & 0xff) - parts[0];
    int green = (int)(colour >> 8 & 0xff) - parts[1];
    int blue = (int)(colour & 0xff) - parts[2];
    return 3 * red * red + 4 * green * green + 2 * blue * blue;
}

Census *census_new(void)
{
    return g_new0(Census, 1);
}

void census_add(Census *census, const uint32_t *pixels, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pixels[end] == pixels[first]) {
            end++;
        }
        Bin *bin = &census->bins[bin_of(pixels[first])];
        bin->pixels += (float)(end - first);
        if (end - first > bin->longest) {
            bin->longest = end - first;
            bin->colour = pixels[first];
        }
    }
}

// Takes, again and again, the colour whose lack would show the most.
Colours census_finish(Census *census)
{
    int count = 0;
    Bin *bins = census->bins;
    for (int i = 0; i < BIN_COUNT; i++) {
        if (bins[i].pixels > 0) {
            bins[count++] = (Bin){bins[i].colour, 0, powf(bins[i].pixels, 0.7F), 1e6F};
        }
    }

    Colours colours = {0};
    while (colours.count < MIN(count, MAX_COLOURS)) {
        const Bin *worst = bins;
        for (const Bin *bin = bins; bin < bins + count; bin++) {
            worst = bin->gap * bin->pixels > worst->gap * worst->pixels ? bin : worst;
        }
        uint8_t *parts = &colours.parts[(size_t)3 * colours.count++];
        for (int part = 0; part < 3; part++) {
            parts[part] = worst->colour >> (16 - 8 * part);
        }
        for (Bin *bin = bins; bin < bins + count; bin++) {
            bin->gap = fminf(bin->gap, (float)gap_between(bin->colour, parts));
        }
    }
    g_free(census);
    return colours;
}

Matcher *matcher_new(const Colours *colours)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->colours = colours;
    for (int i = 0; i < colours->count; i++) {
        const uint8_t *parts = &colours->parts[(size_t)3 * i];
        matcher->nearest[bin_of(parts[0] << 16 | parts[1] << 8 | parts[2])] = i + 1;
    }
    return matcher;
}

// From the middle of the bin, so that the answer does not depend on who asks first.
static uint8_t find_nearest(const Colours *colours, uint32_t colour)
{
    uint32_t middle = (colour & 0xfcfcfc) | 0x020202;
    int nearest = 0;
    int least = G_MAXINT;
    for (int i = 0; i < colours->count; i++) {
        int gap = gap_between(middle, &colours->parts[(size_t)3 * i]);
        nearest = gap < least ? i : nearest;
        least = MIN(gap, least);
    }
    return nearest;
}

void matcher_map(Matcher *matcher, const uint32_t *pixels, uint8_t *indices, size_t count)
{
    for (size_t i = 0; i < count;) {
        uint32_t colour = pixels[i];
        uint8_t *known = &matcher->nearest[bin_of(colour)];
        if (*known == 0) {
            *known = find_nearest(matcher->colours, colour) + 1;
        }
        for (uint8_t index = *known - 1; i < count && pixels[i] == colour; i++) {
            indices[i] = index;
        }
    }
}
