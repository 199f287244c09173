// Built-in functions: their table, their arguments, and what they may ask of the evaluator.
#pragma once

#include "eval/value.h"
#include "flat/settings.h"

typedef struct {
    const char *name; // NULL if it is given by position
    Value value;
    Span span;
} Argument;

struct Arguments {
    const Argument *items; // those given by position come first; none is VALUE_ERROR
    int count;
    int positional;
    Span span;              // of the whole call
    const Builtin *builtin; // that is called, or NULL
    void *context;          // that was given with its table
};

enum { ANY_NUMBER = 1 << 30 };

typedef enum {
    BUILTIN_NAMED = 1,  // it takes arguments by name, and checks the names itself
    BUILTIN_SCRIPT = 2, // it cannot be used in a model, so no argument is a symbol
    BUILTIN_EFFECT = 4, // it may stand as a statement although it gives a value
} BuiltinFlags;

struct Builtin {
    const char *name;
    const char *usage; // "root(f, a, b)"
    const char *help;  // a sentence or two
    int least;         // how many arguments it takes by position; the caller checks
    int most;
    unsigned flags;
    Value (*call)(Session *session, const Arguments *arguments);
};

// The table is borrowed for the life of the session.
void session_add_builtins(Session *session, const Builtin *table, int count, void *context);

// The built-in of that name, or NULL.
const Builtin *session_builtin(const Session *session, const char *name);

// The argument of that name, or NULL.
const Argument *arguments_find(const Arguments *arguments, const char *name);

// Each is false, with an error, if the argument is of another kind.
bool argument_number(Session *session, const Argument *argument, double *number);
bool argument_boolean(Session *session, const Argument *argument, bool *truth);
bool argument_text(Session *session, const Argument *argument, const char **text);
// A text, made relative to the file that the argument stands in. Lives in the pool.
bool argument_path(Session *session, const Argument *argument, const char **path);
// Sets the option that a named argument names.
bool argument_setting(Session *session, const Argument *argument, Settings *settings);

// What `callee(values...)`, `value.name` and an elementwise operation give in the language.
Value value_call(Session *session, Value callee, const Value *values, int count, Span span);
Value value_field(Session *session, Value value, const char *name, Span span);
Value value_operate(Session *session, Op op, const Value *operands, Span span);

// Adds copies of the names that may follow `value.`, or of the parameters of a model or function.
void value_field_names(Value value, GPtrArray *names);
void value_parameter_names(Value value, GPtrArray *names);
