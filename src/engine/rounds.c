// The instants of a stepwise model: what follows each step, rounds, and changes of shape.
//
// Such a model sets most of its states in every round. So all its clauses of one kind are one
// program on the memory of its only island, and no list of effects is made.
#include "engine/rounds.h"
#include "engine/judge.h"

// After so many rounds the successor takes over, which can tell why they do not end.
enum { PATIENCE = 5000 };

// The results are the values of the states that are set, and then for each other action its
// condition and the values of its message.
typedef struct Batch {
    Program *program; // NULL if there is nothing to do
    GArray *slots;    // int: of the states
    GArray *actions;  // Action: the others
    double *results;
    int weight;
} Batch;

typedef enum { BATCH_IDLE, BATCH_CHANGED, BATCH_STALE } BatchOutcome;

static int slot_of(const Run *run, int variable)
{
    return variable == TIME_VARIABLE ? TIME_VARIABLE
                                     : run->root->slots[run->plan->variables[variable].local];
}

static Expr read_slot(Rewriter *rewriter, Expr expr, G_GNUC_UNUSED const Expr *operands)
{
    Node node = graph_node(rewriter->source, expr);
    return node.op == OP_VAR ? expr_var(rewriter->target, slot_of(rewriter->context, node.a))
                             : NONE;
}

static void add_clause(Batch *batch, Rewriter *rewriter, const Clause *clause, GArray *values,
                       GArray *others)
{
    Graph *g = rewriter->target;
    Expr fires =
        expr_and(g, rewrite(rewriter, clause->active), rewrite(rewriter, clause->condition));
    for (int i = 0; i < clause->body.count; i++) {
        const Action *action = &clause->body.actions[i];
        Expr condition = expr_and(g, fires, rewrite(rewriter, action->condition));
        if (action->kind == ACTION_REINIT) {
            int slot = slot_of(rewriter->context, action->variable);
            PUSH(batch->slots, int, slot);
            PUSH(
                values, Expr,
                expr_select(g, condition, rewrite(rewriter, action->values[0]), expr_var(g, slot)));
            continue;
        }
        g_array_append_vals(batch->actions, action, 1);
        PUSH(others, Expr, condition);
        for (int j = 0; j < action->message.count; j++) {
            const Piece *piece = &action->message.pieces[j];
            PUSH(others, Expr, piece->literal ? ZERO : rewrite(rewriter, piece->value));
        }
    }
}

static Batch *batch_new(Run *run, ClauseKind kind)
{
    Batch *batch = ARENA_NEW(run->arena, Batch, 1);
    batch->slots = arena_array(run->arena, sizeof(int));
    batch->actions = arena_array(run->arena, sizeof(Action));
    Graph *graph = graph_new(run->flat->graph);
    GArray *outputs = arena_array(graph->arena, sizeof(Expr));
    GArray *others = arena_array(graph->arena, sizeof(Expr));
    g_autoptr(NodeMap) done = node_map_new();
    Rewriter rewriter = {run->flat->graph, graph, read_slot, run, done, false};
    const GArray *clauses = flat_class(run->flat, ROOT_CLASS)->clauses;
    for (int i = 0; i < LENGTH(clauses); i++) {
        if (ITEMS(clauses, Clause)[i].kind == kind) {
            add_clause(batch, &rewriter, &ITEMS(clauses, Clause)[i], outputs, others);
        }
    }
    g_array_append_vals(outputs, others->data, others->len);
    if (outputs->len > 0) {
        ProgramSpec spec = {
            .graph = graph, .outputs = ITEMS(outputs, Expr), .count = LENGTH(outputs)};
        batch->program =
            arena_adopt(run->arena, program_new(run->compiler, spec), (GDestroyNotify)program_free);
        batch->results = ARENA_NEW(run->arena, double, outputs->len);
        batch->weight = LENGTH(graph->nodes);
    }
    graph_free(graph);
    return batch;
}

static void print(Run *run, const Message *message, const double *values)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < message->count; i++) {
        piece_append(line, run->flat, &message->pieces[i], values[i]);
    }
    run->observer.print(run->observer.context, line->str);
}

static BatchOutcome fire(Run *run, ClauseKind kind)
{
    const Batch *batch =
        run->batches[kind] ? run->batches[kind] : (run->batches[kind] = batch_new(run, kind));
    if (!batch->program) {
        return BATCH_IDLE;
    }
    Island *island = run->root->island;
    double *memory = island->motion.memory;
    program_run(batch->program, memory, batch->results);
    run_work(run, batch->weight);

    const double *result = batch->results + batch->slots->len;
    for (int i = 0; i < LENGTH(batch->actions); i++) {
        const Action *action = &ITEMS(batch->actions, Action)[i];
        if (*result != 0 && action->kind == ACTION_RESHAPE) {
            return BATCH_STALE;
        }
        if (*result != 0 && run->observer.print) {
            print(run, &action->message, result + 1);
        }
        result += 1 + action->message.count;
    }
    bool changed = false;
    const int *slots = ITEMS(batch->slots, int);
    for (int i = 0, count = LENGTH(batch->slots); i < count; i++) {
        double value = batch->results[i];
        if (memory[slots[i]] != value) {
            changed |= !isnan(value) || !isnan(memory[slots[i]]);
            memory[slots[i]] = value;
        }
    }
    if (changed) {
        island_touch(run, island);
        run->epoch++;
    }
    return changed ? BATCH_CHANGED : BATCH_IDLE;
}

void rounds_report(Run *run, const GArray *notices)
{
    for (int i = 0; i < LENGTH(notices); i++) {
        Notice notice = ITEMS(notices, Notice)[i];
        if (notice.kind != ACTION_PRINT) {
            EventKind kind = notice.kind == ACTION_CREATE ? EVENT_CREATE : EVENT_TERMINATE;
            run_report(run,
                       (Event){.kind = kind,
                               .instance = run->root,
                               .object = notice.text,
                               .span = notice.span},
                       0);
        } else if (run->observer.print) {
            run->observer.print(run->observer.context, notice.text);
        }
    }
}

static void reshape(Run *run)
{
    const Flat *flat = run->flat;
    g_autofree double *values = g_new0(double, flat->variables->len);
    for (int i = 0; i < LENGTH(flat->variables); i++) {
        values[i] =
            flat_variable(flat, i)->kind == VARIABLE_STATE ? run_value(run, run->root, i) : 0;
    }
    Flat *next = flat->successor(flat, values, run->diagnostics);
    if (!next) {
        run->status = RUN_FAILED;
        return;
    }
    run_go_on_with(run, next);
    if (run_going(run)) {
        rounds_report(run, next->opening);
        run_work(run, 100 * (int64_t)next->graph->nodes->len);
    }
}

void rounds_begin(Run *run)
{
    if (!run->started) {
        rounds_report(run, run->flat->opening);
    } else {
        fire(run, CLAUSE_STEP);
    }
}

void rounds_settle(Run *run)
{
    for (int round = 0; run_going(run); round++) {
        BatchOutcome outcome = fire(run, CLAUSE_ROUND);
        if (outcome == BATCH_IDLE && (outcome = fire(run, CLAUSE_SETTLED)) != BATCH_STALE) {
            break;
        }
        if (outcome == BATCH_STALE || round == PATIENCE) {
            reshape(run);
            round = 0;
        }
    }
    run->ending = run->time >= run->control.settings.until;
}
