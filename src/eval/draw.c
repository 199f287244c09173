// `draw` statements.
#include "eval/builder.h"
#include "eval/text.h"
#include "flat/drawing.h"

// The index of a name in a list, or NONE with an error.
static int find_word(Session *session, const char *const *words, int count, const char *word,
                     const char *what, Span span)
{
    g_autoptr(GString) list = g_string_new(NULL);
    Suggestion suggestion = suggest_start(word);
    for (int i = 0; i < count; i++) {
        if (g_str_equal(words[i], word)) {
            return i;
        }
    }
    for (int i = 0; i < count; i++) {
        suggest_consider(&suggestion, words[i]);
        g_string_append_printf(list, "%s%s", i ? ", " : "", words[i]);
    }
    session_error(session, span, "there is no %s `%s`", what, word);
    if (!suggest_hint(&suggestion, session->diagnostics)) {
        session_hint(session, "the %ss are: %s", what, list->str);
    }
    return NONE;
}

static bool add_number(Session *session, Value value, G_GNUC_UNUSED Value same, void *context)
{
    FieldValue *field = context;
    field->values[field->count++] = value_expr(session, value);
    return value_type(value) != TYPE_TEXT;
}

static bool fill_field(Session *session, FieldValue *field, Field which, Value value)
{
    if (which == FIELD_CONTENT) {
        Draft draft = draft_start();
        value = draft_finish(session, &draft, draft_add(session, &draft, value, NULL, field->span));
    }
    if (value_failed(value)) {
        return false;
    }
    if (value.kind == VALUE_MESSAGE || (value_is_scalar(value) && value_type(value) == TYPE_TEXT)) {
        field->message = message_of(session, value);
        return true;
    }
    bool vector = value.kind == VALUE_VECTOR;
    field->width = MAX(matrix_width(value), 0);
    field->rank = vector + (field->width > 0);
    if (value_is_data(value) && (!vector || value.counted->depth == field->rank - 1)) {
        field->values =
            ARENA_NEW(session->builder->flat->arena, Expr, vector ? value.counted->weight : 1);
        if (value_zip(session, value, value, add_number, field)) {
            return true;
        }
    }
    return session_refuse(session, field->span, "`%s` cannot be %s", FIELD_NAMES[which],
                          value_describe(session, value));
}

static bool add_field(Session *session, Scope *scope, Drawing *drawing, const Tree *argument)
{
    if (argument->kind != TREE_NAMED) {
        return session_refuse(session, argument->span,
                              "a shape takes its fields by name, as in `center = p`");
    }
    int which =
        find_word(session, FIELD_NAMES, FIELD_COUNT, argument->text, "field", argument->span);
    if (which == NONE) {
        return false;
    }
    FieldValue *field = &drawing->fields[which];
    if (field->given) {
        return session_refuse(session, argument->span, "`%s` is given twice", argument->text);
    }
    field->given = true;
    field->span = argument->span;
    return fill_field(session, field, (Field)which, evaluate(session, scope, argument->items[0]));
}

bool run_draw(Session *session, Scope *scope, const Tree *draw)
{
    Builder *builder = session->builder;
    const Tree *call = draw->items[0];
    Span name = call->items[0]->span;
    int shape =
        find_word(session, SHAPE_NAMES, SHAPE_COUNT, span_excerpt(session, name), "shape", name);
    if (shape == NONE) {
        return false;
    }
    Drawing *drawing = ARENA_NEW(builder->flat->arena, Drawing, 1);
    *drawing = (Drawing){.shape = (Shape)shape,
                         .span = draw->span,
                         .object = builder->place.object->path,
                         .condition = builder->place.active};
    for (int i = 1; i < call->count; i++) {
        if (!add_field(session, scope, drawing, call->items[i])) {
            return false;
        }
    }
    g_ptr_array_add(flat_class(builder->flat, builder->place.class)->drawings, drawing);
    builder->items++;
    return drawing_check(builder->flat, drawing, session->diagnostics);
}
