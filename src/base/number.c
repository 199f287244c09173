#include "base/number.h"

#include "base/decimal.h"
#include "base/limits.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIGITS = 17,
    LOWEST_PLAIN = -4, // powers of ten that are written without an exponent
    HIGHEST_PLAIN = 15,
};

// Eight digits at once, with leading zeros: each step halves the groups in all lanes of a word.
static void write_eight(char *out, uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t upper = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = upper | (fours - 100 * upper) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    uint64_t text = GUINT64_TO_LE((tens | (twos - 10 * tens) << 8) + 0x3030303030303030);
    memcpy(out, &text, sizeof text);
}

static int count_digits(uint64_t value)
{
    static const uint64_t powers[] = {1E0, 1E1,  1E2,  1E3,  1E4,  1E5,  1E6,  1E7,  1E8,
                                      1E9, 1E10, 1E11, 1E12, 1E13, 1E14, 1E15, 1E16, 1E17};
    int guess = (64 - __builtin_clzll(value)) * 1233 >> 12; // 1233 / 4096 is log10(2)
    return guess + (value >= powers[guess]);
}

static char *write_exponent(char *out, int power)
{
    char digits[8];
    int count = count_digits((uint64_t)abs(power));
    write_eight(digits, (uint64_t)abs(power));
    *out++ = 'e';
    if (power < 0) {
        *out++ = '-';
    }
    return mempcpy(out, digits + 8 - count, (size_t)count);
}

// Copies are of a fixed size, which takes a few instructions; what lies past the end is not used.
static char *write_decimal(char *out, Decimal decimal)
{
    char padded[3 * MOST_DIGITS];
    memset(padded, '0', sizeof padded);
    padded[0] = (char)('0' + decimal.digits / 10000000000000000);
    write_eight(padded + 1, decimal.digits / 100000000 % 100000000);
    write_eight(padded + 9, decimal.digits % 100000000);

    int count = count_digits(decimal.digits);
    const char *digits = padded + MOST_DIGITS - count;
    int power = decimal.exponent + count - 1;
    bool plain = power >= LOWEST_PLAIN && power <= HIGHEST_PLAIN;

    if (plain && power < 0) {
        memset(out, '0', 1 - LOWEST_PLAIN);
        out[1] = '.';
        memcpy(out + 1 - power, digits, MOST_DIGITS);
        return out + 1 - power + count;
    }
    int whole = plain ? power + 1 : 1;
    memcpy(out, digits, MOST_DIGITS - 1);
    out[whole] = '.';
    memcpy(out + whole + 1, digits + whole, MOST_DIGITS - 1);
    out += count > whole ? count + 1 : whole;
    return plain ? out : write_exponent(out, power);
}

char *number_write(char *out, double value)
{
    if (value < 0) {
        *out++ = '-';
    }
    if (value == 0) {
        *out = '0';
        return out + 1;
    }
    if (!isfinite(value)) {
        return mempcpy(out, isnan(value) ? "nan" : "inf", 3);
    }
    return write_decimal(out, decimal_shortest(fabs(value)));
}

// Skips a whole number, unless it is too large for a width or a precision.
static const char *skip_count(const char *text)
{
    char *end = NULL;
    bool fits = g_ascii_isdigit(*text) && strtoul(text, &end, 10) <= MAX_FORMAT_DIGITS;
    return fits ? end : text;
}

bool number_format_is_valid(const char *format)
{
    const char *dot = skip_count(format + (*format == '+'));
    if (*dot != '.') {
        return false;
    }
    const char *letter = skip_count(dot + 1);
    return letter > dot + 1 && (!*letter || (strchr("feg", *letter) && !letter[1]));
}

void number_append(GString *out, double value, const char *format)
{
    char text[DBL_MAX_10_EXP + MAX_FORMAT_DIGITS + NUMBER_SIZE];
    if (!format || isnan(value)) {
        g_string_append_len(out, text, number_write(text, value) - text);
        return;
    }
    bool has_letter = g_ascii_isalpha(format[strlen(format) - 1]);
    g_autofree char *conversion = g_strconcat("%", format, has_letter ? "" : "g", NULL);
    g_string_append(out, g_ascii_formatd(text, sizeof text, conversion, value == 0 ? 0 : value));
}
