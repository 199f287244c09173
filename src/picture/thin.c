#include "picture/thin.h"

enum { MARGIN = 2, BORDER = MARGIN + 3, LONG_CURVE = 20000 };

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
    if (MIN(a.x, b.x) >= low.x && MAX(a.x, b.x) <= high.x && MIN(a.y, b.y) >= low.y &&
        MAX(a.y, b.y) <= high.y && !isnan(a.x + a.y + b.x + b.y)) {
        return true;
    }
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

// Inks the dots that a line covers, and says whether any was blank. `inked` has BORDER more dots
// than the lattice on each side.
static bool adds_ink(bool *inked, Lattice lattice, Point from, Point to)
{
    int stride = (int)lattice.width + 2 * BORDER;
    int steps = (int)MAX(fabs(to.x - from.x), fabs(to.y - from.y)) + 1;
    Point step = {(to.x - from.x) / steps, (to.y - from.y) / steps};
    const int around[] = {0, -1, 1, -stride, stride};
    int count = lattice.broad ? G_N_ELEMENTS(around) : 1;
    bool blank = false;
    // It looks first and inks afterwards, so that a line does not hide behind itself.
    for (int pass = 0; pass <= blank; pass++) {
        for (int i = 0; i <= steps; i++) {
            bool *dot = inked + (size_t)(int)(from.y + i * step.y + BORDER + 0.5) * stride +
                        (int)(from.x + i * step.x + BORDER + 0.5);
            for (int k = 0; k < count; k++) {
                blank |= !dot[around[k]];
                dot[around[k]] |= pass;
            }
        }
    }
    return blank;
}

GArray *thin_and_place(const Series *series, Lattice lattice)
{
    g_autoptr(GArray) thinned = thin_series(series, lattice);
    const Point *points = ITEMS(thinned, Point);
    int count = LENGTH(thinned);
    size_t dots = (size_t)(lattice.width + 2 * BORDER) * (size_t)(lattice.height + 2 * BORDER);
    g_autofree bool *inked = count > LONG_CURVE ? g_new0(bool, dots) : NULL;
    Point low = {-MARGIN, -MARGIN};
    Point high = {lattice.width + MARGIN, lattice.height + MARGIN};

    GArray *placed = g_array_new(false, false, sizeof(Point));
    Point pen = {NAN, NAN};
    for (int i = 0; i < count; i++) {
        Point to = place(points[i], lattice);
        Point from = i > 0 && !isnan(points[i - 1].x) ? place(points[i - 1], lattice) : to;
        if (!clip_line(&from, &to, low, high) || (inked && !adds_ink(inked, lattice, from, to))) {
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
