#include "exec/tape.h"

#include <assert.h>

const char *op_spelling(int op)
{
    static const char *const OWN[OP_SOLVE] = {
        [OP_FMS] = "__builtin_fma(a, b, -c)",
        [OP_FNMA] = "__builtin_fma(-a, b, c)",
        [OP_SQUARE] = "a * a",
        [OP_CUBE] = "a * a * a",
        [OP_FOURTH] = "a * a * (a * a)",
        [OP_THREE_HALVES] = "a * __builtin_sqrt(a)",
    };
    return op < OP_COUNT ? OPS[op].code : OWN[op];
}

// A node whose operands are being visited; for a root, the inputs of its block.
typedef struct {
    Expr expr;
    int next;
    int block; // on the tape, if it is a root
    int body_start;
} Visit;

typedef struct {
    const Graph *graph;
    Arena *arena;
    NodeMap *seen;
    GArray *values; // Value
    GArray *blocks; // TapeBlock; `inputs` hold nodes until the block is closed
    GArray *visits; // Visit
    GArray *bodies; // int: the bodies of the open blocks so far, outermost first
    int open_blocks;
} Recorder;

static int add_value(Recorder *recorder, Value value)
{
    return LENGTH(g_array_append_val(recorder->values, value)) - 1;
}

static TapeBlock *block_at(const Recorder *recorder, int block)
{
    return &ITEMS(recorder->blocks, TapeBlock)[block];
}

static int open_block(Recorder *recorder, int index)
{
    const Block *block = graph_block(recorder->graph, index);
    int size = block->size;
    int entry_count = block->column_starts[size];
    TapeBlock open = {
        .index = index,
        .block = block,
        .first_root = LENGTH(recorder->values),
        .input_count = size + entry_count + (block->linear ? 0 : size),
        .body_count = NONE,
    };
    open.inputs = ARENA_NEW(recorder->arena, int, open.input_count);
    for (int i = 0; i < open.input_count; i++) {
        open.inputs[i] = i < size                 ? block->residuals[i]
                         : i < size + entry_count ? block->entries[i - size]
                                                  : block->guesses[i - size - entry_count];
    }
    recorder->open_blocks++;
    int owner = LENGTH(g_array_append_val(recorder->blocks, open)) - 1;
    for (int i = 0; i < size; i++) {
        int root = add_value(recorder, (Value){.op = OP_ROOT, .owner = owner});
        node_map_set(recorder->seen, block->roots[i], root);
    }
    return owner;
}

static int use(Recorder *recorder, Expr expr)
{
    int value = node_map_get(recorder->seen, expr);
    ITEMS(recorder->values, Value)[value].uses++;
    return value;
}

static void close_block(Recorder *recorder, Visit visit)
{
    TapeBlock *block = block_at(recorder, visit.block);
    for (int i = 0; i < block->input_count; i++) {
        block->inputs[i] = use(recorder, block->inputs[i]);
    }
    block->body_count = LENGTH(recorder->bodies) - visit.body_start;
    block->body = ARENA_NEW(recorder->arena, int, block->body_count);
    for (int i = 0; i < block->body_count; i++) {
        block->body[i] = ITEMS(recorder->bodies, int)[visit.body_start + i];
    }
    recorder->open_blocks--;
    g_array_set_size(recorder->bodies, visit.body_start);
    add_value(recorder,
              (Value){.op = OP_SOLVE, .uses = 1, .owner = NONE, .operands = {visit.block}});
}

// A value that reads a root of an open block, or its body, is part of that body.
static void find_owner(Recorder *recorder, int index)
{
    Value *values = ITEMS(recorder->values, Value);
    Value *value = &values[index];
    for (int k = 0; k < value->arity; k++) {
        int owner = values[value->operands[k]].owner;
        if (owner != NONE && block_at(recorder, owner)->body_count == NONE) {
            assert(value->owner == NONE || value->owner == owner); // blocks form no cycle
            value->owner = owner;
        }
    }
    if (value->owner != NONE) {
        g_array_append_val(recorder->bodies, index);
    }
}

static int power_op(Node exponent)
{
    double y = exponent.op == OP_CONST ? exponent.number : 0;
    return y == 2     ? OP_SQUARE
           : y == 3   ? OP_CUBE
           : y == 4   ? OP_FOURTH
           : y == 1.5 ? OP_THREE_HALVES
                      : OP_POW;
}

static void add_node(Recorder *recorder, Expr expr, Node node)
{
    assert(node.op != OP_PRE && node.op != OP_SAMPLE);
    Value value = {.op = node.op, .arity = OPS[node.op].arity, .owner = NONE};
    if (node.op == OP_CONST) {
        value.number = node.number;
    } else if (node.op == OP_POW) {
        value.op = power_op(graph_node(recorder->graph, node.b));
    } else {
        value.operands[0] = node.a;
    }
    for (int k = 0; k < value.arity; k++) {
        value.operands[k] = node_map_get(recorder->seen, node.operands[k]);
    }
    int index = add_value(recorder, value);
    node_map_set(recorder->seen, expr, index);
    if (recorder->open_blocks > 0) {
        find_owner(recorder, index);
    }
}

// The next of the node's operands that is not on the tape yet, or NONE.
static Expr next_missing(const Recorder *recorder, Visit *visit, const Node *node)
{
    const TapeBlock *block = node->op == OP_ROOT ? block_at(recorder, visit->block) : NULL;
    const Expr *operands = block ? block->inputs : node->operands;
    int count = block ? block->input_count : OPS[node->op].arity;
    while (visit->next < count) {
        Expr operand = operands[visit->next++];
        if (node_map_get(recorder->seen, operand) == NONE) {
            return operand;
        }
    }
    return NONE;
}

static void record(Recorder *recorder, Expr output)
{
    int depth = 0;
    Expr missing = node_map_get(recorder->seen, output) == NONE ? output : NONE;
    while (missing != NONE || depth > 0) {
        if (missing != NONE) {
            if (++depth > LENGTH(recorder->visits)) {
                g_array_set_size(recorder->visits, 2 * depth + 16);
            }
            Node node = graph_node(recorder->graph, missing);
            ITEMS(recorder->visits, Visit)
            [depth - 1] = (Visit){
                .expr = missing,
                .block = node.op == OP_ROOT ? open_block(recorder, node.a) : NONE,
                .body_start = LENGTH(recorder->bodies),
            };
        }
        Visit *visit = &ITEMS(recorder->visits, Visit)[depth - 1];
        Node node = graph_node(recorder->graph, visit->expr);
        missing = next_missing(recorder, visit, &node);
        if (missing == NONE) {
            depth--;
            if (node.op == OP_ROOT) {
                close_block(recorder, *visit);
            } else {
                add_node(recorder, visit->expr, node);
            }
        }
    }
}

// A pass of its own, in which the processor can wait for many distant operands at once.
static void count_uses(Tape *tape)
{
    for (int i = 0; i < tape->count; i++) {
        const Value *value = &tape->values[i];
        for (int k = 0; k < value->arity; k++) {
            tape->values[value->operands[k]].uses++;
        }
    }
}

// Of two products the deeper is fused, since the other is ready sooner.
static void fuse_sum(Value *values, Value *sum, const int *depths)
{
    int side = NONE;
    for (int k = 0; k < 2; k++) {
        const Value *term = &values[sum->operands[k]];
        if (term->op == OP_MUL && term->uses == 1 &&
            (side == NONE || depths[sum->operands[1]] >= depths[sum->operands[0]])) {
            side = k;
        }
    }
    if (side == NONE) {
        return;
    }
    Value *product = &values[sum->operands[side]];
    product->uses = 0;
    sum->op = sum->op == OP_ADD ? OP_FMA : side == 0 ? OP_FMS : OP_FNMA;
    sum->arity = 3;
    sum->operands[2] = sum->operands[1 - side];
    sum->operands[0] = product->operands[0];
    sum->operands[1] = product->operands[1];
}

static void fuse(Tape *tape)
{
    g_autofree int *depths = g_new0(int, (guint)tape->count);
    for (int i = 0; i < tape->count; i++) {
        Value *value = &tape->values[i];
        if (value->op == OP_ADD || value->op == OP_SUB) {
            fuse_sum(tape->values, value, depths);
        }
        for (int k = 0; k < value->arity; k++) {
            depths[i] = MAX(depths[i], depths[value->operands[k]] + 1);
        }
    }
}

static void note_reads(Tape *tape, const int *operands, int count, int reader)
{
    for (int k = 0; k < count; k++) {
        const Value *value = &tape->values[operands[k]];
        if (value->owner != NONE && value->owner != reader && value->op != OP_ROOT) {
            tape->blocks[value->owner].exported = true;
        }
    }
}

static void find_exports(Tape *tape)
{
    for (int i = 0; i < tape->count; i++) {
        const Value *value = &tape->values[i];
        note_reads(tape, value->operands, value->arity, value->owner);
    }
    for (int i = 0; i < tape->block_count; i++) {
        note_reads(tape, tape->blocks[i].inputs, tape->blocks[i].input_count, i);
    }
    note_reads(tape, tape->outputs, tape->output_count, NONE);
}

Tape tape_record(Arena *arena, ProgramSpec spec, NodeMap *scratch)
{
    Recorder recorder = {
        .graph = spec.graph,
        .arena = arena,
        .seen = scratch,
        .values = arena_array(arena, sizeof(Value)),
        .blocks = arena_array(arena, sizeof(TapeBlock)),
        .visits = arena_array(arena, sizeof(Visit)),
        .bodies = arena_array(arena, sizeof(int)),
    };
    node_map_clear(scratch);
    int *outputs = ARENA_NEW(arena, int, spec.count);
    for (int i = 0; i < spec.count; i++) {
        record(&recorder, spec.outputs[i]);
        outputs[i] = use(&recorder, spec.outputs[i]);
    }
    Tape tape = {
        .arena = arena,
        .values = ITEMS(recorder.values, Value),
        .count = LENGTH(recorder.values),
        .blocks = ITEMS(recorder.blocks, TapeBlock),
        .block_count = LENGTH(recorder.blocks),
        .outputs = outputs,
        .output_count = spec.count,
    };
    count_uses(&tape);
    if (spec.fuse) {
        fuse(&tape);
    }
    if (tape.block_count > 0) {
        find_exports(&tape);
    }
    return tape;
}
