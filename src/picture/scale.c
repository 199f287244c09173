#include "picture/scale.h"

#include <stdlib.h>
#include <string.h>

static const double SLACK = 1e-6; // of a step: data may pass a tick by rounding alone
static const double FLAT = 1e-13; // a relative spread below this is rounding noise
static const double PADDING = 0.05;
static const double HUGE_END = 1e300; // ends beyond this would overflow their difference

double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    double lead = least / power * (1 - SLACK);
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static int exponent_of(double value)
{
    return (int)floor(log10(fabs(value)) + 1e-14);
}

// Writes `value` down to the digit of `step`, in a form that suits numbers as large as `largest`.
static void write_label(char *label, double value, double step, double largest)
{
    char format[16];
    if (value == 0) {
        g_strlcpy(label, "0", TICK_LABEL_SIZE);
    } else if (largest < 1e6 && largest >= 1e-3) {
        g_snprintf(format, sizeof format, "%%.%df", MAX(0, -exponent_of(step)));
        g_ascii_formatd(label, TICK_LABEL_SIZE, format, value);
    } else {
        int decimals = CLAMP(exponent_of(value) - exponent_of(step), 0, 16);
        g_snprintf(format, sizeof format, "%%.%de", decimals);
        g_ascii_formatd(label, TICK_LABEL_SIZE, format, value);
        char *exponent = strchr(label, 'e');
        g_snprintf(exponent, 6, "e%ld", strtol(exponent + 1, NULL, 10));
    }
}

Scale scale_stepped(Extent range, double step)
{
    Scale scale = {.range = range};
    double first = ceil(range.low / step - SLACK);
    double last = floor(range.high / step + SLACK);
    double largest = fmax(fabs(first), fabs(last)) * step;
    while (scale.count < MAX_TICKS && first + scale.count <= last) {
        Tick *tick = &scale.ticks[scale.count];
        tick->value = (first + scale.count++) * step;
        write_label(tick->label, tick->value, step, largest);
    }
    return scale;
}

// The limits, or else the data, widened to a stretch that can be divided. A log axis is worked
// in exponents.
static Extent settle(Extent data, Extent limits)
{
    if (!(data.low <= data.high)) {
        data = (Extent){0, 1};
    }
    Extent range = {isnan(limits.low) ? fmin(data.low, limits.high) : limits.low,
                    isnan(limits.high) ? fmax(data.high, limits.low) : limits.high};
    range = (Extent){CLAMP(range.low, -HUGE_END, HUGE_END), CLAMP(range.high, -HUGE_END, HUGE_END)};
    double size = fmax(fabs(range.low), fabs(range.high));
    if (range.high - range.low <= fmax(FLAT * size, 1 / HUGE_END)) {
        double half = size > 1e3 / HUGE_END ? size / 10 : 1;
        range = (Extent){range.low - half, range.high + half};
    }
    return range;
}

static Extent extend(Extent range, Extent limits, Ends ends, double step)
{
    double room = ends == ENDS_PADDED ? PADDING * (range.high - range.low) : 0;
    Extent wide = {range.low - room, range.high + room};
    if (ends == ENDS_ROUND) {
        wide.low = floor(range.low / step + SLACK) * step;
        wide.high = ceil(range.high / step - SLACK) * step;
    }
    return (Extent){isnan(limits.low) ? wide.low : range.low,
                    isnan(limits.high) ? wide.high : range.high};
}

static Extent exponents(Extent range)
{
    return (Extent){log10(range.low), log10(range.high)};
}

static Scale fit_log(Extent data, Extent limits, Ends ends, int intervals)
{
    Extent powers = settle(exponents(data), exponents(limits));
    double step = round_step(fmax(1, (powers.high - powers.low) / intervals));
    powers = extend(powers, limits, ends, step);
    Extent range = {pow(10, fmax(powers.low, -307)), pow(10, fmin(powers.high, 308))};
    double decades = powers.high - powers.low;
    if (decades < 1) {
        Scale narrow = scale_stepped(range, round_step((range.high - range.low) / intervals));
        narrow.log = true;
        return narrow;
    }

    Scale scale = {.range = range, .log = true};
    bool plain = powers.low > -3.5 && powers.high < 5.5;
    int digits = step == 1 && decades <= 6 ? 9 : 1;
    for (int power = (int)(floor(powers.low / step) * step); power <= powers.high + SLACK;
         power += (int)step) {
        for (int digit = 1; digit <= digits && scale.count < MAX_TICKS; digit++) {
            double value = digit * pow(10, power);
            if (fabs(scale_share(&scale, value) - 0.5) > 0.5 + SLACK) {
                continue;
            }
            Tick *tick = &scale.ticks[scale.count++];
            tick->value = value;
            if (digit == 1 || ((digit == 2 || digit == 5) && 3 * decades <= intervals)) {
                write_label(tick->label, value, value, plain ? 1 : INFINITY);
            }
        }
    }
    return scale;
}

Scale scale_fit(Extent data, const FigureAxis *axis, Ends ends, int intervals)
{
    intervals = CLAMP(intervals, 2, MAX_TICKS / 4);
    if (axis->log) {
        return fit_log(data, axis->limits, ends, intervals);
    }
    Extent range = settle(data, axis->limits);
    double step = round_step((range.high - range.low) / intervals);
    Scale scale = scale_stepped(extend(range, axis->limits, ends, step), step);
    // With fewer ticks, a reader could not tell the scale.
    return scale.count >= 2 ? scale : scale_stepped(scale.range, round_step(step * 0.4));
}

static Extent centred(Extent range, double length)
{
    double middle = (range.low + range.high) / 2;
    return (Extent){middle - length / 2, middle + length / 2};
}

void scales_equalise(Scale *x, Scale *y, double width, double height, double spacing)
{
    double unit =
        fmax((x->range.high - x->range.low) / width, (y->range.high - y->range.low) / height);
    double step = round_step(spacing * unit);
    *x = scale_stepped(centred(x->range, width * unit), step);
    *y = scale_stepped(centred(y->range, height * unit), step);
}
