// A tape: the nodes that a program needs, numbered afresh, with operands first.
#pragma once

#include "exec/program.h"
#include "expr/walk.h"

// Operations that only programs have.
enum {
    OP_FMS = OP_COUNT, // a * b - c, rounded once
    OP_FNMA,           // c - a * b, rounded once
    OP_SQUARE,         // these four are OP_POW, where b is the constant 2, 3, 4 or 1.5
    OP_CUBE,
    OP_FOURTH,
    OP_THREE_HALVES,
    OP_SOLVE, // solves the tape's block `a`; it follows the block's roots and body
    // Instructions only: the next `b` of them are skipped where `a` fails, or where it holds.
    OP_ONLY_IF,
    OP_ONLY_UNLESS,
};

typedef struct {
    uint8_t op;
    uint8_t arity;
    int uses;  // by other values, blocks and outputs; none for a product that has been fused
    int owner; // the block that has it as a root or in its body, or NONE
    union {
        int operands[3]; // of a variable: its index
        double number;
    };
} Value;

// The arrays hold values.
typedef struct {
    int index; // in the graph
    const Block *block;
    int first_root; // the others follow it
    int *inputs;    // the residuals, then the entries, then any guesses
    int input_count;
    int *body; // what reads the roots and is read by the residuals or entries
    int body_count;
    bool exported; // some of the body is read outside it too
} TapeBlock;

typedef struct {
    Arena *arena;
    Value *values;
    int count;
    TapeBlock *blocks;
    int block_count;
    int *outputs;
    int output_count;
} Tape;

// Clears and uses `scratch`. The tape lives in `arena`.
Tape tape_record(Arena *arena, ProgramSpec spec, NodeMap *scratch);

static inline bool value_is_leaf(const Value *value)
{
    return value->op == OP_CONST || value->op == OP_VAR;
}

// The operation of the table that an operation of programs amounts to, but for signs.
static inline Op plain_op(int op)
{
    return op < OP_COUNT ? (Op)op : op < OP_SQUARE ? OP_FMA : OP_POW;
}

// An operation as a C expression in a, b and c, or NULL if it takes a call.
const char *op_spelling(int op);
