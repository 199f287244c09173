#include "acumen/acumen.h"

#include "acumen/emit.h"
#include "acumen/instant.h"
#include "acumen/names.h"

#include <string.h>

bool acumen_is_file(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && g_ascii_strcasecmp(ending, ".acm") == 0;
}

static Flat *successor(const Flat *flat, const double *values, Diagnostics *diagnostics);

// Fills in the flat model in whose arena the world lives.
static bool translate(Flat *flat, World *world, Diagnostics *diagnostics)
{
    const Library *library = world->library;
    flat->successor = successor;
    flat->origin = world;
    for (guint i = 0; i < library->texts->len; i++) {
        flat_text(flat, library->texts->pdata[i]);
    }
    bool begun = world->entities->len > 0 || instant_begin(world, flat, diagnostics);
    Translation *t = begun ? instant_settle(world, flat, diagnostics) : NULL;
    if (t) {
        emit_flat(t, flat);
        translation_free(t);
    }
    return t != NULL;
}

static Flat *successor(const Flat *flat, const double *values, Diagnostics *diagnostics)
{
    Flat *next = flat_new();
    if (!translate(next, world_resume(next->arena, flat->origin, values), diagnostics)) {
        g_clear_pointer(&next, flat_free);
    }
    return next;
}

Flat *acumen_load(const char *path, const char *const *bindings, Diagnostics *diagnostics)
{
    Flat *flat = flat_new();
    const Library *library = library_load(flat->arena, path, bindings, NULL, diagnostics);
    World *world = library ? world_new(flat->arena, library) : NULL;
    if (!world || !translate(flat, world, diagnostics)) {
        flat_free(flat);
        return NULL;
    }
    names_check(library, diagnostics);
    return flat;
}

char *acumen_digest(const char *path, Diagnostics *diagnostics)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    Arena *arena = arena_new();
    library_load(arena, path, NULL, digest, diagnostics);
    arena_free(arena);
    return g_strdup(g_checksum_get_string(digest));
}
