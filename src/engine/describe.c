// The flat system of a run, as text.
#include "engine/failure.h"
#include "expr/print.h"

#include "base/number.h"

typedef struct {
    const Run *run;
    const Island *island;
    GString *out;
    NodeMap *names;     // the slot that a node is the value of
    GPtrArray *strings; // to be freed
    Expr top;           // the node that is being spelled out
} Describer;

static const char *keep(Describer *describer, char *text)
{
    g_ptr_array_add(describer->strings, text);
    return text;
}

static int guard_with(const System *system, int slot)
{
    int guard = 0;
    while (guard < LENGTH(system->guards) && system_guard(system, guard)->side != slot &&
           system_guard(system, guard)->met != slot && system_guard(system, guard)->level != slot) {
        guard++;
    }
    return guard;
}

static const char *name_of_slot(Describer *describer, int slot)
{
    const System *system = island_system(describer->island);
    SlotKey key = system_key(system, slot);
    const char *name = system_variable(system, slot)->name;
    if (key.kind == SLOT_SIDE || key.kind == SLOT_MET || key.kind == SLOT_LEVEL) {
        return keep(describer, g_strdup_printf("%s(guard %d)", name, guard_with(system, slot) + 1));
    }
    return key.kind == SLOT_VARIABLE
               ? keep(describer, island_slot_name(describer->run, describer->island, slot))
               : name;
}

static const char *name_of(void *context, Expr expr)
{
    Describer *describer = context;
    Node node = graph_node(island_system(describer->island)->graph, expr);
    int slot = node.op == OP_VAR ? node.a : node_map_get(describer->names, expr);
    if (slot == NONE || (expr == describer->top && OPS[node.op].arity > 0)) {
        return node.op == OP_ROOT ? "an unknown" : NULL;
    }
    return name_of_slot(describer, slot);
}

static void spell(Describer *describer, const char *before, Expr expr)
{
    g_string_append(describer->out, before);
    expr_print(describer->out, island_system(describer->island)->graph, expr, name_of, describer);
}

static void end_line(Describer *describer, Span span)
{
    if (span.source) {
        g_string_append_printf(describer->out, "  // line %d", span_line(span));
    }
    g_string_append_c(describer->out, '\n');
}

static void describe_states(Describer *describer)
{
    const System *system = island_system(describer->island);
    g_string_append(describer->out, "states\n");
    for (int slot = 0; slot < system_size(system); slot++) {
        const Variable *variable = system_variable(system, slot);
        if (variable->kind == VARIABLE_STATE) {
            double value = describer->island->motion.memory[slot];
            g_string_append_printf(describer->out, "  %s = ", name_of_slot(describer, slot));
            piece_append(describer->out, describer->run->flat, &(Piece){.type = variable->type},
                         value);
            g_string_append(describer->out,
                            variable->derivative == NONE ? "  // discrete\n" : "\n");
        }
    }
}

static void describe_block(Describer *describer, const Block *block)
{
    for (int i = 0; i < block->size; i++) {
        spell(describer, i ? ", " : "  solve for ", block->roots[i]);
    }
    g_string_append(describer->out, block->linear ? " (linear):\n" : " (by Newton's method):\n");
    for (int i = 0; i < block->size; i++) {
        spell(describer, "    0 = ", describer->top = block->residuals[i]);
        end_line(describer, (Span){0});
    }
}

static void describe_equations(Describer *describer)
{
    const System *system = island_system(describer->island);
    for (int i = 0; i < LENGTH(system->unknowns); i++) {
        int slot = ITEMS(system->unknowns, int)[i];
        Expr value = ITEMS(system->values, Expr)[slot];
        if (graph_node(system->graph, value).op == OP_ROOT &&
            node_map_get(describer->names, value) == NONE) {
            node_map_set(describer->names, value, slot);
        }
    }
    g_string_append(describer->out, "equations\n");
    for (int i = 0; i < LENGTH(system->unknowns); i++) {
        int slot = ITEMS(system->unknowns, int)[i];
        Expr value = ITEMS(system->values, Expr)[slot];
        Node node = graph_node(system->graph, value);
        if (node.op == OP_ROOT && node_map_get(describer->names, value) == slot) {
            if (node.b == 0) {
                describe_block(describer, graph_block(system->graph, node.a));
            }
            continue;
        }
        g_string_append_printf(describer->out, "  %s", name_of_slot(describer, slot));
        spell(describer, " = ", value);
        end_line(describer, system_variable(system, slot)->span);
        if (node_map_get(describer->names, value) == NONE && OPS[node.op].arity > 0) {
            node_map_set(describer->names, value, slot);
        }
    }
    describer->top = NONE;
    for (int i = 0; i < LENGTH(system->invariants); i++) {
        Invariant invariant = ITEMS(system->invariants, Invariant)[i];
        spell(describer, i ? "  0 = " : "constraints\n  0 = ", invariant.value);
        end_line(describer, invariant.span);
    }
}

static void describe_events(Describer *describer)
{
    const System *system = island_system(describer->island);
    const char *heading = "guards\n";
    for (int i = 0; i < LENGTH(system->guards); i++) {
        const Guard *guard = system_guard(system, i);
        if (guard->needed != ZERO) {
            g_string_append_printf(describer->out, "%s  guard %d: ", heading, i + 1);
            spell(describer, "", guard->value);
            end_line(describer, guard->span);
            heading = "";
        }
    }
    heading = "clauses\n";
    for (int i = 0; i < LENGTH(system->triggers); i++) {
        const Trigger *trigger = system_trigger(system, i);
        if (trigger->clause) {
            g_string_append(describer->out, heading);
            spell(describer,
                  trigger->clause->kind == CLAUSE_ASSERT ? "  fail if "
                  : trigger->impact                      ? "  impact when "
                                                         : "  when ",
                  trigger->truth);
            end_line(describer, trigger->clause->span);
            heading = "";
        }
    }
}

static const char *name_in_flat(void *flat, Expr expr)
{
    Node node = graph_node(((const Flat *)flat)->graph, expr);
    return node.op == OP_VAR ? flat_variable(flat, node.a)->name : NULL;
}

// What the clauses of a stepwise model do is most of what there is to see of it.
static void describe_rounds(const Flat *flat, GString *out)
{
    static const char *const headings[CLAUSE_KIND_COUNT] = {[CLAUSE_STEP] = "after each step\n",
                                                            [CLAUSE_ROUND] = "in each round\n",
                                                            [CLAUSE_SETTLED] = "once settled\n"};
    const GArray *clauses = flat_class(flat, ROOT_CLASS)->clauses;
    for (int i = 0; i < LENGTH(clauses); i++) {
        const Clause *clause = &ITEMS(clauses, Clause)[i];
        g_string_append(out, headings[clause->kind]);
        for (int j = 0; j < clause->body.count; j++) {
            const Action *action = &clause->body.actions[j];
            bool sets = action->kind == ACTION_REINIT;
            if (sets) {
                g_string_append_printf(out, "  %s becomes ",
                                       flat_variable(flat, action->variable)->name);
            } else {
                g_string_append(out, action->kind == ACTION_PRINT ? "  print if "
                                                                  : "  translate afresh if ");
            }
            expr_print(out, flat->graph, sets ? action->values[0] : action->condition, name_in_flat,
                       (void *)flat);
            g_string_append_c(out, '\n');
        }
    }
}

void run_describe(Run *run, GString *out)
{
    // Islands of one shape are shown once.
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < LENGTH(run->involved); i++) {
        const Island *island = run->involved->pdata[i];
        Kernel *kernel = island->motion.kernel;
        if (!g_hash_table_add(shown, kernel) ||
            (i == 0 && run->involved->len > 1 &&
             kernel->system->equations->len + kernel->system->triggers->len == 0)) {
            continue;
        }
        g_autoptr(NodeMap) names = node_map_new();
        g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
        Describer describer = {run, island, out, names, strings, NONE};
        if (run->involved->len > 1) {
            g_string_append_printf(out, "%s// %s: %d island%s like this\n", i ? "\n" : "",
                                   flat_class(run->flat, island->actors[0]->class)->name,
                                   kernel->users, kernel->users == 1 ? "" : "s");
        }
        describe_states(&describer);
        describe_equations(&describer);
        if (run->flat->stepwise) {
            describe_rounds(run->flat, out);
        } else {
            describe_events(&describer);
        }
    }
}
