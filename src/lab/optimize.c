#include "lab/optimize.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    ROOT_SURVEY = 64,    // intervals that are tried if the ends have one sign
    MINIMUM_SURVEY = 16, // points for each dimension
    ITERATIONS = 300,
    SIMPLEX_TURNS = 2000, // for each dimension
    SIMPLEX_RESTARTS = 10,
};

static const double GOLDEN = 0.3819660112501051;
static const double PRECISION = 1e-9; // of a minimum, relative to the box

typedef struct {
    Objective *f;
    void *context;
    bool ended;
} Search;

typedef struct {
    double x;
    double y;
} Point;

static double evaluate(Search *search, const double *x)
{
    double value = 0;
    search->ended = search->ended || !search->f(search->context, x, &value);
    return value;
}

static Point point_at(Search *search, double x)
{
    return (Point){x, evaluate(search, &x)};
}

static bool same_sign(Point a, Point b)
{
    return a.y != 0 && b.y != 0 && (a.y < 0) == (b.y < 0);
}

// Chandrupatla, "A new hybrid quadratic/bisection algorithm for finding the zero of a nonlinear
// function without using derivatives", 1997. The root lies between a and b, and c was dropped last.
static Point narrow(Search *search, Point a, Point b)
{
    double floor = 1e-30 * fabs(b.x - a.x);
    double share = 0.5;
    for (int i = 0; i < ITERATIONS && !search->ended && a.y != 0 && b.y != 0; i++) {
        Point next = point_at(search, a.x + share * (b.x - a.x));
        Point c = same_sign(next, a) ? a : b;
        b = same_sign(next, a) ? b : a;
        a = next;
        double least = (2 * DBL_EPSILON * fmin(fabs(a.x), fabs(b.x)) + floor) / fabs(b.x - a.x);
        if (least > 0.5) {
            break;
        }
        double xi = (a.x - b.x) / (c.x - b.x);
        double phi = (a.y - b.y) / (c.y - b.y);
        share = 0.5;
        if (phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi) {
            share = a.y / (b.y - a.y) * c.y / (b.y - c.y) +
                    (c.x - a.x) / (b.x - a.x) * a.y / (c.y - a.y) * b.y / (c.y - b.y);
        }
        share = CLAMP(share, least, 1 - least);
    }
    return fabs(a.y) <= fabs(b.y) ? a : b;
}

SearchOutcome find_root(Objective *f, void *context, double low, double high, double *x)
{
    Search search = {f, context, false};
    Point a = point_at(&search, low);
    Point b = point_at(&search, high);
    for (int i = 1; i < ROOT_SURVEY && same_sign(a, b); i++) {
        Point next = point_at(&search, low + (high - low) * i / ROOT_SURVEY);
        *(same_sign(a, next) ? &a : &b) = next;
    }
    if (same_sign(a, b)) {
        return search.ended ? SEARCH_ENDED : SEARCH_NO_ROOT;
    }
    Point root = narrow(&search, a, b);
    *x = root.x;
    bool pole = fabs(root.y) > 1e6 * fmax(fabs(a.y), fabs(b.y));
    return search.ended ? SEARCH_ENDED : pole ? SEARCH_POLE : SEARCH_FOUND;
}

// The move from the best point to the vertex of the parabola through the three best.
static double parabolic_move(const Point *best)
{
    double r = (best[0].x - best[1].x) * (best[0].y - best[2].y);
    double q = (best[0].x - best[2].x) * (best[0].y - best[1].y);
    return ((best[0].x - best[1].x) * r - (best[0].x - best[2].x) * q) / (2 * (q - r));
}

// Brent, "Algorithms for Minimization without Derivatives", 1973, chapter 5.
static double descend_line(Search *search, Point start, double low, double high, double tolerance)
{
    Point best[] = {start, start, start};
    double move = 0;
    double earlier_move = 0;
    for (int i = 0; i < ITERATIONS && !search->ended; i++) {
        double x = best[0].x;
        double least = tolerance + 4 * DBL_EPSILON * fabs(x);
        if (fmax(x - low, high - x) <= 2 * least) {
            break;
        }
        double far_side = (x - low > high - x ? low : high) - x;
        double parabolic = parabolic_move(best);
        if (fabs(earlier_move) > least && fabs(parabolic) < fabs(earlier_move) / 2 &&
            x + parabolic > low && x + parabolic < high) {
            earlier_move = move;
            bool at_edge = fmin(x + parabolic - low, high - x - parabolic) < 2 * least;
            move = at_edge ? copysign(least, far_side) : parabolic;
        } else {
            earlier_move = far_side;
            move = GOLDEN * far_side;
        }
        Point next = point_at(search, x + copysign(fmax(fabs(move), least), move));
        if (next.y < best[0].y) {
            *(next.x < x ? &high : &low) = x;
            best[2] = best[1];
            best[1] = best[0];
            best[0] = next;
            continue;
        }
        *(next.x < x ? &low : &high) = next.x;
        if (next.y <= best[1].y || best[1].x == x) {
            best[2] = best[1];
            best[1] = next;
        } else if (next.y <= best[2].y || best[2].x == x || best[2].x == best[1].x) {
            best[2] = next;
        }
    }
    return best[0].x;
}

static double minimize_line(Search *search, double low, double high)
{
    double spacing = (high - low) / MINIMUM_SURVEY;
    Point best = point_at(search, low);
    for (int i = 1; i <= MINIMUM_SURVEY; i++) {
        Point next = point_at(search, i == MINIMUM_SURVEY ? high : low + i * spacing);
        best = next.y < best.y ? next : best;
    }
    return descend_line(search, best, fmax(low, best.x - spacing), fmin(high, best.x + spacing),
                        PRECISION * (high - low));
}

// The simplex moves freely in angles u, and x = low + (high - low) sin^2 u stays within the box.
typedef struct {
    Search *search;
    int size;
    const double *low;
    const double *high;
    double *x;       // [size] scratch
    double **points; // [size + 1] best first; each is `size` angles and then its value
    double *centre;  // of all but the worst
    double *trial[2];
} Simplex;

static double assess(Simplex *simplex, double *point)
{
    for (int i = 0; i < simplex->size; i++) {
        double share = sin(point[i]) * sin(point[i]);
        simplex->x[i] =
            fmin(simplex->low[i] + (simplex->high[i] - simplex->low[i]) * share, simplex->high[i]);
    }
    return point[simplex->size] = evaluate(simplex->search, simplex->x);
}

// Makes `point` lie at `reach` times the way from `from` to `to`.
static double move_point(Simplex *simplex, double *point, const double *from, const double *to,
                         double reach)
{
    for (int i = 0; i < simplex->size; i++) {
        point[i] = from[i] + reach * (to[i] - from[i]);
    }
    return assess(simplex, point);
}

static void swap_points(double **a, double **b)
{
    double *held = *a;
    *a = *b;
    *b = held;
}

// Sorts the points, finds the centre, and returns how far the simplex reaches from its best point.
static double arrange(Simplex *simplex)
{
    int n = simplex->size;
    double **points = simplex->points;
    for (int i = 1; i <= n; i++) {
        for (int j = i; j > 0 && points[j][n] < points[j - 1][n]; j--) {
            swap_points(&points[j], &points[j - 1]);
        }
    }
    double extent = 0;
    for (int k = 0; k < n; k++) {
        simplex->centre[k] = 0;
        for (int i = 0; i < n; i++) {
            simplex->centre[k] += points[i][k] / n;
            extent = fmax(extent, fabs(points[i + 1][k] - points[0][k]));
        }
    }
    return extent;
}

// Nelder and Mead's step, with the coefficients of Gao and Han, "Implementing the Nelder-Mead
// simplex algorithm with adaptive parameters", 2012.
static void turn(Simplex *simplex)
{
    int n = simplex->size;
    double **points = simplex->points;
    double **trial = simplex->trial;
    const double *centre = simplex->centre;
    double reflected = move_point(simplex, trial[0], centre, points[n], -1);
    if (reflected < points[n - 1][n]) {
        bool further = reflected < points[0][n] &&
                       move_point(simplex, trial[1], centre, trial[0], 1 + 2.0 / n) < reflected;
        swap_points(&points[n], &trial[further]);
        return;
    }
    const double *side = reflected < points[n][n] ? trial[0] : points[n];
    if (move_point(simplex, trial[1], centre, side, 0.75 - 0.5 / n) < side[n]) {
        swap_points(&points[n], &trial[1]);
        return;
    }
    for (int i = 1; i <= n; i++) {
        move_point(simplex, points[i], points[0], points[i], 1 - 1.0 / n);
    }
}

static bool descend_from_best(Simplex *simplex)
{
    int n = simplex->size;
    for (int i = 1; i <= n; i++) {
        memcpy(simplex->points[i], simplex->points[0], sizeof(double) * (size_t)n);
        simplex->points[i][i - 1] += 0.1;
        assess(simplex, simplex->points[i]);
    }
    for (int i = 0; i < SIMPLEX_TURNS * n && !simplex->search->ended; i++) {
        if (arrange(simplex) < PRECISION) {
            return true;
        }
        turn(simplex);
    }
    return false;
}

// Spreads points evenly over the box, starting from its centre: each coordinate advances by its own
// irrational share.
static void survey(Simplex *simplex)
{
    int n = simplex->size;
    for (int i = 0; i < MINIMUM_SURVEY * n; i++) {
        for (int k = 0; k < n; k++) {
            double advance = pow(2, (k + 1.0) / (n + 1));
            simplex->trial[0][k] = asin(sqrt(fmod(0.5 + i * advance, 1)));
        }
        if (assess(simplex, simplex->trial[0]) < simplex->points[0][n] || i == 0) {
            swap_points(&simplex->points[0], &simplex->trial[0]);
        }
    }
}

// A simplex can collapse short of the minimum, so it starts afresh until that gains nothing.
static bool minimize_box(Simplex *simplex)
{
    survey(simplex);
    bool settled = false;
    for (int i = 0; i < SIMPLEX_RESTARTS && !settled && !simplex->search->ended; i++) {
        double before = simplex->points[0][simplex->size];
        bool shrunk = descend_from_best(simplex);
        double after = simplex->points[0][simplex->size];
        settled = shrunk && (!(after < before - 1e-6 * fabs(before)) || i + 1 == SIMPLEX_RESTARTS);
    }
    assess(simplex, simplex->points[0]);
    return settled;
}

SearchOutcome find_minimum(Objective *f, void *context, int size, const double *low,
                           const double *high, double *x)
{
    Search search = {f, context, false};
    bool settled = true;
    if (size == 1) {
        *x = minimize_line(&search, *low, *high);
    } else {
        size_t width = (size_t)size + 1;
        g_autofree double *memory = g_new0(double, (width + 3) * width);
        g_autofree double **points = g_new(double *, width + 3);
        for (size_t i = 0; i < width + 3; i++) {
            points[i] = memory + i * width;
        }
        settled = minimize_box(&(Simplex){&search,
                                          size,
                                          low,
                                          high,
                                          x,
                                          points,
                                          points[width],
                                          {points[width + 1], points[width + 2]}});
    }
    return search.ended ? SEARCH_ENDED : settled ? SEARCH_FOUND : SEARCH_UNSETTLED;
}
