#include "exec/bound.h"

#include <float.h>
#include <math.h>

Interval *bound_registers_new(const Code *code)
{
    Interval *registers = g_new(Interval, code->register_count);
    for (int i = 0; i < code->register_count; i++) {
        registers[i] = interval_point(code->registers[i]);
    }
    return registers;
}

static Interval product(const Interval *a, const Interval *b)
{
    if (a == b) {
        Interval size = interval_abs(*a);
        return (Interval){size.low * size.low, size.high * size.high};
    }
    return interval_mul(*a, *b);
}

static Interval bound(int op, const Interval *a, const Interval *b, const Interval *c,
                      const double *data)
{
    switch (op) {
    case OP_ADD:
        return interval_add(*a, *b);
    case OP_SUB:
        return interval_sub(*a, *b);
    case OP_MUL:
        return product(a, b);
    case OP_FMA:
        return interval_add(product(a, b), *c);
    case OP_FMS:
        return interval_sub(product(a, b), *c);
    case OP_FNMA:
        return interval_sub(*c, product(a, b));
    default:
        return OPS[plain_op(op)].bound(*a, *b, *c, data);
    }
}

static void move_all(const Code *code, Slice moves, Interval *to, const Interval *from)
{
    for (int k = moves.first; k < moves.first + moves.count; k++) {
        Move move = code->moves[k];
        for (ptrdiff_t i = 0; i < move.count; i++) {
            to[move.to + i * move.to_stride] = from[move.from + i * move.from_stride];
        }
    }
}

// Each lane runs as though it began a strip.
static void bound_lanes(const Code *code, const Stage *stage, Interval *r, const double *data)
{
    const Instruction *first = &code->instructions[stage->first];
    for (int lane = 0; lane < MAX(stage->lanes, 1); lane++) {
        for (const Instruction *at = first; at < first + stage->count; at++) {
            if (is_skip(at)) {
                continue;
            }
            r[result_at(at, lane)] =
                bound(at->op, r + operand_at(at, 0, lane), r + operand_at(at, 1, lane),
                      r + operand_at(at, 2, lane), data);
        }
    }
}

void bound_code(const Code *code, Interval *registers, const Interval *in, Interval *out,
                const double *data)
{
    move_all(code, code->loads, registers, in);
    for (int i = 0; i < code->stage_count; i++) {
        const Stage *stage = &code->stages[i];
        if (stage->kind == STAGE_GATHER) {
            for (int k = 0; k < stage->count; k++) {
                registers[stage->to + k] = registers[code->sources[stage->first + k]];
            }
        } else if (stage->kind == STAGE_COPY) {
            move_all(code, (Slice){stage->first, stage->count}, registers, registers);
        } else {
            bound_lanes(code, stage, registers, data);
        }
    }
    move_all(code, code->stores, out, registers);
}

static Interval widen(Interval x)
{
    return (Interval){x.low - fabs(x.low) * DBL_EPSILON, x.high + fabs(x.high) * DBL_EPSILON};
}

void bound_rounding(const Code *code, const Stage *solve, Interval *registers, const double *data)
{
    const CodeBlock *block = &code->blocks[solve->first];
    for (int i = 0; i < block->size; i++) {
        registers[block->inputs[i]] = interval_point(code->registers[block->inputs[i]]);
    }
    int first = solve->count > 0 ? solve[1].first : 0;
    int end = solve->count > 0 ? solve[solve->count].first + solve[solve->count].count : 0;
    for (int i = first; i < end; i++) {
        for (int k = 0; k < 3; k++) {
            int reg = code->instructions[i].operands[k];
            registers[reg] = interval_point(code->registers[reg]);
        }
    }
    for (int reg = block->roots; reg < block->roots + block->size; reg++) {
        registers[reg] = widen(widen(interval_point(code->registers[reg])));
    }
    for (int i = first; i < end; i++) {
        const Instruction *at = &code->instructions[i];
        Interval *r = registers;
        r[at->result] = widen(bound(at->op, r + at->a, r + at->b, r + at->c, data));
    }
}
