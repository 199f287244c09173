// The shortest decimal that reads back as a double: Dragonbox, for C.
#pragma once

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

// digits * 10^exponent
typedef struct {
    uint64_t digits; // below 10^17, and no multiple of 10
    int exponent;
} Decimal;

// `value` is positive and finite.
Decimal decimal_shortest(double value);

G_END_DECLS
