#include "harness.h"

#include "output/sink.h"

#include <string.h>
#include <time.h>

// The linker's --wrap sends the library's calls here.
const Source *__wrap_source_load(Arena *arena, const char *path, Span wanted_at,
                                 Diagnostics *diagnostics);
Sink *__wrap_sink_open(const char *path, Diagnostics *diagnostics);

static struct {
    const char *texts[2];
    size_t lengths[2];
    clock_t deadline;
} input;

void harness_begin(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    size_t first = strnlen(text, size);
    size_t second = MIN(first + 1, size);
    input.texts[0] = text;
    input.lengths[0] = first;
    input.texts[1] = text + second;
    input.lengths[1] = size - second;
    input.deadline = clock() + CLOCKS_PER_SEC / 50;
    g_setenv("HYB_TIER", "bytecode", FALSE);
}

bool harness_poll(G_GNUC_UNUSED void *context)
{
    return clock() < input.deadline;
}

void harness_end(Diagnostics *diagnostics, bool failed)
{
    g_assert_true(!failed || diagnostics_error_count(diagnostics) > 0);
    g_autoptr(GString) text = g_string_new(NULL);
    diagnostics_render(diagnostics, text, true);
    g_assert_true(g_utf8_validate(text->str, (gssize)text->len, NULL));
    diagnostics_free(diagnostics);
}

const Source *__wrap_source_load(Arena *arena, const char *path, G_GNUC_UNUSED Span wanted_at,
                                 Diagnostics *diagnostics)
{
    int which = !g_str_has_prefix(path, "input.");
    return source_from_bytes(arena, which ? "other" : path, input.texts[which],
                             input.lengths[which], diagnostics);
}

Sink *__wrap_sink_open(const char *path, Diagnostics *diagnostics)
{
    diagnostics_error(diagnostics, (Span){0}, "cannot write %s", path);
    return NULL;
}
