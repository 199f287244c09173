// The sections that start an object: `settings`, `unknown` and `initially`.
#include "eval/builder.h"

#include <math.h>

Value evaluate_birth(Session *session, Scope *scope, const Tree *create)
{
    const Builder *builder = session->builder;
    if (!builder || builder->place.mode != MODE_INITIALLY || scope->self.kind != VALUE_OBJECT) {
        session_error(session, create->span, "a new object gets a name only in `initially`");
        session_hint(session,
                     builder ? "in the body of a `when`, write `create Model(...) in collection`"
                             : "a script runs a model with `simulate(Model(...))`");
        return FAILURE;
    }
    if (create->items[1]) {
        session_error(session, create->span, "`create ... in` belongs in the body of a `when`");
        session_hint(session, "here, list the members: `balls = [create Ball(i) for i in 1:5]`");
        return FAILURE;
    }
    Value birth = evaluate_model_call(session, scope, create);
    if (!value_failed(birth)) {
        birth.kind = VALUE_BIRTH;
    }
    return birth;
}

// An argument that is drawn at random or read from another instance is kept in a hidden state.
static Value hold_argument(Session *session, Value value, const void *context)
{
    Builder *builder = session->builder;
    if (value.kind != VALUE_SYMBOL ||
        !(fact_of(builder, value.expr).reads & (READS_CHANGING | READS_LATE))) {
        return value;
    }
    Value held = hidden_variables(session, builder->place.class, VARIABLE_STATE, value,
                                  *(const Span *)context);
    if (!value_failed(held)) {
        flat_variable(builder->flat, variable_of(builder, held.expr))->start = value.expr;
        words_given(builder, variable_of(builder, held.expr), value.expr);
    }
    return held;
}

Value arguments_held(Session *session, Value call)
{
    const Tree *parameters =
        ((const Declaration *)call.counted->head)->tree->items[MODEL_PARAMETERS];
    Value values = call_bind(session, call, NULL);
    Value held = value_vector(session, parameters->count);
    for (int i = 0; i < parameters->count && !value_failed(values); i++) {
        Value value =
            value_map(session, vector_items(values)[i], hold_argument, &parameters->items[i]->span);
        if (value_failed(value)) {
            return FAILURE;
        }
        vector_set(held, i, value);
    }
    return value_failed(values) ? FAILURE : held;
}

static Value make_part(Session *session, Value birth, const char *path, Name *collection)
{
    Builder *builder = session->builder;
    Object *parent = builder->place.object;
    Span span = call_span(birth, NONE);
    if (parent->depth >= MAX_PART_DEPTH) {
        return session_error(session, span, "parts may lie at most %d deep within each other",
                             MAX_PART_DEPTH);
    }
    Blueprint *blueprint = blueprint_of(session, builder->lessons, birth.counted->head);
    Value arguments = blueprint ? arguments_held(session, birth) : FAILURE;
    if (value_failed(arguments)) {
        return FAILURE;
    }
    Object *part = object_new(builder, blueprint, parent->species, span);
    part->parent = parent;
    part->collection = collection;
    part->depth = parent->depth + 1;
    const char *dot = parent->path[0] ? "." : "";
    part->path = path ? arena_printf(builder->flat->arena, "%s%s%s", parent->path, dot, path)
                      : arena_printf(builder->flat->arena, "%s%s%s#%d", parent->path, dot,
                                     blueprint->tree->text, ++parent->unnamed);
    return object_start(session, part, vector_items(arguments)) ? object_value(part) : FAILURE;
}

// The value with parts in the place of its births. With no path, they are unnamed.
static Value make_parts(Session *session, Value value, const char *path, Name *collection)
{
    if (value.kind == VALUE_BIRTH) {
        return make_part(session, value, path, collection);
    }
    if (value.kind == VALUE_EITHER && (value_holds(vector_items(value)[1], VALUE_BIRTH) ||
                                       value_holds(vector_items(value)[2], VALUE_BIRTH))) {
        const Value *items = vector_items(value);
        Value first = value_known(session, items[0], *session->builder->graph->where,
                                  "the condition that chooses a part");
        return value_failed(first)
                   ? first
                   : make_parts(session, items[first.number != 0 ? 1 : 2], path, collection);
    }
    if (!value_holds(value, VALUE_BIRTH)) {
        return value;
    }
    Value parts = value_vector(session, vector_length(value));
    int mark = pool_mark(session);
    for (int i = 0; i < vector_length(value); i++) {
        g_autofree char *inner = path ? g_strdup_printf("%s[%d]", path, i) : NULL;
        Value part = make_parts(session, vector_items(value)[i], inner, collection);
        if (value_failed(part)) {
            return FAILURE;
        }
        vector_set(parts, i, part);
        pool_drain(session, mark);
    }
    return parts;
}

typedef struct {
    Blueprint *blueprint;
    Name *parameter;
    Span span;
} Handover;

static Value note_frozen(Session *session, Value value, const void *context)
{
    const Handover *handover = context;
    Builder *builder = session->builder;
    if (value.kind == VALUE_SYMBOL && (fact_of(builder, value.expr).reads & READS_CHANGING) &&
        parameter_is_live(session, builder->lessons, handover->blueprint, handover->parameter)) {
        PUSH(builder->frozen, Frozen, value.expr, handover->span, handover->parameter);
    }
    return value;
}

Value argument_at_birth(Session *session, Value value, const Declaration *model, int position,
                        Span span)
{
    Builder *builder = session->builder;
    if (!builder || builder->place.mode != MODE_INITIALLY) {
        return value;
    }
    value = make_parts(session, value, NULL, NULL);
    if (value.kind == VALUE_VECTOR ? !value_holds(value, VALUE_SYMBOL)
                                   : value.kind != VALUE_SYMBOL && !value_is_container(value)) {
        return value;
    }
    Blueprint *blueprint = blueprint_of(session, builder->lessons, model);
    if (!blueprint) {
        return FAILURE;
    }
    Handover handover = {blueprint, blueprint->names->pdata[position], span};
    return value_at_start(session, value_map(session, value, note_frozen, &handover), span);
}

static bool set_start(Session *session, Value variable, Value start, void *context)
{
    Builder *builder = session->builder;
    const Tree *statement = context;
    const Tree *target = statement->kind == TREE_EQUATION ? statement->items[0] : statement;
    int index = variable.kind == VALUE_SYMBOL ? variable_of(builder, variable.expr) : NONE;
    const Detail *detail = index == NONE ? NULL : detail_of(builder, index);
    if (!detail || !detail->name ||
        (detail->name->kind != NAME_INITIAL && detail->name->kind != NAME_UNKNOWN) ||
        detail->object->species != builder->place.object->species) {
        return session_refuse(session, target->span,
                              "`%s` is no state of this model, so it takes no start value",
                              span_excerpt(session, target->span));
    }
    if (start.kind == VALUE_NUMBER && isnan(start.number)) {
        return session_refuse(session, statement->span, "the start value of `%s` is not a number",
                              flat_variable(builder->flat, index)->name);
    }
    Expr expr = value_expr(session, start);
    Variable *state = flat_variable(builder->flat, index);
    if (detail->order > 0 && state->start != NONE && target->kind == TREE_PRIME &&
        target->items[0]->kind != TREE_INDEX && detail->object == builder->place.object &&
        target->items[0]->kind != TREE_FIELD) {
        return session_refuse(session, target->span, "`%s` is given a start value twice",
                              span_excerpt(session, target->span));
    }
    state->start = expr;
    state->span = detail->order > 0 ? target->span : state->span;
    words_given(builder, index, expr);
    return true;
}

static bool start_variables(Session *session, Value variables, Value value, const Tree *statement)
{
    Value start = value_at_start(session, value, statement->span);
    if (value_failed(variables) || value_failed(start)) {
        return false;
    }
    Value fitted = value_fit(session, start, variables);
    if (fitted.kind == VALUE_NOTHING) {
        return session_refuse(session, statement->span,
                              "the left side is %s, and the right side %s",
                              value_describe(session, variables), value_describe(session, start));
    }
    return value_zip(session, variables, fitted, set_start, (void *)statement);
}

static bool writes_collection(const Tree *tree)
{
    bool creates = tree->kind == TREE_CREATE || (tree->kind == TREE_VECTOR && tree->count == 0);
    for (int i = 0; i < tree->count && !creates; i++) {
        creates = tree->items[i] && writes_collection(tree->items[i]);
    }
    return creates;
}

static Value make_collection(Session *session, Name *name, Value births)
{
    if (table_suits(session, name, births)) {
        return table_found(session, session->builder->place.object, name, births);
    }
    name->pass.taken_as_fixed = true;
    Value parts = vector_length(births) > 0 ? make_parts(session, births, name->text, name)
                                            : value_vector(session, 0);
    if (!value_failed(parts)) {
        parts.counted->head = name;
    }
    return parts;
}

static bool start_name(Session *session, Name *name, Value value, const Tree *statement)
{
    Builder *builder = session->builder;
    Object *object = builder->place.object;
    Slot *slot = &object->slots[name->index];
    if (value.kind == VALUE_VECTOR && (vector_length(value) > 0 ? value_holds(value, VALUE_BIRTH)
                                                                : writes_collection(statement))) {
        value = make_collection(session, name, value);
    } else if (value_is_data(value)) {
        VariableKind kind = name->kind == NAME_INITIAL ? VARIABLE_STATE : VARIABLE_UNKNOWN;
        slot->variables =
            builder_keep(builder, named_variables(session, object, name, kind, value));
        value =
            start_variables(session, slot->variables, value, statement) ? slot->variables : FAILURE;
    } else if (!value_failed(value) &&
               (name->kind == NAME_UNKNOWN || value.kind == VALUE_MESSAGE)) {
        value = session_error(session, statement->span, "a variable cannot be %s",
                              value_describe(session, value));
    } else {
        value =
            value_at_start(session, make_parts(session, value, name->text, NULL), statement->span);
    }
    slot->value = builder_keep(builder, value);
    slot->progress = PROGRESS_DONE;
    return !value_failed(value);
}

static bool refuse_restart(Session *session, const Name *name, const Tree *target)
{
    session_error(session, target->span,
                  name->kind == NAME_PARAMETER ? "`%s` is a parameter, so it takes no start value"
                                               : "`%s` is given a start value twice",
                  name->text);
    session_note(session, name->span, "it is introduced here");
    return false;
}

static bool run_start_value(Session *session, Scope *scope, const Tree *statement, bool in_loop)
{
    Object *object = session->builder->place.object;
    const Tree *target = statement->items[0];
    if (target->kind == TREE_CALL && !tree_calls(target, "der")) {
        const char *text = span_excerpt(session, target->items[0]->span);
        session_error(session, target->span, "a start value is written without the time");
        session_hint(session, "write `%s = %s`", text,
                     span_excerpt(session, statement->items[1]->span));
        return false;
    }
    Value value = evaluate(session, scope, statement->items[1]);
    Name *name = target->kind == TREE_NAME ? object_name(object, target->text) : NULL;
    if (target->kind == TREE_NAME && in_loop && !name) {
        value = make_parts(session, value, NULL, NULL);
        scope_set(scope, target->text, value);
        return !value_failed(value);
    }
    if (name && name->kind != NAME_UNKNOWN) {
        return object->slots[name->index].progress == PROGRESS_NONE && name->kind == NAME_INITIAL
                   ? start_name(session, name, value, statement)
                   : refuse_restart(session, name, target);
    }
    return !value_failed(value) &&
           start_variables(session, evaluate(session, scope, target), value, statement);
}

static bool run_statements(Session *session, Scope *scope, const Tree *block, bool in_loop);

static bool run_branches(Session *session, Scope *scope, const Tree *statement, bool in_loop)
{
    g_autoptr(GArray) arms = evaluate_arms(session, scope, statement);
    for (int i = 0; arms && i < LENGTH(arms); i++) {
        const Arm *arm = &ITEMS(arms, Arm)[i];
        Value taken = value_known(session, arm->condition, arm->span,
                                  "the condition of a statement in `initially`");
        if (value_failed(taken)) {
            session_hint(session, "a start value may be chosen with `x = if c then a else b`");
            return false;
        }
        if (taken.number != 0) {
            return !arm->block || run_statements(session, scope, arm->block, in_loop);
        }
    }
    return false;
}

typedef struct {
    Scope *outer;
    const Tree *tree;
} Loop;

static bool run_turn(Session *session, Value item, void *context)
{
    const Loop *loop = context;
    Scope scope;
    scope_start_within(&scope, loop->outer);
    bool done = bind_item(session, &scope, loop->tree->items[0], item) &&
                run_statements(session, &scope, loop->tree->items[2], true);
    scope_clear(&scope);
    return done;
}

static bool run_statement(Session *session, Scope *scope, const Tree *statement, bool in_loop)
{
    Sequence sequence;
    switch (statement->kind) {
    case TREE_EQUATION:
        return run_start_value(session, scope, statement, in_loop);
    case TREE_CREATE:
        return !value_failed(make_parts(session, evaluate(session, scope, statement), NULL, NULL));
    case TREE_IF:
    case TREE_MATCH:
        return run_branches(session, scope, statement, in_loop);
    case TREE_FOR:
        if (!evaluate_sequence(session, scope, statement->items[1], &sequence)) {
            return false;
        }
        return value_is_table(sequence.collection)
                   ? table_spell_out(session, sequence.collection, sequence.span,
                                     "run over by a loop in `initially`")
                   : sequence_each(session, &sequence, run_turn, &(Loop){scope, statement});
    default:
        return statement->kind < TREE_CREATE ? execute_effect(session, scope, statement)
                                             : report_misplaced(session, statement, "`initially`");
    }
}

static bool run_statements(Session *session, Scope *scope, const Tree *block, bool in_loop)
{
    int mark = pool_mark(session);
    for (int i = 0; i < block->count; i++) {
        const Tree *statement = block->items[i];
        mark_place(session, statement);
        if (!session_step(session, statement->span) ||
            !run_statement(session, scope, statement, in_loop)) {
            return false;
        }
        pool_drain(session, mark);
    }
    return true;
}

static bool run_settings(Session *session, Scope *scope, const Tree *block)
{
    bool right = true;
    for (int i = 0; i < block->count; i++) {
        const Tree *statement = block->items[i];
        if (statement->kind != TREE_EQUATION || statement->items[0]->kind != TREE_NAME) {
            return session_refuse(session, statement->span,
                                  "a setting is written as in `until = 20`");
        }
        Argument argument = {statement->items[0]->text,
                             evaluate(session, scope, statement->items[1]), statement->span};
        right = argument_setting(session, &argument, &session->builder->flat->settings) && right;
    }
    return right;
}

static bool run_unknowns(Session *session, Scope *scope, const Tree *list)
{
    Builder *builder = session->builder;
    Object *object = builder->place.object;
    for (int i = 0; i < list->count; i++) {
        const Tree *unknown = list->items[i];
        Name *name = object_name(object, unknown->text);
        if (unknown->items[0]) {
            if (!start_name(session, name, evaluate(session, scope, unknown->items[0]), unknown)) {
                return false;
            }
            continue;
        }
        Slot *slot = &object->slots[name->index];
        slot->value = named_variables(session, object, name, VARIABLE_UNKNOWN, value_number(0));
        slot->progress = PROGRESS_DONE;
        if (value_failed(slot->value)) {
            return false;
        }
    }
    return true;
}

bool run_initially(Session *session, Object *object)
{
    Tree *const *sections = object->blueprint->tree->items;
    Scope scope;
    scope_start(&scope, object->blueprint->declaration->module, object_value(object));
    bool is_root = !object->parent && !object->species->signature;
    return (!is_root || run_settings(session, &scope, sections[MODEL_SETTINGS])) &&
           run_unknowns(session, &scope, sections[MODEL_UNKNOWN]) &&
           run_statements(session, &scope, sections[MODEL_INITIALLY], false);
}
