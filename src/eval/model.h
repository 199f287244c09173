// From a model and its arguments to a flat model and the numbers for its parameters.
#pragma once

#include "eval/builtin.h"
#include "flat/flat.h"

// A parameter as the model declares it.
typedef struct {
    const char *name;
    Span span;
    Value value; // NOTHING if its default is drawn at random, as the run starts

    Value choices; // the vector after `in`, or the two ends of its range; or NOTHING
    bool ranged;   // that is a range: any number from `low` to `high` will do
    double low;
    double high;
    double step; // 0 for `a:b`
    // Its index in the setup's `parameters`, if any other finite number (within its range, if it
    // has one) may be put there with no further change: neither the shape nor a default depends on
    // it. Else NONE.
    int slot;
} Parameter;

// What a higher layer keeps with a flat model, such as its Run. It is freed before the model is.
typedef struct {
    void *data;
    GDestroyNotify free;
} Attachment;

struct Setup {
    Value self; // in the pool; while it is retained, all of this stays valid
    const char *name;
    const Flat *flat;
    const double *parameters; // for those of the root class
    const Parameter *declared;
    int declared_count;
    Attachment *attachment; // the same for all setups that share `flat`; empty at first
};

// Whether it is a model, a call of one, or a foreign value that can be set up.
bool value_is_model(Value value);

// `model(arguments)`, where `model` may be such a call already: later arguments replace earlier
// ones. FAILURE, with an error, if they do not suit the model.
Value model_call(Session *session, Value model, const Arguments *arguments);

// Elaborates a model or a call of one, or finds it among the latest few: calls that differ only in
// numbers that do not decide the model's shape share one flat model. NULL on an error.
const Setup *model_setup(Session *session, Value model, Span span);

// Whether every parameter of the model has a value.
bool model_is_complete(Value model);
