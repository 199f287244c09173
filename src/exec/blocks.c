#include "exec/blocks.h"

#include "exec/bound.h"
#include "exec/interpret.h"
#include "exec/newton.h"

#include <math.h>
#include <string.h>

struct Blocks {
    const Code *code;
    GHashTable *by_origin; // owns the factorisations
    Lu **factors;          // [blocks] shared by those of one origin
    // These have room for any block.
    double *x;
    double *entries;
    double *work;
    Interval *bounds; // [registers] if a block is not linear
};

Blocks *blocks_new(const Code *code, const Graph *graph)
{
    Blocks *blocks = g_new0(Blocks, 1);
    blocks->code = code;
    blocks->by_origin = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lu_free);
    blocks->factors = g_new(Lu *, code->block_count);
    int size = 0;
    int entry_count = 0;
    for (int i = 0; i < code->block_count; i++) {
        const Block *block = graph_block(graph, code->blocks[i].index);
        void *origin = GINT_TO_POINTER(block->origin);
        blocks->factors[i] = g_hash_table_lookup(blocks->by_origin, origin);
        if (!blocks->factors[i]) {
            blocks->factors[i] = lu_new(block->size, block->column_starts, block->rows);
            g_hash_table_insert(blocks->by_origin, origin, blocks->factors[i]);
        }
        if (!block->linear && !blocks->bounds) {
            blocks->bounds = bound_registers_new(code);
        }
        size = MAX(size, block->size);
        entry_count = MAX(entry_count, code->blocks[i].entry_count);
    }
    blocks->x = g_new(double, size);
    blocks->entries = g_new(double, entry_count);
    blocks->work = g_new(double, NEWTON_WORK *size);
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    if (!blocks) {
        return;
    }
    g_hash_table_unref(blocks->by_origin);
    g_free(blocks->factors);
    g_free(blocks->x);
    g_free(blocks->entries);
    g_free(blocks->work);
    g_free(blocks->bounds);
    g_free(blocks);
}

// One block, while it is being solved.
typedef struct {
    Blocks *blocks;
    const Stage *stage;
    const CodeBlock *block;
    double *registers;
    Lu *lu;
    Host host;
} Problem;

static void set_roots(const Problem *problem, const double *x)
{
    for (int i = 0; i < problem->block->size; i++) {
        problem->registers[problem->block->roots + i] = x[i];
    }
}

static void run_body(const Problem *problem)
{
    const Stage *body = problem->stage + 1;
    interpret_stages(problem->blocks->code, body, body + problem->stage->count, problem->host);
}

static void read_inputs(const Problem *problem, int first, int count, double *out)
{
    for (int i = 0; i < count; i++) {
        out[i] = problem->registers[problem->block->inputs[first + i]];
    }
}

static const double *evaluate(void *context, const double *x, double *residuals)
{
    const Problem *problem = context;
    const CodeBlock *block = problem->block;
    set_roots(problem, x);
    run_body(problem);
    read_inputs(problem, 0, block->size, residuals);
    read_inputs(problem, block->size, block->entry_count, problem->blocks->entries);
    return problem->blocks->entries;
}

static bool is_root(void *context, const double *x)
{
    const Problem *problem = context;
    Interval *bounds = problem->blocks->bounds;
    set_roots(problem, x);
    bound_rounding(problem->blocks->code, problem->stage, bounds, problem->host.data);
    for (int i = 0; i < problem->block->size; i++) {
        Interval residual = bounds[problem->block->inputs[i]];
        if (!(residual.low <= 0 && residual.high >= 0 && isfinite(residual.high - residual.low))) {
            return false;
        }
    }
    return true;
}

static BlockOutcome solve_linear(Problem *problem, double *x)
{
    int size = problem->block->size;
    memset(x, 0, sizeof(double) * size);
    if (!lu_factor(problem->lu, evaluate(problem, x, x))) {
        return BLOCK_SINGULAR;
    }
    lu_solve(problem->lu, x);
    for (int i = 0; i < size; i++) {
        x[i] = 0 - x[i]; // never -0
    }
    return BLOCK_SOLVED;
}

static BlockOutcome solve_nonlinear(Problem *problem, double *x)
{
    const CodeBlock *block = problem->block;
    read_inputs(problem, block->size + block->entry_count, block->size, x);
    Newton newton = {block->size, problem->lu, evaluate, is_root, problem, problem->blocks->work};
    return newton_solve(&newton, x);
}

BlockOutcome blocks_solve(Blocks *blocks, const Stage *stage, Host host)
{
    const CodeBlock *block = &blocks->code->blocks[stage->first];
    Problem problem = {blocks, stage, block, blocks->code->registers, blocks->factors[stage->first],
                       host};
    double *x = blocks->x;
    BlockOutcome outcome = block->linear ? solve_linear(&problem, x) : solve_nonlinear(&problem, x);
    for (int i = 0; outcome != BLOCK_SOLVED && i < block->size; i++) {
        x[i] = NAN;
    }
    set_roots(&problem, x);
    if (block->exported) {
        run_body(&problem);
    }
    return outcome;
}
