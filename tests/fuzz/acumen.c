// Acumen's parser, and the translation of its models.
#include "acumen/acumen.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    harness_begin(data, size);
    Diagnostics *diagnostics = diagnostics_new();
    Flat *flat = acumen_load("input.acm", (const char *[]){NULL}, diagnostics);
    bool failed = flat == NULL;
    flat_free(flat);
    harness_end(diagnostics, failed);
    return 0;
}
