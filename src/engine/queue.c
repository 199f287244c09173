#include "engine/queue.h"

typedef struct QueueEntry Entry;

static void put(Queue *queue, int place, Entry entry)
{
    queue->entries[place] = entry;
    entry.alarm->place = place;
}

static void sift(Queue *queue, int place, Entry entry)
{
    const Entry *entries = queue->entries;
    for (; place > 1 && entries[place / 2].time > entry.time; place /= 2) {
        put(queue, place, entries[place / 2]);
    }
    for (int child = 2 * place; child <= queue->count; child = 2 * place) {
        child += child < queue->count && entries[child + 1].time < entries[child].time;
        if (entries[child].time >= entry.time) {
            break;
        }
        put(queue, place, entries[child]);
        place = child;
    }
    put(queue, place, entry);
}

void queue_set(Queue *queue, Alarm *alarm, double time)
{
    if (!alarm->place && queue->count + 1 >= queue->room) {
        queue->room = 2 * queue->room + 8;
        queue->entries = g_renew(Entry, queue->entries, queue->room);
    }
    alarm->time = time;
    sift(queue, alarm->place ? alarm->place : ++queue->count, (Entry){time, alarm});
}

void queue_remove(Queue *queue, Alarm *alarm)
{
    int place = alarm->place;
    alarm->place = 0;
    if (place && place != queue->count--) {
        sift(queue, place, queue->entries[queue->count + 1]);
    }
}
