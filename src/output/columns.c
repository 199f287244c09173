#include "output/columns.h"

#include "base/suggest.h"

#include <string.h>

// How far one token of the pattern reaches into the name; 0 if it does not match there.
static size_t match_token(const char *pattern, const char *name, size_t *used)
{
    bool axis = pattern[0] == '.' && pattern[1] >= 'x' && pattern[1] <= 'z' &&
                (!pattern[2] || strchr(".[", pattern[2]));
    if (axis && name[0] == '[' && name[1] == '0' + (pattern[1] - 'x') && name[2] == ']') {
        *used = 2;
        return 3;
    }
    if (name[0] == '\'' && (g_str_has_prefix(pattern, "′") || g_str_has_prefix(pattern, "’"))) {
        *used = strlen("′");
        return 1;
    }
    *used = 1;
    return *pattern && *pattern == *name;
}

// With `open_ended`, the name is only the start of one.
static bool matches(const char *pattern, const char *name, bool open_ended)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    for (;;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
            continue;
        }
        if ((!*pattern && (!*name || strchr(".[", *name))) || (!*name && open_ended)) {
            return true;
        }
        size_t used;
        size_t reach = match_token(pattern, name, &used);
        if (reach) {
            pattern += used;
            name += reach;
        } else if (after_star && *retry) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
}

bool pattern_selects(const char *pattern, const char *name)
{
    return matches(pattern, name, false);
}

bool pattern_reaches_members(const char *pattern, const Flat *flat)
{
    for (int i = 0; i < LENGTH(flat->tables); i++) {
        const Table *table = &ITEMS(flat->tables, Table)[i];
        g_autofree char *start = g_strconcat(table->name, "[", NULL);
        if (table->class == ROOT_CLASS && matches(pattern, start, true)) {
            return true;
        }
    }
    return false;
}

void pattern_report_unused(const char *pattern, const Flat *flat, Diagnostics *diagnostics)
{
    diagnostics_error(diagnostics, (Span){0}, "no variable of %s matches `%s`",
                      flat_class(flat, ROOT_CLASS)->name, pattern);
    Suggestion suggestion = suggest_start(pattern);
    const GArray *own = flat_class(flat, ROOT_CLASS)->variables;
    for (int i = 0; i < LENGTH(own); i++) {
        const Variable *variable = flat_variable(flat, ITEMS(own, int)[i]);
        if (variable->column) {
            suggest_consider(&suggestion, variable->name);
        }
    }
    if (!suggest_hint(&suggestion, diagnostics)) {
        diagnostics_hint(diagnostics, "`hyb show` lists the variables");
    }
}

void column_append_name(GString *out, const Run *run, const Instance *instance, const char *name)
{
    size_t length = out->len;
    if (instance) {
        instance_append_name(run, instance, out);
    }
    if (out->len > length && *name) {
        g_string_append_c(out, '.');
    }
    g_string_append(out, name);
}

Probe *columns_probe(Run *run, const Flat *flat, const int *variables, int count)
{
    g_autofree Expr *exprs = g_new(Expr, count);
    for (int i = 0; i < count; i++) {
        exprs[i] = expr_var(flat->graph, variables[i]);
    }
    return run_probe(run, exprs, count);
}
