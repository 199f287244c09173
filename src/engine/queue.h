// The queue of what happens next.
#pragma once

#include "base/array.h"

// Part of whatever waits in the queue.
typedef struct {
    double time; // since the start of the run
    int place;   // in the queue, from 1; 0 while it is not there
    int kind;    // for the owner of the queue
} Alarm;

typedef struct {
    struct QueueEntry {
        double time;
        Alarm *alarm;
    } * entries; // a binary heap, from index 1
    int count;
    int room;
} Queue;

// Enters the alarm, or moves it.
void queue_set(Queue *queue, Alarm *alarm, double time);
void queue_remove(Queue *queue, Alarm *alarm);

static inline Alarm *queue_first(const Queue *queue)
{
    return queue->count ? queue->entries[1].alarm : NULL;
}
