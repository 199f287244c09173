// Event-driven hard discs: unit cells, positions that are moved only when needed, and a heap with
// one event for each disc. The argument is the number of discs on a side.
#include "common.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_SIDE = 100, MAX_DISCS = MAX_SIDE * MAX_SIDE, EDGE = -2 };

typedef struct {
    int cell[2];
    int next;  // in its cell
    int other; // the disc that it will hit, or EDGE + axis for a cell's edge or a wall
    int seen;  // that disc's hits when this was foreseen
    int hits;
    int slot;
} Disc;

typedef struct {
    double time;
    int disc;
} Slot;

static int side;
static double state[4 * MAX_DISCS];
static double moved_at[MAX_DISCS];
static Disc discs[MAX_DISCS];
static Slot heap[MAX_DISCS];
static int heads[(MAX_SIDE + 2) * (MAX_SIDE + 2)];

static int *head_of(int x, int y)
{
    return &heads[(y + 1) * (side + 2) + x + 1];
}

static void move(int i, double time)
{
    state[4 * i] += state[4 * i + 2] * (time - moved_at[i]);
    state[4 * i + 1] += state[4 * i + 3] * (time - moved_at[i]);
    moved_at[i] = time;
}

static void enter(int i)
{
    int *head = head_of(discs[i].cell[0], discs[i].cell[1]);
    discs[i].next = *head;
    *head = i;
}

static void leave(int i)
{
    int *link = head_of(discs[i].cell[0], discs[i].cell[1]);
    while (*link != i) {
        link = &discs[*link].next;
    }
    *link = discs[i].next;
}

static void place(int k, Slot slot)
{
    heap[k] = slot;
    discs[slot.disc].slot = k;
}

static void schedule(Slot slot)
{
    int count = side * side;
    int k = discs[slot.disc].slot;
    for (; k && heap[(k - 1) / 2].time > slot.time; k = (k - 1) / 2) {
        place(k, heap[(k - 1) / 2]);
    }
    for (int child; (child = 2 * k + 1) < count; k = child) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= slot.time) {
            break;
        }
        place(k, heap[child]);
    }
    place(k, slot);
}

static bool faces_wall(int i, int axis)
{
    return discs[i].cell[axis] == (state[4 * i + 2 + axis] > 0 ? side - 1 : 0);
}

static double time_to_hit(int i, int j)
{
    const double *p = state + 4 * i;
    const double *q = state + 4 * j;
    double lag = moved_at[i] - moved_at[j];
    double u = q[2] - p[2];
    double v = q[3] - p[3];
    double dx = q[0] + q[2] * lag - p[0];
    double dy = q[1] + q[3] * lag - p[1];
    double b = dx * u + dy * v;
    double c = dx * dx + dy * dy - 4 * RADIUS * RADIUS;
    double discriminant = b * b - (u * u + v * v) * c;
    return (b < 0) & (discriminant > 0) ? c / (sqrt(discriminant) - b) : INFINITY;
}

static void predict(int i)
{
    Disc *disc = &discs[i];
    const double *p = state + 4 * i;
    double best = 1e300;
    for (int axis = 0; axis < 2; axis++) {
        double margin = RADIUS * faces_wall(i, axis);
        double edge = disc->cell[axis] + (p[2 + axis] > 0 ? 1 - margin : margin);
        if (p[2 + axis] != 0 && (edge - p[axis]) / p[2 + axis] < best) {
            best = (edge - p[axis]) / p[2 + axis];
            disc->other = EDGE + axis;
        }
    }
    for (int y = -1; y < 2; y++) {
        for (int x = -1; x < 2; x++) {
            for (int j = *head_of(disc->cell[0] + x, disc->cell[1] + y); j >= 0;
                 j = discs[j].next) {
                double time = time_to_hit(i, j);
                if (time < best) {
                    best = time;
                    disc->other = j;
                    disc->seen = discs[j].hits;
                }
            }
        }
    }
    schedule((Slot){moved_at[i] + best, i});
}

static void handle(Slot slot)
{
    int i = slot.disc;
    int j = discs[i].other;
    int axis = j - EDGE;
    move(i, slot.time);
    if (j < 0 && faces_wall(i, axis)) {
        state[4 * i + 2 + axis] *= -1;
        discs[i].hits++;
    } else if (j < 0) {
        leave(i);
        discs[i].cell[axis] += state[4 * i + 2 + axis] > 0 ? 1 : -1;
        enter(i);
    } else if (discs[j].hits == discs[i].seen) {
        move(j, slot.time);
        gas_impact(state, i, j);
        discs[i].hits++;
        discs[j].hits++;
        predict(j);
    }
    predict(i);
}

int main(int argc, char **argv)
{
    side = (int)fmin(strtod(argv[argc - 1], NULL), MAX_SIDE);
    int count = side * side;
    double began = seconds();
    gas_start(state, side);
    memset(heads, -1, sizeof heads);
    for (int i = 0; i < count; i++) {
        discs[i].cell[0] = i % side;
        discs[i].cell[1] = i / side;
        enter(i);
        place(i, (Slot){1e300, i});
    }
    for (int i = 0; i < count; i++) {
        predict(i);
    }
    while (heap[0].time < GAS_UNTIL) {
        handle(heap[0]);
    }
    for (int i = 0; i < count; i++) {
        move(i, GAS_UNTIL);
    }
    finish(began, state, 4 * count);
}
