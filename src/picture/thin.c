#include "picture/thin.h"

#include <stdint.h>

enum { MARGIN = 2, MEMORY_BITS = 18, LONG_CURVE = 20000 };

static Point place(Point point, Lattice lattice)
{
    return (Point){scale_share(lattice.x, point.x) * lattice.width,
                   (1 - scale_share(lattice.y, point.y)) * lattice.height};
}

// NaN for a point that has no place.
static double column_of(Point point, Lattice lattice)
{
    bool placed = isfinite(point.x) && isfinite(point.y) && (!lattice.y->log || point.y > 0) &&
                  (!lattice.x->log || point.x > 0);
    return placed ? floor(scale_share(lattice.x, point.x) * lattice.width) : NAN;
}

static void break_line(GArray *points)
{
    if (LENGTH(points) > 0 && !isnan(ITEMS(points, Point)[LENGTH(points) - 1].x)) {
        PUSH(points, Point, NAN, NAN);
    }
}

GArray *thin_series(const Series *series, Lattice lattice)
{
    const Point *points = ITEMS(series->points, Point);
    int count = LENGTH(series->points);
    GArray *kept = g_array_new(false, false, sizeof(Point));
    for (int first = 0, last = 0; first < count; first = ++last) {
        double column = column_of(points[first], lattice);
        if (isnan(column)) {
            break_line(kept);
            continue;
        }
        int lowest = first;
        int highest = first;
        while (last + 1 < count && column_of(points[last + 1], lattice) == column) {
            last++;
            lowest = points[last].y < points[lowest].y ? last : lowest;
            highest = points[last].y > points[highest].y ? last : highest;
        }
        int picks[] = {first, MIN(lowest, highest), MAX(lowest, highest), last};
        for (int i = 0; i < 4; i++) {
            if (i == 0 || picks[i] != picks[i - 1]) {
                g_array_append_val(kept, points[picks[i]]);
            }
        }
    }
    return kept;
}

// Narrows the shares of a line that lie between two sides (Liang and Barsky).
static void clip_shares(Extent *shares, double from, double to, double low, double high)
{
    if (from != to) {
        double a = (low - from) / (to - from);
        double b = (high - from) / (to - from);
        *shares = (Extent){fmax(shares->low, fmin(a, b)), fmin(shares->high, fmax(a, b))};
    } else if (from < low || from > high) {
        *shares = (Extent){1, 0};
    }
}

static Point between(Point a, Point b, double share, Point low, Point high)
{
    Point point = share == 1 ? b : (Point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
    return (Point){CLAMP(point.x, low.x, high.x), CLAMP(point.y, low.y, high.y)};
}

bool clip_line(Point *from, Point *to, Point low, Point high)
{
    Point a = *from;
    Point b = *to;
    Extent shares = {0, 1};
    clip_shares(&shares, a.x, b.x, low.x, high.x);
    clip_shares(&shares, a.y, b.y, low.y, high.y);
    if (shares.low > shares.high || !isfinite(b.x - a.x) || !isfinite(b.y - a.y)) {
        return false;
    }
    *from = between(a, b, shares.low, low, high);
    *to = between(a, b, shares.high, low, high);
    return true;
}

// Whether a line between the same two dots came before, as on each lap of an orbit. The memory
// may forget, which costs only time.
static bool is_repeat(uint64_t *memory, Point from, Point to)
{
    double ends[] = {from.x, from.y, to.x, to.y};
    uint64_t key = 0;
    for (int i = 0; i < 4; i++) {
        key = key << 16 | (uint16_t)(ends[i] + MARGIN + 1);
    }
    uint64_t *slot = &memory[key * 0x9e3779b97f4a7c15U >> (64 - MEMORY_BITS)];
    bool repeat = *slot == key;
    *slot = key;
    return repeat;
}

GArray *thin_and_place(const Series *series, Lattice lattice)
{
    g_autoptr(GArray) thinned = thin_series(series, lattice);
    const Point *points = ITEMS(thinned, Point);
    int count = LENGTH(thinned);
    g_autofree uint64_t *memory = count > LONG_CURVE ? g_new0(uint64_t, 1 << MEMORY_BITS) : NULL;
    Point low = {-MARGIN, -MARGIN};
    Point high = {lattice.width + MARGIN, lattice.height + MARGIN};

    GArray *placed = g_array_new(false, false, sizeof(Point));
    Point pen = {NAN, NAN};
    for (int i = 0; i < count; i++) {
        Point to = place(points[i], lattice);
        Point from = i > 0 && !isnan(points[i - 1].x) ? place(points[i - 1], lattice) : to;
        if (!clip_line(&from, &to, low, high) || (memory && is_repeat(memory, from, to))) {
            continue;
        }
        if (from.x != pen.x || from.y != pen.y) {
            break_line(placed);
            g_array_append_val(placed, from);
        }
        g_array_append_val(placed, to);
        pen = to;
    }
    return placed;
}
