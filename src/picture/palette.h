// The colours that pictures use where the user names none.
#pragma once

#include <stdint.h>

enum { PALETTE_SIZE = 7, INK = 0x222222, SCENERY_GREY = 0xb8bec6 };

// As 0xrrggbb: the set of Okabe and Ito, which colour-blind readers can tell apart, with a grey
// that shows on light and dark terminals in place of their black and yellow.
static inline uint32_t palette_colour(int index)
{
    static const uint32_t COLOURS[PALETTE_SIZE] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                   0xe69f00, 0x56b4e9, 0x666666};
    return COLOURS[index % PALETTE_SIZE];
}

// For a mode, behind the curves; in an order that keeps the first from those of the first curves.
static inline uint32_t band_colour(int mode)
{
    static const int ORDER[PALETTE_SIZE] = {5, 4, 2, 3, 6, 1, 0};
    return palette_colour(ORDER[mode % PALETTE_SIZE]);
}

// Red (0), green (1) or blue (2) of a colour, in 0..1.
static inline double colour_part(uint32_t colour, int part)
{
    return ((colour >> (16 - 8 * part)) & 0xff) / 255.0;
}
