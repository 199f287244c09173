#include "exec/arms.h"

enum {
    ALWAYS = 0,         // the arm of what is needed in any case
    DEEPEST = 64,       // deeper arms count as part of the one around them
    CHEAPEST_SKIP = 10, // in instructions
};

typedef struct {
    int parent;
    int depth;
    int condition; // a value
    bool holds;
} Arm;

// An arm that the latest instruction lies in.
typedef struct {
    int arm;
    int skip;     // its instruction, or NONE
    int64_t cost; // of all before it
} Open;

struct Arms {
    GArray *arms; // Arm
    int *arm_of;  // [values] the innermost arm that holds all its readers; NULL without selects
    GArray *instructions;
    RegisterOf *register_of;
    void *context;
    Open open[DEEPEST + 1]; // by depth
    int depth;
    int64_t cost;
};

static Arm arm_at(const Arms *arms, int arm)
{
    return ITEMS(arms->arms, Arm)[arm];
}

static int common_arm(const Arms *arms, int a, int b)
{
    while (a != b && a != ALWAYS && b != ALWAYS) {
        // An arm is numbered after the one around it.
        int inner = MAX(a, b);
        b = MIN(a, b);
        a = arm_at(arms, inner).parent;
    }
    return MIN(a, b);
}

// The first of the two arms of a condition within `parent`; the one where it fails is next.
static int arms_of_condition(Arms *arms, GHashTable *known, int parent, int condition)
{
    int64_t key = (int64_t)condition << 32 | parent;
    int first = GPOINTER_TO_INT(g_hash_table_lookup(known, &key));
    if (first == 0) {
        int depth = arm_at(arms, parent).depth + 1;
        first = APPEND(arms->arms, Arm, parent, depth, condition, true);
        PUSH(arms->arms, Arm, parent, depth, condition, false);
        g_hash_table_insert(known, g_memdup2(&key, sizeof key), GINT_TO_POINTER(first));
    }
    return first;
}

static guint hash_key(const void *key)
{
    return (guint)((*(const uint64_t *)key * 0x9e3779b97f4a7c15) >> 32);
}

static void need_always(Arms *arms, const int *values, int count)
{
    for (int i = 0; i < count; i++) {
        arms->arm_of[values[i]] = ALWAYS;
    }
}

static void find_arms(Arms *arms, const Tape *tape)
{
    int *arm_of = arms->arm_of = ARENA_NEW(tape->arena, int, tape->count);
    for (int i = 0; i < tape->count; i++) {
        // What is skipped leaves any number behind, which must not become an index.
        const Value *value = &tape->values[i];
        bool indexes = value->op == OP_ENTRY || value->op == OP_SEGMENT;
        arm_of[i] = indexes || value->owner != NONE ? ALWAYS : NONE;
    }
    need_always(arms, tape->outputs, tape->output_count);
    for (int i = 0; i < tape->block_count; i++) {
        need_always(arms, tape->blocks[i].inputs, tape->blocks[i].input_count);
    }

    g_autoptr(GHashTable) known = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
    for (int i = tape->count - 1; i >= 0; i--) {
        const Value *value = &tape->values[i];
        for (int k = 0; value->uses > 0 && k < value->arity; k++) {
            int arm = arm_of[i];
            if (value->op == OP_SELECT && k > 0 && arm_at(arms, arm).depth < DEEPEST) {
                arm = arms_of_condition(arms, known, arm, value->operands[0]) + k - 1;
            }
            int *operand = &arm_of[value->operands[k]];
            *operand = *operand == NONE ? arm : common_arm(arms, *operand, arm);
        }
    }
}

Arms *arms_new(const Tape *tape, GArray *instructions, RegisterOf *register_of, void *context)
{
    Arms *arms = ARENA_NEW(tape->arena, Arms, 1);
    arms->instructions = instructions;
    arms->register_of = register_of;
    arms->context = context;
    for (int i = 0; i < tape->count && !arms->arm_of; i++) {
        if (tape->values[i].op == OP_SELECT) {
            arms->arms = g_array_set_size(arena_array(tape->arena, sizeof(Arm)), 1);
            find_arms(arms, tape);
        }
    }
    return arms;
}

static void leave_down_to(Arms *arms, int depth)
{
    for (; arms->depth > depth; arms->depth--) {
        Open open = arms->open[arms->depth];
        if (open.skip == NONE) {
            continue;
        }
        ITEMS(arms->instructions, Instruction)
        [open.skip].b = LENGTH(arms->instructions) - open.skip - 1;
        if (arms->cost - open.cost < CHEAPEST_SKIP) {
            g_array_remove_index(arms->instructions, open.skip);
        }
    }
}

void arms_leave(Arms *arms)
{
    leave_down_to(arms, 0);
}

// The condition's register is still its own, for a select that reads it is yet to come.
static void begin_skip(Arms *arms, Open *open)
{
    Arm arm = arm_at(arms, open->arm);
    Instruction skip = {.op = arm.holds ? OP_ONLY_IF : OP_ONLY_UNLESS};
    skip.a = arms->register_of(arms->context, arm.condition);
    open->cost = arms->cost;
    open->skip = skip.a == 0 ? NONE : LENGTH(g_array_append_val(arms->instructions, skip)) - 1;
}

void arms_enter(Arms *arms, int value, int cost)
{
    if (!arms->arm_of) {
        return;
    }
    int inner = arms->arm_of[value];
    int shared = common_arm(arms, inner, arms->open[arms->depth].arm);
    leave_down_to(arms, arm_at(arms, shared).depth);
    for (int arm = inner; arm != shared; arm = arm_at(arms, arm).parent) {
        arms->open[arm_at(arms, arm).depth].arm = arm;
    }
    while (arms->depth < arm_at(arms, inner).depth) {
        begin_skip(arms, &arms->open[++arms->depth]);
    }
    arms->cost += cost;
}
