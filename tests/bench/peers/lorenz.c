// Classical RK4 on the Lorenz system, up to the time that is given. The value is x at t = 10,
// before chaos has amplified rounding.
#include "common.h"

typedef struct {
    double x, y, z;
} Point;

static inline Point slope(Point u)
{
    return (Point){10 * (u.y - u.x), u.x * (28 - u.z) - u.y, u.x * u.y - 8.0 / 3 * u.z};
}

static inline Point moved(Point u, double h, Point d)
{
    return (Point){u.x + h * d.x, u.y + h * d.y, u.z + h * d.z};
}

int main(int argc, char **argv)
{
    const double h = 1e-3;
    long steps = lround(strtod(argv[argc - 1], NULL) / h);
    double began = seconds();
    Point u = {1, 1, 1};
    double value = 0;
    for (long i = 1; i <= steps; i++) {
        Point a = slope(u);
        Point b = slope(moved(u, h / 2, a));
        Point c = slope(moved(u, h / 2, b));
        Point d = slope(moved(u, h, c));
        u = moved(moved(moved(moved(u, h / 6, a), h / 3, b), h / 3, c), h / 6, d);
        value = i == 10000 ? u.x : value;
    }
    value = fabs(u.x) < 100 ? value : NAN; // so that the compiler must do every step
    finish(began, &value, 1);
}
