// The values of the language.
//
// Values never change, and are passed by copy. Whatever makes one puts it in the session's pool,
// where it lives until the statement that is running ends. So a value is borrowed wherever it is
// passed or returned, and only what stores one for longer calls `value_retain`.
// A session and its values belong to one thread at a time.
#pragma once

#include "base/source.h"
#include "expr/graph.h"

typedef struct Session Session;
typedef struct Arguments Arguments;
typedef struct Builtin Builtin;
typedef struct Setup Setup;

typedef enum {
    VALUE_ERROR,   // there is none, and the diagnostics say why. Whoever gets one passes it on
    VALUE_NOTHING, // what `print` gives
    VALUE_NUMBER,
    VALUE_BOOLEAN, // with `number` 0 or 1
    VALUE_SYMBOL,  // a scalar that is known only as the model runs
    VALUE_BUILTIN,
    VALUE_FUNCTION,
    VALUE_MODEL,
    VALUE_MODULE, // a file's declarations
    VALUE_OBJECT,
    VALUE_TABLE, // a collection that is not spelled out
    VALUE_PAIRS, // the pairs of one
    // Those from here on are counted.
    VALUE_TEXT,
    VALUE_MESSAGE, // a text with symbols in its holes
    VALUE_VECTOR,
    VALUE_CLOSURE,    // an unnamed function
    VALUE_MODEL_CALL, // `Ball(e = 0.5)`
    VALUE_BIRTH,      // `create Ball()` in `initially`, until it is given its name
    VALUE_EITHER,     // one of two objects or functions, by a condition that is a symbol
    VALUE_FOREIGN,
} ValueKind;

typedef struct Counted Counted;

typedef struct {
    ValueKind kind;
    union {
        int type; // of a symbol: its ScalarType
        int role; // by which an object or a table is reached
    };
    union {
        double number;
        Expr expr;
        const Builtin *builtin;
        void *pointer;
        Counted *counted;
    };
} Value;

#define FAILURE ((Value){.kind = VALUE_ERROR})
#define NOTHING ((Value){.kind = VALUE_NOTHING})

static inline bool value_failed(Value value)
{
    return value.kind == VALUE_ERROR;
}

static inline Value value_number(double number)
{
    return (Value){.kind = VALUE_NUMBER, .number = number};
}

static inline Value value_boolean(bool truth)
{
    return (Value){.kind = VALUE_BOOLEAN, .number = truth};
}

Value value_retain(Value value);
void value_release(Value value);

// A loop in C that makes values lets them go at each turn: `pool_drain` releases all that were
// made since `pool_mark`, and `pool_drain_but` spares one, which it returns.
int pool_mark(const Session *session);
void pool_drain(Session *session, int mark);
Value pool_drain_but(Session *session, int mark, Value kept);

Value value_text(Session *session, const char *text);
const char *text_of(Value text);

// A vector of `count` items, each to be set once with `vector_set`, before the vector is used.
Value value_vector(Session *session, int count);
Value value_numbers(Session *session, const double *numbers, int count);
void vector_set(Value vector, int index, Value item);
int vector_length(Value vector);
const Value *vector_items(Value vector);

// Whether two values are alike in kind and content. Foreign values equal only themselves.
bool value_same(Value a, Value b);

// Appends a value as `print` shows it, or with `quoted` as the REPL does: texts in quotes.
void value_append(GString *out, Value value, bool quoted);

// For messages: "a number", "a vector of 3", "a run". Lives in the pool.
const char *value_describe(Session *session, Value value);

// A kind of value that a higher layer defines. Any function may be NULL. One that fails reports an
// error (eval/session.h) and returns FAILURE; one that returns NOTHING leaves that to the caller,
// who says that there is no such field, or that the value does not take part in that operation.
typedef struct {
    const char *description; // "a signal"
    void (*free)(void *data);
    void (*append)(GString *out, void *data);
    Value (*field)(Session *session, Value self, const char *name, Span span);
    // Adds copies of the names of its fields, for suggestions and completion.
    void (*names)(Value self, GPtrArray *names);
    Value (*call)(Session *session, Value self, const Arguments *arguments);
    Value (*index)(Session *session, Value self, Value index, Span span);
    Value (*prime)(Session *session, Value self, Span span);
    // The vector that it stands for in `for`, a generator and `length`.
    Value (*items)(Session *session, Value self, Span span);
    // OPS[op].arity operands: numbers, booleans, texts and foreign values, at least one of this
    // type. Vectors are taken apart first, so `norm` and `dot` work on a vector of foreign values.
    Value (*operate)(Session *session, Op op, const Value *operands, Span span);
    // `name(self)`, for "min", "max", "sum", "any", "all" and "count".
    Value (*reduce)(Session *session, const char *name, Value self, Span span);
    // Makes it a model: `model_setup` asks this, and `model_call` asks `call`.
    const Setup *(*set_up)(Session *session, Value self);
} ForeignType;

// Takes `data`. A field, a prime or a call of a vector of foreign values is that of each item.
Value value_foreign(Session *session, const ForeignType *type, void *data);

// The data of a foreign value of that type, or NULL for any other value.
void *foreign_data(Value value, const ForeignType *type);
