// Mutations that keep to the grammar, and so get past the parser: one node's text is replaced by
// that of another, from the same input or from a second one.
#include "acumen/parse.h"
#include "syntax/parse.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed);

// Lists the expressions under `tree`, or else its statements.
static void list_nodes(const Tree *tree, bool statements, bool in_block, GPtrArray *nodes)
{
    bool is_statement = tree->kind >= TREE_CREATE && tree->kind < TREE_MODEL;
    if (tree->span.source && (statements ? is_statement && in_block : tree->kind <= TREE_CREATE)) {
        g_ptr_array_add(nodes, (Tree *)tree);
    }
    for (int i = 0; i < tree->count; i++) {
        if (tree->items[i]) {
            list_nodes(tree->items[i], statements, tree->kind == TREE_LIST, nodes);
        }
    }
}

// The place of some node of a text in either language, or no place.
static Span pick_node(Arena *arena, const uint8_t *data, size_t size, bool statement, GRand *random)
{
    Diagnostics *diagnostics =
        arena_adopt(arena, diagnostics_new(), (GDestroyNotify)diagnostics_free);
    const Source *source = source_from_bytes(arena, "", (const char *)data, size, diagnostics);
    const Tree *file = source ? parse_file(arena, source, diagnostics) : NULL;
    if (source && !file) {
        file = acumen_parse_file(arena, source, diagnostics);
    }
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    if (file) {
        list_nodes(file, statement, false, nodes);
    }
    return nodes->len
               ? ((const Tree *)nodes->pdata[g_rand_int_range(random, 0, (gint32)nodes->len)])->span
               : (Span){0};
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed)
{
    Arena *arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    bool statement = g_rand_int_range(random, 0, 3) == 0;
    Span hole = pick_node(arena, data, size, statement, random);
    Span graft = pick_node(arena, other, other_size, statement, random);
    size_t length = 0;
    if (hole.source && graft.source) {
        bool inserts = statement && g_rand_boolean(random);
        const char *text = hole.source->text;
        const char *result =
            arena_printf(arena, "%.*s%.*s%s%s", (int)hole.start, text,
                         (int)(graft.end - graft.start), graft.source->text + graft.start,
                         inserts ? ", " : "", text + (inserts ? hole.start : hole.end));
        length = strlen(result) <= room ? strlen(result) : 0;
        memcpy(out, result, length);
    }
    arena_free(arena);
    return length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    size_t length =
        seed % 4 ? LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed) : 0;
    return length ? length : LLVMFuzzerMutate(data, size, room);
}
