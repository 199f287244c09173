#include "engine/body.h"
#include "engine/failure.h"
#include "engine/instance.h"
#include "engine/values.h"

// A body's expressions as one probe. For each action it gives the condition, the values, and those
// of the message.
struct Procedure {
    Probe *probe;
    int count;
    bool random;
};

// An action whose condition holds.
typedef struct Effect {
    const Action *action;
    Instance *host;   // whose clause it is
    Instance *target; // of a reinit or an end
    Roster *roster;   // of a birth
    Instance **bindings;
    int values; // where they begin in the run's numbers
} Effect;

static int value_count(const Run *run, const Action *action)
{
    return action->kind == ACTION_REINIT ? 1
           : action->kind == ACTION_CREATE
               ? LENGTH(flat_class(run->flat, action->class)->parameters)
               : 0;
}

static Procedure *make_procedure(Run *run, const Body *body)
{
    g_autoptr(GArray) exprs = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (const Action *action = body->actions; action < body->actions + body->count; action++) {
        PUSH(exprs, Expr, action->condition);
        g_array_append_vals(exprs, action->values, value_count(run, action));
        for (int i = 0; i < action->message.count; i++) {
            PUSH(exprs, Expr,
                 action->message.pieces[i].literal ? ZERO : action->message.pieces[i].value);
        }
    }
    Procedure *procedure = ARENA_NEW(run->arena, Procedure, 1);
    *procedure =
        (Procedure){run_probe(run, ITEMS(exprs, Expr), LENGTH(exprs)), LENGTH(exprs), false};
    for (int i = 0; i < probe_leaf_count(procedure->probe); i++) {
        procedure->random |=
            flat_variable(run->flat, probe_leaf(procedure->probe, i))->kind == VARIABLE_RANDOM;
    }
    return procedure;
}

static void add_effect(Run *run, Instance *instance, const Action *action, int values)
{
    Effect effect = {action, instance_host(run, instance), .values = values};
    if (action->kind == ACTION_REINIT) {
        effect.target =
            instance_resolve(run, instance, flat_variable(run->flat, action->variable)->role);
    } else if (action->kind == ACTION_TERMINATE) {
        effect.target = instance_resolve(run, instance, action->roles[0]);
    } else if (action->kind == ACTION_CREATE) {
        int count = LENGTH(flat_class(run->flat, action->class)->bindings);
        effect.roster = instance_roster(run, instance, action->table);
        effect.bindings = g_new(Instance *, count);
        for (int i = 0; i < count; i++) {
            effect.bindings[i] = instance_resolve(run, instance, action->roles[i]);
        }
    }
    if (run->effects.count == run->effects.room) {
        run->effects.room = 2 * run->effects.room + 16;
        run->effects.items = g_renew(Effect, run->effects.items, run->effects.room);
    }
    run->effects.items[run->effects.count++] = effect;
}

static void evaluate_visit(void *context, Instance *visit)
{
    Run *run = context;
    body_evaluate(run, visit, &flat_class(run->flat, visit->class)->body,
                  &run->classes[visit->class].birth, true);
}

void body_evaluate(Run *run, Instance *instance, const Body *body, Procedure **made, bool draws)
{
    const Procedure *procedure = *made ? *made : (*made = make_procedure(run, body));
    int place = run->numbers.count;
    run->numbers.count += procedure->count;
    if (run->numbers.count >= run->numbers.room) {
        run->numbers.room = 2 * run->numbers.count + 16;
        run->numbers.items = g_renew(double, run->numbers.items, run->numbers.room);
    }
    if (draws && procedure->random) {
        probe_draw(run, procedure->probe, instance);
    }
    bool firing = run->firing;
    run->firing = true;
    run_read(run, procedure->probe, instance, run->numbers.items + place);
    run->firing = firing;
    for (const Action *action = body->actions; action < body->actions + body->count; action++) {
        if (run->numbers.items[place] != 0 && action->kind == ACTION_EACH) {
            instance_visit(run, instance, action->class, evaluate_visit, run);
        } else if (run->numbers.items[place] != 0) {
            add_effect(run, instance, action, place + 1);
        }
        place += 1 + value_count(run, action) + action->message.count;
    }
}

static void say(Run *run, const Effect *effect)
{
    const Action *action = effect->action;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < action->message.count; i++) {
        piece_append(text, run->flat, &action->message.pieces[i],
                     run->numbers.items[effect->values + i]);
    }
    if (action->kind == ACTION_PRINT) {
        run->observer.print(run->observer.context, text->str);
    } else if (action->kind == ACTION_FAIL) {
        run_fail(run, action->span, "an assertion fails%s%s", text->len ? ": " : "", text->str);
    } else {
        run->stopping = true;
        run_report(run,
                   (Event){.kind = EVENT_STOP,
                           .label = text->len ? text->str : NULL,
                           .instance = effect->host,
                           .span = action->span},
                   0);
    }
}

static bool reinit(Run *run, const Effect *effect, double *jumps, const Body *body)
{
    const Action *action = effect->action;
    int variable = flat_variable(run->flat, action->variable)->origin;
    double value = run->numbers.items[effect->values];
    bool continuous = run->plan->variables[variable].access == ACCESS_TRACKED;
    if ((isnan(value) || (continuous && isinf(value))) && !run->flat->stepwise) {
        run_fail(run, action->span, "this would make %s %s",
                 flat_variable(run->flat, variable)->name,
                 isnan(value) ? "not a number" : "infinite");
        return false;
    }
    if (jumps && continuous && action >= body->actions && action < body->actions + body->count) {
        jumps[action - body->actions] = value - run_value(run, effect->target, variable);
    }
    return !effect->target->dead && instance_write(run, effect->target, variable, value);
}

static bool commit(Run *run, const Effect *effect, double *jumps, const Body *body)
{
    const Action *action = effect->action;
    switch (action->kind) {
    case ACTION_REINIT:
        return reinit(run, effect, jumps, body);
    case ACTION_CREATE:
        if (!effect->roster->owner->dead) {
            Instance *member =
                instance_create(run, action->class, effect->roster,
                                run->numbers.items + effect->values, effect->bindings);
            if (!effect->host->unplaced || run->started) {
                run_report(run,
                           (Event){.kind = EVENT_CREATE, .instance = member, .span = action->span},
                           0);
            }
        }
        return true;
    case ACTION_TERMINATE:
        if (effect->target->dead) {
            return false;
        }
        run_report(
            run, (Event){.kind = EVENT_TERMINATE, .instance = effect->target, .span = action->span},
            0);
        instance_kill(run, effect->target);
        return true;
    default:
        if (action->kind != ACTION_PRINT || run->observer.print) {
            say(run, effect);
        }
        return false;
    }
}

bool body_commit_noting(Run *run, int first, const Body *body, double *jumps)
{
    bool changed = false;
    int end = run->effects.count;
    for (int i = first; i < end; i++) {
        Effect effect = run->effects.items[i];
        changed |= run_going(run) && commit(run, &effect, jumps, body);
        if (effect.bindings) {
            g_free(effect.bindings);
        }
    }
    run->effects.count = first;
    run->numbers.count = first ? run->numbers.count : 0;
    return changed;
}

bool body_commit(Run *run, int first)
{
    return body_commit_noting(run, first, NULL, NULL);
}
