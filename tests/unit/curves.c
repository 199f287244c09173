// Curves and searches, against closed forms.
#include "lab/optimize.h"
#include "output/curve.h"

#include <math.h>

typedef double Real(double x);

static double call_real(void *function, double time)
{
    return (*(Real **)function)(time);
}

static Curve *fitted(Real *function, double start, double end)
{
    Curve *curve = curve_new();
    curve->scale = 1;
    curve_extend(curve, start, end, call_real, &function);
    g_assert_false(curve->unresolved);
    return curve;
}

static double chirp(double t)
{
    return exp(-t / 10) * sin(t * t);
}

static void test_smooth(void)
{
    g_autoptr(Curve) curve = fitted(chirp, 0, 30);
    GRand *random = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        double t = g_rand_double_range(random, 0, 30);
        g_assert_cmpfloat_with_epsilon(curve_value(curve, t), chirp(t), 1e-12);
    }
    g_rand_free(random);

    g_autoptr(Curve) wave = fitted(sin, 0, 1000);
    Extremes extremes = curve_extremes(wave, 1, 4);
    g_assert_cmpfloat_with_epsilon(extremes.argmax, G_PI / 2, 1e-11);
    g_assert_cmpfloat_with_epsilon(extremes.min, sin(4), 1e-13);
    g_assert_cmpfloat_with_epsilon(curve_integral(wave, 1, 999), cos(1) - cos(999), 1e-10);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    curve_turns_and_roots(wave, times);
    g_assert_cmpint(LENGTH(times), ==, (int)(2000 / G_PI));
}

static void test_jumps_do_not_overshoot(void)
{
    for (int i = 0; i < 3; i++) {
        double start = i * i * 1e6 + 0.3;
        g_autoptr(Curve) stairs = fitted(floor, start, start + 3);
        Extremes extremes = curve_extremes(stairs, start, start + 3);
        g_assert_cmpfloat(extremes.max, ==, floor(start) + 3);
        g_assert_cmpfloat(extremes.min, ==, floor(start));
        g_assert_cmpfloat_with_epsilon(extremes.argmax, floor(start) + 3, 1e-12 * (start + 3));
        g_assert_cmpint(LENGTH(stairs->pieces), <, 12);
    }
}

static double rounding_noise(double t)
{
    return sin(t) * sin(t) + cos(t) * cos(t) - 1;
}

static double slow_drift(double t)
{
    return (1 + 1e-10 * sin(t) - 1) / 3;
}

static void test_rough_functions(void)
{
    g_autoptr(Curve) noise = fitted(rounding_noise, 0, 10);
    g_assert_cmpint(LENGTH(noise->pieces), <, 100);
    g_autoptr(Curve) drift = fitted(slow_drift, 0, 10);
    g_assert_cmpint(LENGTH(drift->pieces), <, 100);
    g_assert_cmpfloat_with_epsilon(curve_extremes(drift, 0, 10).max, 1e-10 / 3, 1e-15);
    g_autoptr(Curve) kink = fitted(fabs, -1, 2);
    g_assert_cmpfloat_with_epsilon(curve_integral(kink, -1, 2), 2.5, 1e-13);
    g_autoptr(Curve) root = fitted(sqrt, -1, 1);
    g_assert_cmpfloat_with_epsilon(curve_integral(root, 0, 1), 2.0 / 3, 1e-13);
    g_assert_true(isnan(curve_extremes(root, -1, 1).max));
}

static bool real_objective(void *function, const double *x, double *value)
{
    *value = call_real(function, *x);
    return true;
}

static double cubed(double x)
{
    return (x - 1) * (x - 1) * (x - 1);
}

static void test_roots(void)
{
    const struct {
        Real *function;
        double low, high, root;
        SearchOutcome outcome;
    } problems[] = {
        {cos, 0, 3, G_PI / 2, SEARCH_FOUND}, {cos, 0, 6, G_PI / 2, SEARCH_FOUND},
        {cubed, -5, 9, 1, SEARCH_FOUND},     {sin, -1, 2, 0, SEARCH_FOUND},
        {log, 1, 5, 1, SEARCH_FOUND},        {tan, 1, 2, G_PI / 2, SEARCH_POLE},
        {exp, 0, 1, 0, SEARCH_NO_ROOT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(problems); i++) {
        double x = 0;
        Real *function = problems[i].function;
        g_assert_cmpint(find_root(real_objective, &function, problems[i].low, problems[i].high, &x),
                        ==, problems[i].outcome);
        g_assert_cmpfloat_with_epsilon(x, problems[i].root, 2e-15);
    }
}

static bool rosenbrock(void *size, const double *x, double *value)
{
    *value = 0;
    for (int i = 0; i + 1 < *(int *)size; i++) {
        *value += 100 * pow(x[i + 1] - x[i] * x[i], 2) + pow(1 - x[i], 2);
    }
    return true;
}

static void test_minima(void)
{
    double x[4];
    Real *function = chirp; // the deepest of its valleys
    find_minimum(real_objective, &function, 1, &(double){0}, &(double){4}, x);
    g_assert_cmpfloat_with_epsilon(tan(x[0] * x[0]), 20 * x[0], 1e-3);
    g_assert_cmpfloat(x[0], <, 3);
    function = exp;
    find_minimum(real_objective, &function, 1, &(double){-2}, &(double){4}, x);
    g_assert_cmpfloat(x[0], ==, -2);

    const double low[] = {-0.5, -2, -2, -2};
    for (int size = 2; size <= 4; size++) {
        g_assert_cmpint(find_minimum(rosenbrock, &size, size, low, (double[]){2, 3, 3, 3}, x), ==,
                        SEARCH_FOUND);
        for (int i = 0; i < size; i++) {
            g_assert_cmpfloat_with_epsilon(x[i], 1, 1e-7);
        }
    }
    find_minimum(rosenbrock, &(int){2}, 2, low, (double[]){0.5, 3}, x);
    g_assert_cmpfloat_with_epsilon(x[0], 0.5, 1e-7);
    g_assert_cmpfloat_with_epsilon(x[1], 0.25, 1e-7);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/curve/smooth", test_smooth);
    g_test_add_func("/curve/jumps", test_jumps_do_not_overshoot);
    g_test_add_func("/curve/rough", test_rough_functions);
    g_test_add_func("/search/roots", test_roots);
    g_test_add_func("/search/minima", test_minima);
    return g_test_run();
}
