#include "output/spool.h"

#include "output/csv.h"

struct Spool {
    Sink *header;
    Sink *rows; // each is a RowHead and its text
};

typedef struct {
    size_t width;
    size_t length;
} RowHead;

Spool *spool_new(Diagnostics *diagnostics)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){sink_open_scratch(diagnostics), sink_open_scratch(diagnostics)};
    if (!spool->header || !spool->rows) {
        spool_finish(spool, 0, NULL, diagnostics);
        return NULL;
    }
    return spool;
}

Sink *spool_header(Spool *spool)
{
    return spool->header;
}

bool spool_add(Spool *spool, const GString *row, size_t width)
{
    sink_write(spool->rows, &(RowHead){width, row->len}, sizeof(RowHead));
    return sink_write(spool->rows, row->str, row->len);
}

// Appends up to `count` bytes of `from`, and says whether there were as many.
static bool copy(Sink *from, Sink *out, size_t count)
{
    GString *buffer = sink_buffer(out);
    size_t length = buffer->len;
    size_t got = sink_read(from, g_string_set_size(buffer, length + count)->str + length, count);
    g_string_truncate(buffer, length + got);
    return got == count;
}

static void write_table(Spool *spool, size_t width, Sink *out)
{
    while (copy(spool->header, out, 1 << 16) && sink_spill(out)) {
    }
    g_string_append_c(sink_buffer(out), '\n');
    RowHead head;
    while (sink_spill(out) && sink_read(spool->rows, &head, sizeof head) == sizeof head) {
        copy(spool->rows, out, head.length);
        csv_append_commas(sink_buffer(out), width - head.width);
        g_string_append_c(sink_buffer(out), '\n');
    }
}

bool spool_finish(Spool *spool, size_t width, Sink *out, Diagnostics *diagnostics)
{
    if (out && sink_flush(spool->header) && sink_flush(spool->rows)) {
        write_table(spool, width, out);
    }
    bool sound = sink_close(spool->header, SINK_DISCARD, diagnostics);
    sound &= sink_close(spool->rows, SINK_DISCARD, diagnostics);
    g_free(spool);
    return sound;
}
