#include "lab/knobs.h"

#include "eval/session.h"
#include "picture/json.h"
#include "picture/scale.h"

enum { MAX_ELEMENTS = 4, SLIDER_STEPS = 200 };

static int element_count(Value value)
{
    int count = value.kind == VALUE_VECTOR ? vector_length(value) : 0;
    for (int i = 0; i < count; i++) {
        count = vector_items(value)[i].kind == VALUE_NUMBER ? count : 0;
    }
    return count <= MAX_ELEMENTS ? count : 0;
}

static bool has_menu(const Parameter *parameter)
{
    return !parameter->ranged && parameter->choices.kind == VALUE_VECTOR;
}

static char *label_of(Value value)
{
    GString *label = g_string_new(NULL);
    value_append(label, value, false);
    return g_string_free(label, false);
}

static void append_label(GString *out, Value value)
{
    g_autofree char *label = label_of(value);
    json_append_text(out, label);
}

// Where the model gives no range, the slider goes from zero to about twice the value.
static void append_range(GString *out, const Parameter *parameter, double value)
{
    double reach = value == 0 ? 1 : round_step(2 * fabs(value));
    Extent range = {value > 0 ? 0 : -reach, value < 0 ? 0 : reach};
    double step = value == floor(value) && fabs(value) >= 5 ? 1 : 0; // it may well be a count
    bool bounded = parameter && parameter->ranged;
    if (bounded) {
        range = (Extent){parameter->low, parameter->high};
        step = parameter->step;
    }
    json_append_truth(json_key(out, "bounded"), bounded);
    g_string_append_c(json_key(out, "range"), '{');
    json_append_number(json_key(out, "low"), range.low);
    json_append_number(json_key(out, "high"), range.high);
    json_append_number(json_key(out, "step"),
                       step != 0 ? fabs(step)
                                 : round_step((range.high - range.low) / SLIDER_STEPS));
    g_string_append_c(out, '}');
}

static void append_knob(GString *out, const char *name, const Parameter *parameter, Value value)
{
    json_append_text(json_key(g_string_append_c(json_item(out), '{'), "name"), name);
    if (value.kind == VALUE_BOOLEAN) {
        json_append_truth(json_key(out, "value"), value.number != 0);
    } else if (value.kind == VALUE_NUMBER && isfinite(value.number) &&
               !(parameter && has_menu(parameter))) {
        json_append_number(json_key(out, "value"), value.number);
        append_range(out, parameter, value.number);
    } else {
        // Any other text might name a file, so it is shown but cannot be changed.
        bool menu = parameter && has_menu(parameter);
        append_label(json_key(out, "value"), value);
        g_string_append_c(json_key(out, "choices"), '[');
        for (int i = 0; i < (menu ? vector_length(parameter->choices) : 1); i++) {
            append_label(json_item(out), menu ? vector_items(parameter->choices)[i] : value);
        }
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, '}');
}

static char *element_name(const Parameter *parameter, int index)
{
    return g_strdup_printf("%s[%d]", parameter->name, index);
}

void knobs_append_json(GString *out, const Setup *setup)
{
    g_string_append_c(out, '[');
    for (int i = 0; i < setup->declared_count; i++) {
        const Parameter *parameter = &setup->declared[i];
        int elements = has_menu(parameter) ? 0 : element_count(parameter->value);
        for (int k = 0; k < elements; k++) {
            g_autofree char *name = element_name(parameter, k);
            append_knob(out, name, NULL, vector_items(parameter->value)[k]);
        }
        if (has_menu(parameter) || parameter->value.kind != VALUE_VECTOR) {
            append_knob(out, parameter->name, parameter, parameter->value);
        }
    }
    g_string_append_c(out, ']');
}

// What `text` means to a control that holds `value` now, or NOTHING.
static Value read_value(const char *text, Value value, Value choices)
{
    if (value.kind == VALUE_BOOLEAN && (g_str_equal(text, "true") || g_str_equal(text, "false"))) {
        return value_boolean(*text == 't');
    }
    for (int i = 0; choices.kind == VALUE_VECTOR && i < vector_length(choices); i++) {
        g_autofree char *label = label_of(vector_items(choices)[i]);
        if (g_str_equal(label, text)) {
            return vector_items(choices)[i];
        }
    }
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    bool fits = value.kind == VALUE_NUMBER && choices.kind != VALUE_VECTOR;
    return fits && end != text && !*end && isfinite(number) ? value_number(number) : NOTHING;
}

// Takes a control's setting out of the table, if it is there and sound. Else gives NOTHING.
static Value take_value(GHashTable *settings, const char *name, Value value, Value choices)
{
    const char *text = g_hash_table_lookup(settings, name);
    Value taken = text ? read_value(text, value, choices) : NOTHING;
    if (taken.kind != VALUE_NOTHING) {
        g_hash_table_remove(settings, name);
    }
    return taken;
}

static Value take_parameter(Session *session, GHashTable *settings, const Parameter *parameter)
{
    int count = has_menu(parameter) ? 0 : element_count(parameter->value);
    double numbers[MAX_ELEMENTS];
    bool changed = false;
    for (int i = 0; i < count; i++) {
        g_autofree char *name = element_name(parameter, i);
        Value old = vector_items(parameter->value)[i];
        Value new = take_value(settings, name, old, NOTHING);
        changed |= new.kind != VALUE_NOTHING;
        numbers[i] = new.kind == VALUE_NOTHING ? old.number : new.number;
    }
    return changed ? value_numbers(session, numbers, count)
                   : take_value(settings, parameter->name, parameter->value,
                                has_menu(parameter) ? parameter->choices : NOTHING);
}

Value knobs_turn(Session *session, Value model, const Setup *setup, GHashTable *settings)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Argument));
    for (int i = 0; i < setup->declared_count; i++) {
        Value value = take_parameter(session, settings, &setup->declared[i]);
        if (value.kind != VALUE_NOTHING) {
            PUSH(items, Argument, .name = setup->declared[i].name, .value = value);
        }
    }
    GHashTableIter rest;
    void *name = NULL;
    void *text = NULL;
    g_hash_table_iter_init(&rest, settings);
    if (g_hash_table_iter_next(&rest, &name, &text)) {
        return session_error(session, (Span){0}, "%s has no parameter `%s` that takes `%s`",
                             setup->name, (char *)name, (char *)text);
    }
    return model_call(session, model, &(Arguments){ITEMS(items, Argument), .count = LENGTH(items)});
}
