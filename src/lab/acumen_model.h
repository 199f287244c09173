// An Acumen file as a model of the language, so that whatever takes a model takes one too.
//
// Its arguments are what `--set` gives. The file is read when the model is first set up.
#pragma once

#include "eval/model.h"

// `sets` are texts such as "k=2", ending in NULL; or NULL. All is copied.
Value acumen_model(Session *session, const char *path, const char *const *sets);
