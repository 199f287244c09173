// Clauses, the actions of their bodies, and contributions.
#include "eval/builder.h"

Action *add_action(Builder *builder, ActionKind kind, Span span)
{
    GArray *actions = builder->place.actions;
    builder->terms++;
    int index =
        APPEND(actions, Action, .kind = kind, .span = span, .condition = builder->place.active,
               .variable = NONE, .class = NONE, .table = {NONE, NONE});
    return &ITEMS(actions, Action)[index];
}

Body body_of(Builder *builder, const GArray *actions)
{
    return (Body){arena_copy(builder->flat->arena, actions->data, sizeof(Action) * actions->len),
                  LENGTH(actions)};
}

Message message_of(Session *session, Value text)
{
    Arena *arena = session->builder->flat->arena;
    bool pieced = text.kind == VALUE_MESSAGE;
    int count = pieced ? vector_length(text) / 2 : text.kind != VALUE_TEXT || text_of(text)[0];
    Message message = {ARENA_NEW(arena, Piece, count), count};
    for (int i = 0; i < count; i++) {
        Value value = pieced ? vector_items(text)[2 * i] : text;
        message.pieces[i] =
            value.kind == VALUE_TEXT
                ? (Piece){.literal = arena_printf(arena, "%s", text_of(value)), .value = NONE}
                : (Piece){.value = value_expr(session, value),
                          .type = (ScalarType)MAX(value_type(value), TYPE_NUMBER),
                          .format = pieced ? vector_items(text)[2 * i + 1].pointer : NULL};
    }
    return message;
}

bool announce(Session *session, ActionKind kind, Value text, Span span)
{
    Builder *builder = session->builder;
    Value condition = symbol_value(session, builder->place.active, TYPE_BOOLEAN);
    if (builder->place.founders) {
        return table_spell_out(session, builder->place.founders->table, span,
                               "read in this way in `initially`");
    }
    if (builder->place.mode == MODE_INITIALLY) {
        condition = value_at_start(session, condition, span);
        text = value_failed(condition) ? condition : value_at_start(session, text, span);
    }
    if (value_failed(text)) {
        return false;
    }
    Expr active = value_expr(session, condition);
    if (active != ZERO) {
        Message message = message_of(session, text);
        Action *action = add_action(builder, kind, span);
        action->condition = active;
        action->message = message;
        builder->items++;
    }
    return true;
}

static void add_clause(Builder *builder, Clause clause)
{
    clause.object = builder->place.object->path;
    clause.active = builder->place.active;
    g_array_append_val(flat_class(builder->flat, builder->place.class)->clauses, clause);
    builder->items++;
}

void require(Session *session, Expr condition, Value text, Span span)
{
    Builder *builder = session->builder;
    Expr broken = expr_not(builder->graph, condition);
    if (broken == ZERO) {
        return;
    }
    if (builder->place.actions) {
        Expr before = assume(session, symbol_value(session, broken, TYPE_BOOLEAN), true);
        builder->failures += !announce(session, ACTION_FAIL, text, span);
        assume_again(session, before);
        return;
    }
    Action failure = {.kind = ACTION_FAIL,
                      .span = span,
                      .condition = ONE,
                      .variable = NONE,
                      .class = NONE,
                      .table = {NONE, NONE},
                      .message = message_of(session, text)};
    add_clause(builder,
               (Clause){.kind = CLAUSE_ASSERT,
                        .span = span,
                        .condition = broken,
                        .body = {arena_copy(builder->flat->arena, &failure, sizeof failure), 1}});
}

static bool check_locals(Session *session, GHashTable *read, const Tree *tree)
{
    if (tree->kind == TREE_EQUATION && tree->items[0]->kind == TREE_NAME) {
        const char *text = tree->items[0]->text;
        if (g_hash_table_contains(read, text)) {
            return true;
        }
        const Name *name = object_name(session->builder->place.object, text);
        session_error(session, tree->items[0]->span, "the local name `%s` is never used", text);
        session_hint(session,
                     name ? "this does not change the model's `%s`: an event changes only states, "
                            "with `reinit`"
                          : "to keep a value, make `%s` a state under `initially`, and `reinit` it",
                     text);
        return false;
    }
    for (int i = 0; tree->kind > TREE_CREATE && i < tree->count; i++) {
        if (tree->items[i] && !check_locals(session, read, tree->items[i])) {
            return false;
        }
    }
    return true;
}

bool run_when(Session *session, Passage *block, const Tree *when)
{
    Builder *builder = session->builder;
    builder->place.mode = MODE_TRIGGER;
    Value condition = evaluate_condition(session, &block->scope, when->items[0]);

    g_autoptr(GArray) actions = g_array_new(FALSE, FALSE, sizeof(Action));
    builder->place.mode = MODE_BODY;
    builder->place.active = ONE;
    builder->place.actions = actions;
    builder->place.body = ++builder->bodies;
    Scope scope;
    scope_start_within(&scope, &block->scope);
    Frame frame = {
        .scope = &scope, .kind = FRAME_CLAUSE, .returned = value_boolean(false), .result = NOTHING};
    g_autoptr(GHashTable) read = tree_reads(when->items[1]);
    bool done = execute_block(session, &frame, when->items[1]) &&
                check_locals(session, read, when->items[1]) && !value_failed(condition);
    scope_clear(&scope);

    builder->place = block->place;
    if (done) {
        add_clause(builder, (Clause){.kind = CLAUSE_WHEN,
                                     .span = when->span,
                                     .label = when->text,
                                     .condition = value_expr(session, condition),
                                     .body = body_of(builder, actions)});
    }
    return done;
}

// What is done to each variable of a target. `variable` is NONE for what is no variable.
typedef struct Aim Aim;
struct Aim {
    bool (*hit)(Session *session, const Aim *aim, int variable, Expr value);
    Span span;
    Span target;
};

// An element that is picked as the model runs is a choice among variables.
static bool aim_at(Session *session, Value target, Value value, void *context)
{
    const Aim *aim = context;
    Builder *builder = session->builder;
    Expr expr = value_expr(session, target);
    Node node = graph_node(builder->graph, expr);
    if (node.op != OP_SELECT) {
        return aim->hit(session, aim, variable_of(builder, expr), value_expr(session, value));
    }
    if (!session_descend(session, aim->span)) {
        return false;
    }
    bool done = true;
    for (int side = 1; done && side <= 2; side++) {
        Expr before = assume(session, symbol_value(session, node.a, TYPE_BOOLEAN), side == 1);
        done = session_step(session, aim->span) &&
               aim_at(session, symbol_value(session, node.operands[side], target.type), value,
                      context);
        assume_again(session, before);
    }
    session_ascend(session, NOTHING);
    return done;
}

static bool aim_at_each(Session *session, Value target, Value value, Aim aim)
{
    Value fitted = value_fit(session, value, target);
    if (fitted.kind == VALUE_NOTHING) {
        return session_refuse(session, aim.span, "the target is %s, and the value %s",
                              value_describe(session, target), value_describe(session, value));
    }
    return value_zip(session, target, fitted, aim_at, &aim);
}

static bool add_contribution(Session *session, const Aim *aim, int variable, Expr value)
{
    Builder *builder = session->builder;
    const Variable *sum =
        variable == NONE ? NULL : flat_variable(builder->flat, origin_of(builder, variable));
    if (!sum || (sum->kind != VARIABLE_SUM && sum->kind != VARIABLE_MINIMUM) ||
        sum->type != TYPE_NUMBER) {
        session_error(session, aim->span,
                      "`<+` adds to a sum of numbers, and its left side is none");
        session_hint(session,
                     "a sum is introduced by its owner with `name <+ 0`, and is not named under "
                     "`initially` or `unknown`");
        return false;
    }
    if (value != ZERO || sum->kind == VARIABLE_MINIMUM) {
        builder->terms++;
        PUSH(flat_class(builder->flat, builder->place.class)->contributions, Contribution, variable,
             builder->place.active, value, aim->span);
    }
    return true;
}

bool contribute(Session *session, Value target, Value value, Span span)
{
    return aim_at_each(session, target, value, (Aim){add_contribution, span, span});
}

// Conditions are compared by their latest few terms, and a reset with the latest few. What that
// leaves open is judged as the model runs.
enum { FEW = 16 };

// Whether `term` is `condition`, or one of the terms that `assume` has added to it.
static bool has_term(const Graph *graph, Expr condition, Expr term)
{
    for (int i = 0; i < FEW; i++) {
        Node node = graph_node(graph, condition);
        if (condition == term || term == ONE || (node.op == OP_AND && node.b == term)) {
            return true;
        }
        condition = node.op == OP_AND ? node.a : condition;
    }
    return false;
}

static bool exclude_each_other(Graph *graph, Expr a, Expr b)
{
    for (int i = 0; i < FEW; i++) {
        Node node = graph_node(graph, a);
        if (has_term(graph, b, expr_not(graph, node.op == OP_AND ? node.b : a))) {
            return true;
        }
        if (node.op != OP_AND) {
            break;
        }
        a = node.a;
    }
    return false;
}

// The reset at that index, if it is one of this body; else NULL.
static const Reset *earlier_reset(const Builder *builder, int index)
{
    const Reset *reset = index == NONE ? NULL : &ITEMS(builder->resets, Reset)[index];
    return reset && reset->body == builder->place.body ? reset : NULL;
}

static bool check_single_reset(Session *session, const Aim *aim, int variable, const Reset *latest)
{
    Builder *builder = session->builder;
    Expr now = builder->place.active;
    const char *name = flat_variable(builder->flat, variable)->name;
    bool may_meet = false;
    const Reset *earlier = latest;
    for (int i = 0; earlier && i < FEW; i++, earlier = earlier_reset(builder, earlier->previous)) {
        if (has_term(builder->graph, now, earlier->condition) ||
            has_term(builder->graph, earlier->condition, now)) {
            session_error(session, aim->span, "`%s` is given two values by one event", name);
            session_note(session, earlier->span, "here is the other `reinit`");
            return false;
        }
        may_meet = may_meet || !exclude_each_other(builder->graph, now, earlier->condition);
    }
    if (may_meet || earlier) {
        g_autofree char *text = g_strdup_printf("`%s` is given two values by one event", name);
        require(session, expr_not(builder->graph, latest->so_far), value_text(session, text),
                aim->span);
    }
    return true;
}

static bool refuse_reset(Session *session, const Aim *aim, const Name *name)
{
    session_error(session, aim->target, "`reinit` changes a state, and `%s` is none",
                  span_excerpt(session, aim->target));
    if (name && name->kind != NAME_PARAMETER) {
        session_hint(session, "the equations decide `%s`; reset the states that it comes from",
                     name->text);
    } else {
        session_hint(session, "a state is named under `initially`, with its start value");
    }
    return false;
}

static bool add_reset(Session *session, const Aim *aim, int variable, Expr value)
{
    Builder *builder = session->builder;
    int origin = variable == NONE ? NONE : origin_of(builder, variable);
    const Name *name = origin == NONE ? NULL : detail_of(builder, origin)->name;
    if (!name || name->kind != NAME_INITIAL) {
        return refuse_reset(session, aim, name);
    }
    const Role *role = flat_role(builder->flat, flat_variable(builder->flat, variable)->role);
    if (flat_class(builder->flat, builder->place.class)->kind == CLASS_VISIT &&
        role->kind == ROLE_SELF && builder->place.active == ONE) {
        session_error(session, aim->span, "this loop gives `%s` a value for each member",
                      name->text);
        session_hint(session, "use one `reinit`, with `sum(...)`, `count(...)` or `max(...)`");
        return false;
    }
    const Reset *latest = earlier_reset(builder, detail_of(builder, variable)->last_reset);
    if (!check_single_reset(session, aim, variable, latest)) {
        return false;
    }
    Expr so_far = expr_or(builder->graph, latest ? latest->so_far : ZERO, builder->place.active);
    Detail *detail = detail_of(builder, variable);
    detail->last_reset = APPEND(builder->resets, Reset, variable, builder->place.active, so_far,
                                aim->target, builder->place.body, detail->last_reset);
    detail_of(builder, origin)->reset = true;
    words_given(builder, variable, value);
    Action *action = add_action(builder, ACTION_REINIT, aim->span);
    action->variable = variable;
    action->values = arena_copy(builder->flat->arena, &value, sizeof value);
    return true;
}

bool reinitialise(Session *session, const Arguments *arguments)
{
    const Argument *target = &arguments->items[0];
    Aim aim = {add_reset, arguments->span, target->span};
    return value_is_data(target->value)
               ? aim_at_each(session, target->value, arguments->items[1].value, aim)
               : refuse_reset(session, &aim, NULL);
}
