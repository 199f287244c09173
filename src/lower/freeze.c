// Freezing: whatever jumps or bends reads a sign or a level that only events change, so that the
// equations are smooth from one event to the next.
#include "lower/composer.h"

#include <math.h>

// The guards that one operation may have, beside one on its operands.
enum { PART_LOW = -2, PART_HIGH = -3, PART_MIRRORED = -4, PART_WIDTH = 8 };

static int may_move(void *context, Expr expr, const int *operands)
{
    const Composer *composer = context;
    Node node = graph_node(composer->graph, expr);
    if (node.op != OP_VAR) {
        return node.op == OP_ROOT || operands[0] == 1 || operands[1] == 1 || operands[2] == 1;
    }
    const Variable *variable = system_variable(composer->system, node.a);
    return variable->kind == VARIABLE_TIME || variable->kind == VARIABLE_UNKNOWN ||
           variable->derivative != NONE;
}

bool composer_moves(Composer *composer, Expr expr)
{
    return expr != NONE && expr_walk(composer->graph, expr, composer->motion, may_move, composer);
}

int composer_guard_of(const Composer *composer, int slot)
{
    return slot < LENGTH(composer->guard_of) ? ITEMS(composer->guard_of, int)[slot] - 1 : NONE;
}

static void note_guard(Composer *composer, int slot, int guard)
{
    g_array_set_size(composer->guard_of, MAX(LENGTH(composer->guard_of), slot + 1));
    ITEMS(composer->guard_of, int)[slot] = guard + 1;
}

static int peak_of(Plan *plan, SlotKey key)
{
    gint64 name = (gint64)((guint64)(guint32)key.a << 32 | (guint32)key.b);
    void *known = g_hash_table_lookup(plan->peaks, &name);
    if (!known) {
        known = GINT_TO_POINTER(g_hash_table_size(plan->peaks) + 1);
        g_hash_table_insert(plan->peaks, arena_copy(plan->arena, &name, sizeof name), known);
    }
    return GPOINTER_TO_INT(known) - 1;
}

int freeze_guard(Composer *composer, GuardKind kind, SlotKey key, Expr value)
{
    System *system = composer->system;
    const Span *where = composer->graph->where;
    int side = system_find(system, key);
    if (side == NONE) {
        side = system_add_slot(system, key, VARIABLE_PARAMETER, "side");
        note_guard(composer, side,
                   APPEND(system->guards, Guard, .kind = kind, .value = value, .needed = ONE,
                          .side = side, .met = NONE, .level = NONE, .hold = NONE,
                          .peak = peak_of(composer->plan, key),
                          .span = where ? *where : (Span){0}));
    }
    int index = composer_guard_of(composer, side);
    Guard *guard = system_guard(system, index);
    if (kind == GUARD_COMPARISON && guard->kind == GUARD_KINK) {
        guard->kind = kind;
        guard->span = where ? *where : guard->span;
    }
    return index;
}

// The guard on a difference. `a - b` and `b - a` share one, so its sign may be the opposite.
typedef struct {
    int guard;
    Expr side;
    bool opposite;
} Difference;

static Difference difference(Composer *composer, GuardKind kind, SlotKey key, Expr a, Expr b)
{
    bool opposite = key.a >= 0 && key.a < key.b;
    SlotKey shared = opposite ? (SlotKey){key.actor, SLOT_SIDE, key.b, key.a} : key;
    Expr value = opposite ? expr_sub(composer->graph, b, a) : expr_sub(composer->graph, a, b);
    int guard = freeze_guard(composer, kind, shared, value);
    return (Difference){
        guard, expr_var(composer->graph, system_guard(composer->system, guard)->side), opposite};
}

static Expr is_negative(Graph *g, Difference d)
{
    return d.opposite ? expr_less(g, ZERO, d.side) : expr_less(g, d.side, ZERO);
}

static Expr is_positive(Graph *g, Difference d)
{
    d.opposite = !d.opposite;
    return is_negative(g, d);
}

static Expr is_zero(Composer *composer, Difference d)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    Guard *guard = system_guard(system, d.guard);
    if (guard->met == NONE) {
        SlotKey key = system_key(system, guard->side);
        key.kind = SLOT_MET;
        guard->met = system_add_slot(system, key, VARIABLE_PARAMETER, "met");
        note_guard(composer, guard->met, d.guard);
    }
    return expr_or(g, expr_equal(g, d.side, ZERO), expr_var(g, guard->met));
}

static Difference sign_of(Composer *composer, SlotKey key, Expr a)
{
    key.b = ZERO;
    return difference(composer, GUARD_KINK, key, a, ZERO);
}

// The floor of x as a level, with a guard on either side. With `segments`, the other operands of
// an OP_SEGMENT, it is the segment of x instead.
static Expr level(Composer *composer, SlotKey key, Expr x, const Expr *segments)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    key.kind = SLOT_LEVEL;
    int slot = system_find(system, key);
    if (slot != NONE) {
        return expr_var(g, slot);
    }
    slot = system_add_slot(system, key, VARIABLE_PARAMETER, "level");
    Expr n = expr_var(g, slot);
    Expr values[2] = {expr_sub(g, x, n), expr_sub(g, x, expr_add(g, n, ONE))};
    Expr rounded = expr_op(g, OP_FLOOR, x, NONE, NONE);
    if (segments) {
        // There is no point below the first segment, nor above the last.
        Expr above = expr_add(g, segments[0], n);
        Expr low = expr_op(g, OP_ENTRY, expr_sub(g, above, ONE), NONE, NONE);
        Expr high = expr_op(g, OP_ENTRY, above, NONE, NONE);
        values[0] = expr_select(g, expr_less(g, ZERO, n), expr_sub(g, x, low), ONE);
        values[1] =
            expr_select(g, expr_less(g, n, segments[1]), expr_sub(g, x, high), expr_const(g, -1));
        rounded = expr_op(g, OP_SEGMENT, x, segments[0], segments[1]);
    }
    for (int i = 0; i < 2; i++) {
        SlotKey bound = {key.actor, SLOT_SIDE, key.a, key.b - PART_WIDTH * (i + 1)};
        int index = freeze_guard(composer, i == 0 ? GUARD_FLOOR : GUARD_CEILING, bound, values[i]);
        system_guard(system, index)->level = slot;
        system_guard(system, index)->rounded = rounded;
        if (i == 0) {
            note_guard(composer, slot, index);
        }
    }
    return n;
}

static bool is_whole(const Graph *g, Expr expr)
{
    Node node = graph_node(g, expr);
    return node.op == OP_CONST && node.number == floor(node.number);
}

// Whether it is plain from its form that an expression is never negative.
static bool is_nonnegative(const Graph *g, Expr expr)
{
    Node node = graph_node(g, expr);
    for (; node.op == OP_ADD; node = graph_node(g, node.a)) {
        if (!is_nonnegative(g, node.b)) {
            return false;
        }
    }
    return (node.op == OP_CONST && node.number >= 0) || (node.op == OP_MUL && node.a == node.b) ||
           (node.op == OP_POW && is_whole(g, node.b) &&
            fmod(graph_node(g, node.b).number, 2) == 0) ||
           node.op == OP_EXP || node.op == OP_SQRT || node.op == OP_HYPOT;
}

static Expr watch_domain(Composer *composer, Op op, const Expr *operands, SlotKey key, Expr name)
{
    Graph *g = composer->graph;
    Expr x = operands[0];
    Expr fault = ZERO;
    if (op == OP_ASIN || op == OP_ACOS) {
        SlotKey low = {key.actor, SLOT_SIDE, name, PART_LOW};
        SlotKey high = {key.actor, SLOT_SIDE, name, PART_HIGH};
        fault =
            expr_or(g, is_negative(g, difference(composer, GUARD_KINK, low, x, expr_neg(g, ONE))),
                    is_positive(g, difference(composer, GUARD_KINK, high, x, ONE)));
    } else if (!is_nonnegative(g, x) && !(op == OP_POW && is_whole(g, operands[1]))) {
        fault = is_negative(g, sign_of(composer, key, x));
        // A root goes on as zero, so that the step which ends at its guard can look past it.
        Expr cut = expr_op(g, OP_MAX, x, ZERO, NONE);
        if (op == OP_POW) {
            Expr whole = expr_op(g, OP_FLOOR, operands[1], NONE, NONE);
            Expr fractional = expr_less(g, whole, operands[1]);
            fault = expr_and(g, fault, fractional);
            x = expr_select(g, fractional, cut, x);
        } else if (op == OP_SQRT) {
            x = cut;
        }
    }
    Expr function = expr_op(g, op, x, operands[1], NONE);
    if (fault != ZERO) {
        PUSH(composer->domains, Domain, function, fault, key.actor);
    }
    return function;
}

// atan2 jumps where y changes sign at a negative x. Measured there from the negative axis,
// it is smooth.
static Expr freeze_angle(Composer *composer, SlotKey key, Expr y, Expr x)
{
    Graph *g = composer->graph;
    Expr behind = is_negative(g, sign_of(composer, (SlotKey){key.actor, SLOT_SIDE, key.b, 0}, x));
    Expr below = is_negative(g, sign_of(composer, key, y));
    Expr turned = expr_op(g, OP_ATAN2, expr_neg(g, y), expr_neg(g, x), NONE);
    Expr half_turn = expr_select(g, below, expr_const(g, -M_PI), expr_const(g, M_PI));
    return expr_select(g, behind, expr_add(g, turned, half_turn), expr_op(g, OP_ATAN2, y, x, NONE));
}

static Expr freeze_rounding(Composer *composer, Op op, const Expr *operands, SlotKey key, Expr name)
{
    Graph *g = composer->graph;
    Expr x = operands[0];
    Expr half = expr_const(g, 0.5);
    SlotKey plain = {key.actor, SLOT_LEVEL, name, NONE};
    SlotKey mirrored = {key.actor, SLOT_LEVEL, name, PART_MIRRORED};
    switch (op) {
    case OP_FLOOR:
        return level(composer, plain, x, NULL);
    case OP_CEIL:
        return expr_neg(g, level(composer, plain, expr_neg(g, x), NULL));
    case OP_ROUND: {
        Expr negative = is_negative(g, sign_of(composer, key, x));
        Expr down = expr_neg(g, level(composer, mirrored, expr_sub(g, half, x), NULL));
        return expr_select(g, negative, down, level(composer, plain, expr_add(g, x, half), NULL));
    }
    case OP_MOD: {
        Expr turns = level(composer, plain, expr_div(g, x, operands[1]), NULL);
        return expr_sub(g, x, expr_mul(g, operands[1], turns));
    }
    default:
        return level(composer, plain, x, operands + 1);
    }
}

static Expr freeze_kink(Composer *composer, Op op, const Expr *operands, SlotKey key, Expr name)
{
    Graph *g = composer->graph;
    Expr a = operands[0];
    Expr b = operands[1];
    switch (op) {
    case OP_ABS:
        return expr_select(g, is_negative(g, sign_of(composer, key, a)), expr_neg(g, a), a);
    case OP_SIGN: {
        Difference d = sign_of(composer, key, a);
        return d.opposite ? expr_neg(g, d.side) : d.side;
    }
    case OP_MIN:
    case OP_MAX: {
        Expr less = is_negative(g, difference(composer, GUARD_KINK, key, a, b));
        return op == OP_MIN ? expr_select(g, less, a, b) : expr_select(g, less, b, a);
    }
    case OP_ATAN2:
        return freeze_angle(composer, key, a, b);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_ROUND:
    case OP_MOD:
    case OP_SEGMENT:
        return freeze_rounding(composer, op, operands, key, name);
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG10:
    case OP_POW:
    case OP_ASIN:
    case OP_ACOS:
        return composer_moves(composer, a) ? watch_domain(composer, op, operands, key, name) : NONE;
    default:
        return NONE;
    }
}

// `k * x / abs(x)` is `k * sign(x)`, which has a value at zero. The `abs` is already frozen.
static Expr divide_by_size(Composer *composer, Expr above, Expr below)
{
    Graph *g = composer->graph;
    Node size = graph_node(g, below);
    Node negative = graph_node(g, size.op == OP_SELECT ? size.a : ZERO);
    Node side = graph_node(g, negative.op == OP_LESS && negative.b == ZERO ? negative.a : ZERO);
    int guard = side.op == OP_VAR ? composer_guard_of(composer, side.a) : NONE;
    if (guard == NONE || system_guard(composer->system, guard)->value != size.c ||
        size.b != expr_neg(g, size.c)) {
        return NONE;
    }
    Node top = graph_node(g, above);
    Expr factor = above == size.c                       ? ONE
                  : above == size.b                     ? expr_neg(g, ONE)
                  : top.op == OP_MUL && top.b == size.c ? top.a
                  : top.op == OP_MUL && top.a == size.c ? top.b
                                                        : NONE;
    return factor == NONE ? NONE : expr_mul(g, factor, negative.a);
}

Expr freeze(Composer *composer, Op op, const Expr *operands, SlotKey key, Expr name)
{
    Graph *g = composer->graph;
    Expr by_size = op == OP_DIV ? divide_by_size(composer, operands[0], operands[1]) : NONE;
    if (by_size != NONE) {
        return by_size;
    }
    bool plain = op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_NEG || op == OP_DIV;
    if (plain ||
        !(composer_moves(composer, operands[0]) || composer_moves(composer, operands[1]))) {
        return NONE;
    }
    if (op != OP_LESS && op != OP_LESS_EQUAL && op != OP_EQUAL) {
        return composer->sampled ? NONE : freeze_kink(composer, op, operands, key, name);
    }
    Difference d = difference(composer, GUARD_COMPARISON, key, operands[0], operands[1]);
    return op == OP_LESS    ? is_negative(g, d)
           : op == OP_EQUAL ? is_zero(composer, d)
                            : expr_not(g, is_positive(g, d));
}
