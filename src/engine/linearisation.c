#include "engine/linearisation.h"

#include "exec/lu.h"

#include <math.h>
#include <string.h>

struct Linearisation {
    int states;
    int size;
    int entry_count;
    Program *program;
    Lu *lu;
    int *diagonal;       // [states]
    double *derivatives; // the Jacobian's entries, then those by time
    double *matrix;      // [entry_count]
};

static Linearisation *linearisation_new(Kernel *kernel, const Jacobian *jacobian)
{
    Arena *arena = kernel->arena;
    int states = kernel->system->state_count;
    int count = jacobian->column_starts[jacobian->size];
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Expr));
    g_array_append_vals(outputs, jacobian->entries, count);
    g_array_append_vals(outputs, jacobian->by_time, jacobian->size);
    Linearisation linear = {
        .states = states,
        .size = jacobian->size,
        .entry_count = count,
        .program = kernel_program(kernel, jacobian->graph, outputs, NULL, true),
        .lu = arena_adopt(arena, lu_new(jacobian->size, jacobian->column_starts, jacobian->rows),
                          (GDestroyNotify)lu_free),
        .diagonal = arena_copy(arena, jacobian->diagonal, states * sizeof(int)),
        .derivatives = ARENA_NEW(arena, double, outputs->len),
        .matrix = ARENA_NEW(arena, double, count),
    };
    return arena_copy(arena, &linear, sizeof linear);
}

Linearisation *linearisation_of(Kernel *kernel, const Jacobian *jacobian)
{
    if (!kernel->linearisation && jacobian) {
        kernel->linearisation = linearisation_new(kernel, jacobian);
    } else if (!kernel->linearisation) {
        Jacobian own = jacobian_of(kernel->system);
        kernel->linearisation = linearisation_new(kernel, &own);
        graph_free(own.graph);
    }
    return kernel->linearisation;
}

int linearisation_size(const Linearisation *linear)
{
    return linear->size;
}

void linearisation_update(Linearisation *linear, const double *memory)
{
    program_run(linear->program, memory, linear->derivatives);
    for (int i = 0; i < linear->entry_count + linear->size; i++) {
        linear->derivatives[i] = isfinite(linear->derivatives[i]) ? linear->derivatives[i] : 0;
    }
}

bool linearisation_factor(Linearisation *linear, double shift)
{
    for (int i = 0; i < linear->entry_count; i++) {
        linear->matrix[i] = -linear->derivatives[i];
    }
    for (int i = 0; i < linear->states; i++) {
        linear->matrix[linear->diagonal[i]] += shift;
    }
    return lu_factor(linear->lu, linear->matrix);
}

void linearisation_solve(Linearisation *linear, double *b, double drift)
{
    const double *by_time = linear->derivatives + linear->entry_count;
    memset(b + linear->states, 0, (linear->size - linear->states) * sizeof(double));
    for (int i = 0; drift != 0 && i < linear->size; i++) {
        b[i] += drift * by_time[i];
    }
    lu_solve(linear->lu, b);
}
