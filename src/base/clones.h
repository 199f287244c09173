// Hot loops, built once for each kind of processor; the loader picks among the copies.
#pragma once

#include <stdlib.h> // defines __GLIBC__

// Marks a function whose fma() should be one instruction and whose loops should use wide vectors,
// where the processor has them. All copies give the same bits. What it calls gains only if inlined.
// Sanitizers start too late for the loader's choice, and clang's copies do not link across files.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 &&          \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HOT_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HOT_CLONES
#endif
