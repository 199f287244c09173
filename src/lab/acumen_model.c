#include "lab/acumen_model.h"

#include "acumen/acumen.h"
#include "eval/session.h"

typedef struct {
    char *path;
    GPtrArray *bindings; // char, and a NULL
    Flat *flat;          // NULL until it is set up
    Setup setup;
    Attachment attachment;
} AcumenModel;

static const ForeignType MODEL_TYPE;

static void model_free(void *data)
{
    AcumenModel *model = data;
    if (model->attachment.free) {
        model->attachment.free(model->attachment.data);
    }
    flat_free(model->flat);
    g_ptr_array_unref(model->bindings);
    g_free(model->path);
    g_free(model);
}

static void model_append(GString *out, void *data)
{
    g_autofree char *arguments = g_strjoinv(", ", (char **)((AcumenModel *)data)->bindings->pdata);
    g_string_append_printf(out, "Main(%s)", arguments);
}

// The value stands for its file too, as in `load("ball.acm").Main`.
static Value model_field(G_GNUC_UNUSED Session *session, Value self, const char *name,
                         G_GNUC_UNUSED Span span)
{
    return g_str_equal(name, "Main") ? self : NOTHING;
}

static void append_as_acumen(GString *out, Value value)
{
    if (value.kind != VALUE_VECTOR) {
        value_append(out, value, true);
        return;
    }
    g_string_append_c(out, '(');
    for (int i = 0; i < vector_length(value); i++) {
        append_as_acumen(g_string_append(out, i > 0 ? ", " : ""), vector_items(value)[i]);
    }
    g_string_append_c(out, ')');
}

static Value model_with(Session *session, Value self, const Arguments *arguments)
{
    if (arguments->positional > 0) {
        return session_error(session, arguments->span,
                             "an Acumen model takes its arguments by name");
    }
    if (arguments->count == 0) {
        return self;
    }
    const AcumenModel *model = foreign_data(self, &MODEL_TYPE);
    Value called = acumen_model(session, model->path, (const char *const *)model->bindings->pdata);
    GPtrArray *bindings = ((AcumenModel *)foreign_data(called, &MODEL_TYPE))->bindings;
    for (int i = 0; i < arguments->count; i++) {
        GString *text = g_string_new(arguments->items[i].name);
        append_as_acumen(g_string_append(text, " = "), arguments->items[i].value);
        g_ptr_array_insert(bindings, LENGTH(bindings) - 1, g_string_free(text, false));
    }
    return called;
}

static const Setup *model_set_up(Session *session, Value self)
{
    AcumenModel *model = foreign_data(self, &MODEL_TYPE);
    if (!model->flat) {
        model->flat = acumen_load(model->path, (const char *const *)model->bindings->pdata,
                                  session_diagnostics(session));
    }
    if (!model->flat) {
        session_fail(session, OUTCOME_REFUSED);
        return NULL;
    }
    model->setup = (Setup){
        .self = self, .name = "Main", .flat = model->flat, .attachment = &model->attachment};
    return &model->setup;
}

static const ForeignType MODEL_TYPE = {
    .description = "an Acumen model",
    .free = model_free,
    .append = model_append,
    .field = model_field,
    .call = model_with,
    .set_up = model_set_up,
};

Value acumen_model(Session *session, const char *path, const char *const *sets)
{
    AcumenModel *model = g_new0(AcumenModel, 1);
    model->path = g_strdup(path);
    model->bindings = g_ptr_array_new_with_free_func(g_free);
    for (; sets && *sets; sets++) {
        g_ptr_array_add(model->bindings, g_strdup(*sets));
    }
    g_ptr_array_add(model->bindings, NULL);
    return value_foreign(session, &MODEL_TYPE, model);
}
