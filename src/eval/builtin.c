#include "eval/builder.h"

void session_add_builtins(Session *session, const Builtin *table, int count, void *context)
{
    Provided *provided = ARENA_NEW(session->arena, Provided, count);
    for (int i = 0; i < count; i++) {
        provided[i] = (Provided){&table[i], context};
        g_hash_table_insert(session->builtins, (char *)table[i].name, &provided[i]);
    }
}

const Builtin *session_builtin(const Session *session, const char *name)
{
    const Provided *provided = g_hash_table_lookup(session->builtins, name);
    return provided ? provided->builtin : NULL;
}

const Argument *arguments_find(const Arguments *arguments, const char *name)
{
    for (int i = arguments->positional; i < arguments->count; i++) {
        if (g_str_equal(arguments->items[i].name, name)) {
            return &arguments->items[i];
        }
    }
    return NULL;
}

// The known value of an argument, or FAILURE if it is not of the kind of `example`.
static Value argument_like(Session *session, const Argument *argument, Value example)
{
    Value value = value_known(session, argument->value, argument->span, "this value");
    if (value.kind == example.kind || value_failed(value)) {
        return value;
    }
    g_autofree char *name =
        argument->name ? g_strdup_printf("`%s`", argument->name) : g_strdup("this argument");
    return session_error(session, argument->span, "%s must be %s, not %s", name,
                         value_describe(session, example), value_describe(session, value));
}

bool argument_number(Session *session, const Argument *argument, double *number)
{
    Value value = argument_like(session, argument, value_number(0));
    *number = value_failed(value) ? 0 : value.number;
    return !value_failed(value);
}

bool argument_boolean(Session *session, const Argument *argument, bool *truth)
{
    Value value = argument_like(session, argument, value_boolean(false));
    *truth = !value_failed(value) && value.number != 0;
    return !value_failed(value);
}

bool argument_text(Session *session, const Argument *argument, const char **text)
{
    Value value = argument_like(session, argument, (Value){.kind = VALUE_TEXT});
    *text = value_failed(value) ? "" : text_of(value);
    return !value_failed(value);
}

bool argument_path(Session *session, const Argument *argument, const char **path)
{
    if (!argument_text(session, argument, path)) {
        return false;
    }
    g_autofree char *whole = path_from(argument->span, *path);
    *path = text_of(value_text(session, whole));
    return true;
}

bool argument_setting(Session *session, const Argument *argument, Settings *settings)
{
    Value value = value_known(session, argument->value, argument->span, "a setting");
    const char *name = argument->name;
    Diagnostics *diagnostics = session->diagnostics;
    bool set = false;
    if (value.kind == VALUE_NUMBER) {
        set = settings_set_number(settings, name, value.number, argument->span, diagnostics);
    } else if (value.kind == VALUE_TEXT || (!value_failed(value) && !settings_find(name))) {
        const char *word = value.kind == VALUE_TEXT ? text_of(value) : "";
        set = settings_set_word(settings, name, word, argument->span, diagnostics);
    } else if (!value_failed(value)) {
        session_error(session, argument->span, "`%s` cannot be %s", name,
                      value_describe(session, value));
    }
    if (!set) {
        session_fail(session, OUTCOME_REFUSED);
    }
    return set;
}
