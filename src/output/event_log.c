#include "output/event_log.h"

#include "output/columns.h"
#include "output/csv.h"

struct EventLog {
    Sink *sink;
    GHashTable *places; // from a place in a source's text to "file:line"
    GString *object;
};

EventLog *event_log_new(Sink *sink)
{
    EventLog *log = g_new(EventLog, 1);
    *log = (EventLog){sink, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_string_new(NULL)};
    g_string_append(sink_buffer(sink), "time,kind,label,object,where\n");
    return log;
}

void event_log_free(EventLog *log)
{
    g_hash_table_unref(log->places);
    g_string_free(log->object, true);
    g_free(log);
}

// Counting lines takes as long as the file is, so each place is counted once.
static const char *place_of(EventLog *log, Span span)
{
    if (!span.source) {
        return "";
    }
    const char *key = span.source->text + span.start;
    char *place = g_hash_table_lookup(log->places, key);
    if (!place) {
        place = g_strdup_printf("%s:%d", span.source->path, span_line(span));
        g_hash_table_insert(log->places, (void *)key, place);
    }
    return place;
}

bool event_log_add(EventLog *log, const Run *run, const Event *event)
{
    g_string_truncate(log->object, 0);
    column_append_name(log->object, run, event->instance, event->object ? event->object : "");
    const char *cells[] = {EVENT_NAMES[event->kind], event->label ? event->label : "",
                           log->object->str, place_of(log, event->span)};
    GString *out = sink_buffer(log->sink);
    csv_append_number(out, event->time);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_string_append_c(out, ',');
        csv_append_text(out, cells[i]);
    }
    g_string_append_c(out, '\n');
    return sink_spill(log->sink);
}
