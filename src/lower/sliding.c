// Sliding: the motion as a blend of the two sides of a switch (Filippov).
#include "lower/holds.h"

typedef struct {
    Graph *graph;
    Expr share; // of the other side
    Expr held;
    Rewriter other; // gives an expression as it is on the other side
    Rewriter blend;
} Blender;

static bool differs(Blender *blender, Expr expr)
{
    return expr != NONE && rewrite(&blender->other, expr) != expr;
}

// A blend is linear, so it passes through what is linear in the parts that differ. That keeps
// independent switches out of each other's terms.
static Expr blend_node(Rewriter *rewriter, Expr expr, G_GNUC_UNUSED const Expr *operands)
{
    Blender *blender = rewriter->context;
    Graph *g = blender->graph;
    Node node = graph_node(g, expr);
    if (!differs(blender, expr)) {
        return expr;
    }
    bool linear = node.op == OP_ADD || node.op == OP_SUB || node.op == OP_NEG ||
                  (node.op == OP_MUL && !(differs(blender, node.a) && differs(blender, node.b))) ||
                  (node.op == OP_DIV && !differs(blender, node.b)) ||
                  (node.op == OP_SELECT && !differs(blender, node.a));
    if (linear) {
        return NONE;
    }
    // Off the surface the other side may have no value, and has no share.
    Expr change = expr_sub(g, rewrite(&blender->other, expr), expr);
    return expr_add(g, expr,
                    expr_select(g, blender->held, expr_mul(g, blender->share, change), ZERO));
}

static Expr blend_number(void *context, Expr expr)
{
    return rewrite(&((Blender *)context)->blend, expr);
}

// Keeps the blocks that read nothing which differs from being copied. Earlier blocks come first.
static void spare_blocks(Composer *composer, const Hold *hold, NodeMap *done)
{
    Graph *g = composer->graph;
    g_autoptr(NodeMap) reading = node_map_new();
    for (int i = 0; i < hold->slots.count; i++) {
        node_map_set(reading, expr_var(g, hold->slots.items[i]), true);
    }
    for (int b = 0; b < LENGTH(g->blocks); b++) {
        const Block *block = graph_block(g, b);
        bool reads = false;
        node_map_clear(composer->scratch);
        g_array_set_size(composer->order, 0);
        for (int i = 0; i < block->size; i++) {
            expr_collect(g, block->residuals[i], composer->scratch, composer->order);
        }
        for (int i = 0; i < LENGTH(composer->order); i++) {
            Expr expr = ITEMS(composer->order, Expr)[i];
            Node node = graph_node(g, expr);
            reads |= node_map_get(reading, expr) == true || (node.op == OP_ROOT && node.a > b);
        }
        for (int i = 0; i < block->size; i++) {
            node_map_set(reads ? reading : done, block->roots[i], reads ? true : block->roots[i]);
        }
    }
}

void sliding_blend(Composer *composer, const Hold *hold, Expr share)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    g_autoptr(NodeMap) others = node_map_new();
    g_autoptr(NodeMap) blends = node_map_new();
    Blender blender = {g,
                       share,
                       expr_var(g, hold->held),
                       {g, g, NULL, NULL, others, true},
                       {g, g, blend_node, &blender, blends, false}};
    spare_blocks(composer, hold, others);
    for (int i = 0; i < hold->slots.count; i++) {
        node_map_set(others, expr_var(g, hold->slots.items[i]), expr_var(g, hold->others + i));
    }
    for (int i = 0; i < LENGTH(system->guards); i++) {
        Guard *guard = system_guard(system, i);
        Expr there = expr_and(g, blender.held, rewrite(&blender.other, guard->needed));
        guard->needed = expr_or(g, guard->needed, there);
        // Its own guard and those that flip with it stay as this side has them.
        if (!differs(&blender, expr_var(g, guard->level != NONE ? guard->level : guard->side))) {
            guard->value = blend_number(&blender, guard->value);
        }
    }
    for (int i = 0; i < LENGTH(system->rates); i++) {
        ITEMS(system->rates, Expr)[i] = blend_number(&blender, ITEMS(system->rates, Expr)[i]);
    }
    for (int slot = 0; slot < LENGTH(system->values); slot++) {
        const Variable *variable = system_variable(system, slot);
        bool shown = variable->kind == VARIABLE_UNKNOWN || variable->kind == VARIABLE_STATE;
        if (shown && variable->type == TYPE_NUMBER) {
            ITEMS(system->values, Expr)
            [slot] = blend_number(&blender, ITEMS(system->values, Expr)[slot]);
        }
    }
}
