// The user's cache of machine code, and the builds that fill it.
//
// A build turns the C of several programs into one library, which is linked under the key of each
// and ends with its own checksum. Any number of threads and processes may share the cache.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Cache Cache;

// Opens $XDG_CACHE_HOME/hyb. NULL if it cannot be made, or if others could write to it.
Cache *cache_new(void);
void cache_free(Cache *cache);

// The key of a program's C on this kind of processor. Free it with g_free.
char *cache_key(const Cache *cache, const GString *text);

// The array that the C of `key` calls ENTRY, or NULL if it is missing or damaged.
// It is valid until `library` is given to dlclose.
void *const *cache_load(const Cache *cache, const char *key, void **library);

typedef enum {
    BUILD_STARTED,
    BUILD_BUSY, // another build is in the way, perhaps of the same programs
    BUILD_IMPOSSIBLE,
} BuildStart;

// Starts a build of programs (GString) under their different keys. It outlives this process.
BuildStart cache_build(Cache *cache, const GPtrArray *keys, const GPtrArray *texts);

// Whether the build that was last started, or last in the way, is over.
bool cache_is_idle(const Cache *cache, bool wait);
