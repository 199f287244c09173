// heyoka through its C++ library, with native event callbacks. Its compilation is not timed.
// The argument is the tolerance.
#include "common.h"

#include <heyoka/events.hpp>
#include <heyoka/expression.hpp>
#include <heyoka/kw.hpp>
#include <heyoka/math.hpp>
#include <heyoka/taylor.hpp>

using namespace heyoka;
using Solver = taylor_adaptive<double>;
using System = std::vector<std::pair<expression, expression>>;

#define ACCURACY kw::tol = tolerance, kw::fast_math = true
constexpr auto down = event_direction::negative;

#if WORK_pingpong
static void solve(double tolerance)
{
    auto [x, y, z, vx, vy, vz] = make_vars("x", "y", "z", "vx", "vy", "vz");
    auto drag = -0.112 * sqrt(sum({vx * vx, vy * vy, vz * vz}));
    double values[2] = {}; // the number of bounces, and the time of the last
    auto hit = [&](Solver &solver, int) {
        double *u = solver.get_state_data();
        u[3] = -copysign(1, u[3]);
        u[4] = -copysign(0.5, u[4]);
        u[5] = 3;
        values[0]++;
        values[1] = solver.get_time();
        return true;
    };
    Solver::t_event_t bounce(z, kw::direction = down, kw::callback = hit);
    System system{{x, vx}, {y, vy}, {z, vz}, {vx, drag * vx}, {vy, drag * vy}, {vz, drag * vz - G}};
    Solver solver(system, {0., 0., 0.3, 1., 0.5, 0.}, ACCURACY, kw::t_events = {bounce});
    double began = seconds();
    solver.propagate_until(1e5);
    finish(began, values, 2);
}
#elif WORK_spring
static void solve(double tolerance)
{
    auto [x, v] = make_vars("x", "v");
    auto hit = [](Solver &solver, int sign) {
        solver.get_pars_data()[0] = sign < 0 ? 1000 : 0;
        return true;
    };
    Solver::t_event_t cross(x, kw::callback = hit);
    Solver solver(System{{x, v}, {v, -G - par[0] * x}}, {1., 0.}, ACCURACY, kw::t_events = {cross});
    double began = seconds();
    solver.propagate_until(1e5, kw::max_delta_t = 1.);
    finish(began, solver.get_state_data(), 1);
}
#elif WORK_chain
static void solve(double tolerance)
{
    const int count = 1000;
    std::vector<expression> x(count + 2, 0_dbl);
    std::vector<expression> force;
    for (int i = 1; i <= count; i++) {
        x[i] = expression("x" + std::to_string(i));
    }
    for (int i = 0; i <= count; i++) {
        auto stretch = x[i + 1] - x[i];
        force.push_back(stretch + pow(stretch, 2.) * stretch);
    }
    System system;
    std::vector<double> start;
    for (int i = 1; i <= count; i++) {
        expression v("v" + std::to_string(i));
        double angle = M_PI * i / (count + 1);
        system.insert(system.end(), {{x[i], v}, {v, force[i] - force[i - 1]}});
        start.insert(start.end(), {sin(angle) + 0.1 * sin(50 * angle), 0});
    }
    Solver solver(system, start, ACCURACY, kw::compact_mode = true);
    double began = seconds();
    solver.propagate_until(1e4);
    finish(began, solver.get_state_data() + 2 * 499, 1);
}
#elif WORK_sweep
enum { GRID = 300, LANES = 8 };
using Batch = taylor_adaptive_batch<double>;
static thread_local int first; // the run in lane 0

static double drag_of(unsigned lane)
{
    return 0.1 * ((first + lane) % GRID) / (GRID - 1);
}

// The parameter is k with the sign of the drag, which flips at each bounce and each apex.
static void solve(double tolerance)
{
    auto [h, v] = make_vars("h", "v");
    auto hit = [](Batch &batch, int, std::uint32_t lane) {
        batch.get_state_data()[LANES + lane] *=
            -(0.6 + 0.35 * ((first + lane) / GRID) / (GRID - 1));
        batch.get_pars_data()[lane] = -drag_of(lane);
        return true;
    };
    auto turn = [](Batch &batch, int, std::uint32_t lane) {
        batch.get_pars_data()[lane] = drag_of(lane);
        return true;
    };
    Batch::t_event_t bounce(h, kw::direction = down, kw::callback = hit);
    Batch::t_event_t apex(v, kw::direction = down, kw::callback = turn);
    Batch model(System{{h, v}, {v, par[0] * pow(v, 2.) - G}}, std::vector<double>(2 * LANES), LANES,
                ACCURACY, kw::t_events = {bounce, apex});
    std::vector<Batch> copies(2, model);
    std::vector<double> heights(GRID * GRID);
    double began = seconds();
#pragma omp parallel for num_threads(2)
    for (int half = 0; half < 2; half++) {
        Batch &batch = copies[half];
        for (first = half * LANES; first < GRID * GRID; first += 2 * LANES) {
            double *y = batch.get_state_data();
            for (unsigned lane = 0; lane < LANES; lane++) {
                y[lane] = 10;
                y[LANES + lane] = -1e-300;
                batch.get_pars_data()[lane] = drag_of(lane);
            }
            batch.set_time(0.);
            batch.reset_cooldowns();
            batch.propagate_until(3);
            std::copy(y, y + LANES, heights.data() + first);
        }
    }
    finish(began, heights.data(), GRID * GRID);
}
#endif

int main(int argc, char **argv)
{
    solve(strtod(argv[argc - 1], nullptr));
}
