// Shorthand for GLib's growing arrays, which the project indexes with `int`.
#pragma once

#include <glib.h>

enum { NONE = -1 }; // the index of nothing

#define LENGTH(array) ((int)(array)->len)
#define ITEMS(array, Type) ((Type *)(void *)(array)->data)

// Appends `(Type){...}`; the result is its index.
#define APPEND(array, Type, ...) (LENGTH(g_array_append_vals(array, &(Type){__VA_ARGS__}, 1)) - 1)
// The same as a statement.
#define PUSH(array, Type, ...) g_array_append_vals(array, &(Type){__VA_ARGS__}, 1)
