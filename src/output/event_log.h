// The events of a run as CSV.
#pragma once

#include "engine/run.h"
#include "output/sink.h"

typedef struct EventLog EventLog;

// Writes the header. Borrows the sink.
EventLog *event_log_new(Sink *sink);
void event_log_free(EventLog *log);

// False once the sink takes no more.
bool event_log_add(EventLog *log, const Run *run, const Event *event);
