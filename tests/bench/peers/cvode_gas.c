// The gas under SUNDIALS CVODE: Adams with fixed-point iteration, and a root function for each pair
// and each axis of each disc. The argument is the number of discs on a side.
#include "common.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <string.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

static int side;

static int slopes(double time, N_Vector state, N_Vector out, void *context)
{
    const double *y = NV_DATA_S(state);
    double *d = NV_DATA_S(out);
    for (int i = 0; i < 4 * side * side; i += 4) {
        d[i] = y[i + 2];
        d[i + 1] = y[i + 3];
        d[i + 2] = d[i + 3] = 0;
    }
    return 0;
}

static int gaps(double time, N_Vector state, double *gap, void *context)
{
    const double *y = NV_DATA_S(state);
    for (int i = 0; i < 4 * side * side; i += 4) {
        for (int axis = 0; axis < 2; axis++) {
            *gap++ = (y[i + axis] - RADIUS) * (side - RADIUS - y[i + axis]);
        }
        for (int j = 0; j < i; j += 4) {
            *gap++ = pow(y[i] - y[j], 2) + pow(y[i + 1] - y[j + 1], 2) - 4 * RADIUS * RADIUS;
        }
    }
    return 0;
}

static void collide(double *y, const int *crossed)
{
    for (int i = 0; i < side * side; i++) {
        for (int axis = 0; axis < 2; axis++) {
            y[4 * i + 2 + axis] *= *crossed++ ? -1 : 1;
        }
        for (int j = 0; j < i; j++) {
            if (*crossed++) {
                gas_impact(y, i, j);
            }
        }
    }
}

int main(int argc, char **argv)
{
    side = (int)strtod(argv[argc - 1], NULL);
    int count = side * side;
    int roots = 2 * count + count * (count - 1) / 2;
    double began = seconds();
    SUNContext context;
    SUNContext_Create(SUN_COMM_NULL, &context);
    N_Vector state = N_VNew_Serial(4 * count, context);
    gas_start(NV_DATA_S(state), side);
    void *solver = CVodeCreate(CV_ADAMS, context);
    CVodeInit(solver, slopes, 0, state);
    CVodeSetNonlinearSolver(solver, SUNNonlinSol_FixedPoint(state, 0, context));
    CVodeSStolerances(solver, 1e-6, 1e-6);
    CVodeSetMaxNumSteps(solver, -1);
    int *crossed = memset(malloc(roots * sizeof(int)), -1, roots * sizeof(int));
    CVodeRootInit(solver, roots, gaps);
    CVodeSetRootDirection(solver, crossed);
    CVodeSetMaxStep(solver, 0.01); // or discs pass through each other
    CVodeSetInitStep(solver, 0.01);

    double time;
    int result;
    while ((result = CVode(solver, GAS_UNTIL, state, &time, CV_NORMAL)) == CV_ROOT_RETURN) {
        CVodeGetRootInfo(solver, crossed);
        collide(NV_DATA_S(state), crossed);
        CVodeReInit(solver, time, state);
    }
    finish(began, NV_DATA_S(state), 4 * count);
    return result < 0;
}
