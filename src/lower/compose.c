#include "lower/composer.h"
#include "lower/reach.h"

#include <math.h>

static const Actor *actor_at(const Composer *composer, int actor)
{
    return &ITEMS(composer->cast->actors, Actor)[actor];
}

static const Class *class_of(const Composer *composer, int actor)
{
    return flat_class(composer->plan->flat, actor_at(composer, actor)->class);
}

static bool is_inside(const Composer *composer, int actor)
{
    return actor < composer->cast->inside_count;
}

int composer_actor(const Composer *composer, int actor, int role)
{
    if (role == class_of(composer, actor)->self) {
        return actor;
    }
    if (role == ROOT_ROLE) {
        return composer->cast->root;
    }
    const GArray *roles = composer->plan->classes[actor_at(composer, actor)->class].roles;
    int i = 0;
    while (ITEMS(roles, RolePlan)[i].role != role) {
        i++;
        g_assert(i < LENGTH(roles));
    }
    return ITEMS(composer->cast->roles, int)[actor_at(composer, actor)->first_role + i];
}

static int owner_of(const Composer *composer, int actor, int variable)
{
    return composer_actor(composer, actor, flat_variable(composer->plan->flat, variable)->role);
}

int composer_own_slot(const Composer *composer, int actor, int variable)
{
    int owner = owner_of(composer, actor, variable);
    return is_inside(composer, owner)
               ? composer->system->slots[owner][plan_variable(composer->plan, variable)->local]
               : NONE;
}

static void declare_variables(Composer *composer, int actor)
{
    System *system = composer->system;
    const Flat *flat = composer->plan->flat;
    const GArray *own = class_of(composer, actor)->variables;
    int *slots = system->slots[actor] = ARENA_NEW(composer->graph->arena, int, own->len);
    for (int i = 0; i < LENGTH(own); i++) {
        int v = ITEMS(own, int)[i];
        const Variable *variable = flat_variable(flat, v);
        bool sum = variable->kind == VARIABLE_SUM || variable->kind == VARIABLE_MINIMUM;
        slots[i] = v == TIME_VARIABLE ? TIME_VARIABLE : NONE;
        if (v != TIME_VARIABLE && !composer->plan->variables[v].passive) {
            slots[i] = system_add_slot(system, (SlotKey){actor, SLOT_VARIABLE, v, 0},
                                       sum ? VARIABLE_UNKNOWN : variable->kind, variable->name);
            Variable *copy = system_variable(system, slots[i]);
            copy->span = variable->span;
            copy->scale = variable->scale;
            copy->type = variable->type;
            copy->column = variable->column;
            copy->start = variable->start == NONE ? NONE : ZERO; // only whether it has one counts
        }
    }
    for (int i = 0; i < LENGTH(own); i++) {
        int derivative = flat_variable(flat, ITEMS(own, int)[i])->derivative;
        if (derivative != NONE && slots[i] != NONE) {
            system_variable(system, slots[i])->derivative =
                slots[plan_variable(composer->plan, derivative)->local];
        }
    }
}

static Expr read_input(Composer *composer, int owner, int origin)
{
    System *system = composer->system;
    SlotKey key = {owner, SLOT_VARIABLE, origin, 1};
    int slot = system_find(system, key);
    if (slot == NONE) {
        bool moving = system->watches && !actor_at(composer, owner)->dead &&
                      plan_is_continuous_state(composer->plan, origin);
        const Variable *variable = flat_variable(composer->plan->flat, origin);
        slot = system_add_slot(system, key, VARIABLE_PARAMETER, variable->name);
        system_variable(system, slot)->scale = variable->scale;
        PUSH(system->inputs, Input, owner, origin, slot, moving);
        node_map_set(composer->motion, expr_var(composer->graph, slot), moving);
    }
    return expr_var(composer->graph, slot);
}

static Expr read_variable(const Reader *reader, int variable)
{
    Composer *composer = reader->composer;
    if (variable == TIME_VARIABLE) {
        return expr_var(composer->graph, TIME_VARIABLE);
    }
    int slot = composer_own_slot(composer, reader->actor, variable);
    if (slot != NONE) {
        return expr_var(composer->graph, slot);
    }
    int owner = owner_of(composer, reader->actor, variable);
    const VariablePlan *plan = plan_variable(composer->plan, variable);
    if (plan->definition == NONE || plan->access == ACCESS_OPAQUE ||
        actor_at(composer, owner)->dead) {
        return read_input(composer, owner, flat_variable(composer->plan->flat, variable)->origin);
    }
    // Reading it again would find the same nodes and guards; the memo spares the time.
    gint64 key = ((gint64)owner * 2 + reader->literal) << 32 | plan->definition;
    void *known = g_hash_table_lookup(composer->definitions, &key);
    if (!known) {
        Rewriter rewriter = composer_rewriter(&(Reader){composer, owner, reader->literal});
        known = GINT_TO_POINTER(rewrite(&rewriter, plan->definition) + 1);
        plan_return_map(composer->plan, rewriter.done);
        g_hash_table_insert(composer->definitions,
                            arena_copy(composer->graph->arena, &key, sizeof key), known);
    }
    return GPOINTER_TO_INT(known) - 1;
}

static Expr read_clock(Composer *composer, int actor, Expr sample, const Expr *operands)
{
    System *system = composer->system;
    SlotKey key = {actor, SLOT_TICK, sample, 0};
    int tick = system_find(system, key);
    if (tick == NONE) {
        tick = system_add_slot(system, key, VARIABLE_PARAMETER, "tick");
        key.kind = SLOT_NEXT_TICK;
        int next = system_add_slot(system, key, VARIABLE_PARAMETER, "next tick");
        const Span *where = composer->graph->where;
        PUSH(system->clocks, Clock, operands[0], operands[1], tick, next,
             where ? *where : (Span){0});
    }
    return expr_var(composer->graph, tick);
}

static Expr read_node(Rewriter *rewriter, Expr expr, const Expr *operands)
{
    const Reader *reader = rewriter->context;
    Node node = graph_node(rewriter->source, expr);
    switch (node.op) {
    case OP_CONST:
        return NONE;
    case OP_VAR:
        return read_variable(reader, node.a);
    case OP_PRE:
        return operands[0];
    case OP_SAMPLE:
        return read_clock(reader->composer, reader->actor, expr, operands);
    default:
        return reader->literal ? NONE
                               : freeze(reader->composer, node.op, operands,
                                        (SlotKey){reader->actor, SLOT_SIDE, node.a, node.b}, expr);
    }
}

Rewriter composer_rewriter(Reader *reader)
{
    Composer *composer = reader->composer;
    return (Rewriter){composer->plan->flat->graph,
                      composer->graph,
                      read_node,
                      reader,
                      plan_borrow_map(composer->plan),
                      false};
}

// Adds one contribution to its total, by slot, or to what leaves the system.
static void add_contribution(Rewriter *rewriter, int index, Expr *totals, Expr *gate)
{
    const Reader *reader = rewriter->context;
    Composer *composer = reader->composer;
    Graph *g = composer->graph;
    const Flat *flat = composer->plan->flat;
    const Contribution *share =
        &ITEMS(class_of(composer, reader->actor)->contributions, Contribution)[index];
    const VariablePlan *sum = plan_variable(composer->plan, share->variable);
    int origin = flat_variable(flat, share->variable)->origin;
    int owner = owner_of(composer, reader->actor, share->variable);
    if (sum->passive || actor_at(composer, owner)->dead) {
        return;
    }
    Expr condition = rewrite(rewriter, share->condition);
    if (sum->tallied && owner != reader->actor) {
        SlotKey key = {reader->actor, SLOT_EXPORT, index, 0};
        int slot = system_add_slot(composer->system, key, VARIABLE_PARAMETER, "count");
        Expr amount = expr_select(g, condition, rewrite(rewriter, share->value), ZERO);
        PUSH(composer->system->exports, Export, owner, origin, amount, slot);
        return;
    }
    *gate = expr_or(g, *gate, rewrite(rewriter, contribution_gate(flat->graph, share)));
    if (!is_inside(composer, owner)) {
        return;
    }
    Expr *total = &totals[composer->system->slots[owner][sum->local]];
    Expr value = rewrite(rewriter, share->value);
    if (flat_variable(flat, origin)->kind == VARIABLE_SUM) {
        *total = expr_add(g, *total, expr_select(g, condition, value, ZERO));
        return;
    }
    Expr operands[3] = {*total, expr_select(g, condition, value, expr_const(g, INFINITY)), NONE};
    SlotKey key = {reader->actor, SLOT_SIDE, share->value, NONE};
    Expr frozen = freeze(composer, OP_MIN, operands, key, share->value);
    *total = frozen != NONE ? frozen : expr_op(g, OP_MIN, operands[0], operands[1], NONE);
}

static void add_actor(Composer *composer, int actor, Expr *totals)
{
    System *system = composer->system;
    const Class *class = class_of(composer, actor);
    Rewriter rewriter =
        composer_rewriter(&(Reader){composer, actor, composer->plan->flat->stepwise});
    for (int i = 0; i < LENGTH(class->equations); i++) {
        const Equation *equation = &ITEMS(class->equations, Equation)[i];
        if (!plan_skips(composer->plan, equation)) {
            Expr left = rewrite(&rewriter, equation->left);
            Expr right = rewrite(&rewriter, equation->right);
            PUSH(system->equations, Equation, left, right, equation->span);
        }
    }
    Expr gate = ZERO;
    for (int i = 0; i < LENGTH(class->contributions); i++) {
        add_contribution(&rewriter, i, totals, &gate);
    }
    if (composer->plan->classes[actor_at(composer, actor)->class].gated) {
        PUSH(system->gates, Gate, actor, gate);
    }
    for (int i = 0; i < LENGTH(class->clauses); i++) {
        const Clause *clause = &ITEMS(class->clauses, Clause)[i];
        Expr active = rewrite(&rewriter, clause->active);
        Expr truth = expr_and(composer->graph, active, rewrite(&rewriter, clause->condition));
        SlotKey key = {actor, SLOT_FIRED, i, 0};
        int fired = system_add_slot(system, key, VARIABLE_PARAMETER, "fired");
        PUSH(system->triggers, Trigger, .clause = clause, .actor = actor, .index = i,
             .truth = truth, .fired = fired, .jumps = NONE);
    }
    plan_return_map(composer->plan, rewriter.done);
}

static bool is_sum(const Composer *composer, int slot, VariableKind kind)
{
    SlotKey key = system_key(composer->system, slot);
    return key.kind == SLOT_VARIABLE && flat_variable(composer->plan->flat, key.a)->kind == kind;
}

static void add_actors(Composer *composer)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    system->watches = true;
    system->slots = ARENA_NEW(g->arena, int *, system->inside_count);
    for (int actor = 0; actor < system->inside_count; actor++) {
        declare_variables(composer, actor);
        system->watches &= class_of(composer, actor)->kind == CLASS_LOOP;
    }
    int count = system_size(system);
    g_autofree Expr *totals = g_new0(Expr, count);
    for (int slot = 0; slot < count; slot++) {
        SlotKey key = system_key(system, slot);
        if (is_sum(composer, slot, VARIABLE_MINIMUM)) {
            totals[slot] = expr_const(g, INFINITY);
        } else if (key.kind == SLOT_VARIABLE && composer->plan->variables[key.a].tallied) {
            key.kind = SLOT_TALLY;
            totals[slot] = expr_var(g, system_add_slot(system, key, VARIABLE_PARAMETER, "count"));
        }
    }
    for (int actor = 0; actor < system->inside_count; actor++) {
        add_actor(composer, actor, totals);
    }
    for (int slot = 0; slot < count; slot++) {
        if (is_sum(composer, slot, VARIABLE_SUM) || is_sum(composer, slot, VARIABLE_MINIMUM)) {
            PUSH(system->equations, Equation, expr_var(g, slot), totals[slot],
                 system_variable(system, slot)->span);
        }
    }
    system->watches = false;
    for (int i = 0; i < LENGTH(system->inputs); i++) {
        system->watches |= ITEMS(system->inputs, Input)[i].moving;
    }
}

static Expr inline_node(Rewriter *rewriter, Expr expr, G_GNUC_UNUSED const Expr *operands)
{
    const System *system = rewriter->context;
    Node node = graph_node(rewriter->source, expr);
    return node.op == OP_VAR && node.a < LENGTH(system->values)
               ? ITEMS(system->values, Expr)[node.a]
               : NONE;
}

Expr composer_inline(Composer *composer, Expr expr)
{
    return rewrite(&(Rewriter){composer->graph, composer->graph, inline_node, composer->system,
                               composer->inlined, false},
                   expr);
}

void composer_adopt(Composer *composer, const Solution *solution)
{
    System *system = composer->system;
    g_array_set_size(system->values, 0);
    g_array_append_vals(system->values, solution->values, system_size(system));
    while (system->keys->len < system->variables->len) {
        g_array_append_val(system->keys, TEMPORARY);
    }
    node_map_clear(composer->inlined);
}

void composer_change_numbers(Composer *composer, Change *change, void *context)
{
    System *system = composer->system;
    CHANGE_EACH(system->rates, Expr, );
    CHANGE_EACH(system->guards, Guard, .value);
    CHANGE_EACH(system->guards, Guard, .rounded);
    CHANGE_EACH(system->clocks, Clock, .start);
    CHANGE_EACH(system->clocks, Clock, .period);
    CHANGE_EACH(system->invariants, Invariant, .value);
    for (int i = 0; i < LENGTH(system->invariants); i++) {
        GArray *direction = ITEMS(system->invariants, Invariant)[i].direction;
        if (direction) {
            CHANGE_EACH(direction, Slope, .slope);
        }
    }
}

void composer_change_conditions(Composer *composer, Change *change, void *context)
{
    System *system = composer->system;
    CHANGE_EACH(system->guards, Guard, .needed);
    CHANGE_EACH(system->triggers, Trigger, .truth);
    CHANGE_EACH(system->exports, Export, .amount);
    CHANGE_EACH(system->gates, Gate, .open);
    CHANGE_EACH(system->holds, Hold, .enabled);
}

static Expr inline_change(void *composer, Expr expr)
{
    return composer_inline(composer, expr);
}

void composer_inline_all(Composer *composer)
{
    composer_change_numbers(composer, inline_change, composer);
    composer_change_conditions(composer, inline_change, composer);
}

static bool solve(Composer *composer)
{
    System *system = composer->system;
    Graph *g = composer->graph;
    int stated = system_size(system);
    g_autofree bool *was_state = g_new(bool, stated);
    for (int slot = 0; slot < stated; slot++) {
        was_state[slot] = system_variable(system, slot)->kind == VARIABLE_STATE;
    }
    Solution solution;
    if (!equations_reduce(&composer->equations, composer->diagnostics) ||
        !equations_solve(&composer->equations, &solution, composer->diagnostics)) {
        return false;
    }
    guards_find_knees(composer);
    composer_adopt(composer, &solution);
    g_array_append_vals(system->unknowns, solution.order, solution.unknown_count);
    for (int slot = 0; slot < system_size(system); slot++) {
        Variable *variable = system_variable(system, slot);
        if (solution.equation_of[slot] != NONE) {
            variable->span = ITEMS(system->equations, Equation)[solution.equation_of[slot]].span;
        }
        if (variable->kind == VARIABLE_STATE && variable->derivative != NONE) {
            if (slot >= stated || !was_state[slot]) {
                PUSH(system->loose, int, LENGTH(system->tracks));
            }
            PUSH(system->tracks, int, slot);
            PUSH(system->track_exprs, Expr, expr_var(g, slot));
            PUSH(system->rates, Expr, expr_var(g, variable->derivative));
        }
    }
    system->state_count = LENGTH(system->tracks);
    for (int i = 0; i < LENGTH(composer->equations.invariants); i++) {
        Equation stated = ITEMS(composer->equations.invariants, Equation)[i];
        PUSH(system->invariants, Invariant, expr_sub(g, stated.left, stated.right), ONE, NULL, true,
             stated.span);
    }
    if (!composer->sampled) {
        sticking_find(composer);
    }
    if (composer->cast->holds->len) {
        return holds_add(composer, &solution);
    }
    composer_inline_all(composer);
    guards_square(composer);
    return true;
}

System *system_compose(Plan *plan, const Cast *cast, bool sampled, Diagnostics *diagnostics)
{
    System *system = system_new(plan->flat);
    Graph *graph = system->graph;
    g_autoptr(NodeMap) motion = node_map_new();
    g_autoptr(NodeMap) inlined = node_map_new();
    g_autoptr(NodeMap) scratch = node_map_new();
    g_autoptr(GHashTable) definitions = g_hash_table_new(g_int64_hash, g_int64_equal);
    Composer composer = {
        .plan = plan,
        .cast = cast,
        .sampled = sampled,
        .diagnostics = diagnostics,
        .system = system,
        .graph = graph,
        .equations = {graph, system->variables, system->equations,
                      arena_array(graph->arena, sizeof(Equation)),
                      arena_array(graph->arena, sizeof(int))},
        .domains = arena_array(graph->arena, sizeof(Domain)),
        .headings = arena_array(graph->arena, sizeof(Heading)),
        .guard_of = arena_array(graph->arena, sizeof(int)),
        .definitions = definitions,
        .motion = motion,
        .inlined = inlined,
        .scratch = scratch,
        .order = arena_array(graph->arena, sizeof(Expr)),
    };
    system->inside_count = cast->inside_count;
    add_actors(&composer);
    guards_find_needs(&composer);
    if (!solve(&composer)) {
        system_free(system);
        return NULL;
    }
    guards_finish(&composer);
    return system;
}
