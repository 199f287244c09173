#include "engine/queue.h"

typedef struct QueueEntry Entry;

void queue_free(Queue *queue)
{
    g_free(queue->entries);
    g_free(queue->places);
    g_free(queue->alarms);
}

static void put(Queue *queue, int place, Entry entry)
{
    queue->entries[place] = entry;
    queue->places[entry.ticket] = place;
}

static void sift(Queue *queue, int place, Entry entry)
{
    const Entry *entries = queue->entries;
    for (; place > 1 && entries[(place + 2) / 4].time > entry.time; place = (place + 2) / 4) {
        put(queue, place, entries[(place + 2) / 4]);
    }
    for (int first = 4 * place - 2; first <= queue->count; first = 4 * place - 2) {
        int child = first;
        __builtin_prefetch(&entries[MIN(4 * first, queue->count)]);
        __builtin_prefetch(&entries[MIN(4 * first + 8, queue->count)]);
        for (int i = first + 1; i <= MIN(first + 3, queue->count); i++) {
            child = entries[i].time < entries[child].time ? i : child;
        }
        if (entries[child].time >= entry.time) {
            break;
        }
        put(queue, place, entries[child]);
        place = child;
    }
    put(queue, place, entry);
}

static void grow(Queue *queue)
{
    int first = queue->room;
    queue->room = 2 * queue->room + 8;
    queue->entries = g_renew(Entry, queue->entries, queue->room);
    queue->places = g_renew(int, queue->places, queue->room);
    queue->alarms = g_renew(Alarm *, queue->alarms, queue->room);
    for (int i = first; i < queue->room; i++) {
        queue->entries[i].ticket = i;
    }
}

void queue_set(Queue *queue, Alarm *alarm, double time)
{
    if (alarm->ticket && alarm->time == time) {
        return;
    }
    alarm->time = time;
    if (!alarm->ticket) {
        if (queue->count + 1 >= queue->room) {
            grow(queue);
        }
        alarm->ticket = queue->entries[++queue->count].ticket;
        queue->places[alarm->ticket] = queue->count;
        queue->alarms[alarm->ticket] = alarm;
    }
    sift(queue, queue->places[alarm->ticket], (Entry){time, alarm->ticket});
}

void queue_remove(Queue *queue, Alarm *alarm)
{
    if (!alarm->ticket) {
        return;
    }
    int place = queue->places[alarm->ticket];
    Entry last = queue->entries[queue->count];
    queue->entries[queue->count--].ticket = alarm->ticket;
    alarm->ticket = 0;
    if (place <= queue->count) {
        sift(queue, place, last);
    }
}
