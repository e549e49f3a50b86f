/* Events: a mark in a stream, with the failure that the stream held there. */
#include "core.h"

/* Recording replaces the mark while others may still be waiting for the old one, so marks are counted objects. */
typedef struct {
  weft_object object;
  void *native; /* NULL if the backend could not make one */
} mark;

struct weft_event {
  weft_object object;
  pthread_mutex_t lock;
  mark *latest;
  weft_failure failure; /* of the latest recording, which may have left no mark */
};

static void destroy_mark(weft_object *object) {
  mark *it = (mark *)object;
  if (it->native) WEFT_BACKEND(it)->mark_destroy(object->device, it->native);
}

static void destroy_event(weft_object *object) {
  weft_event *event = (weft_event *)object;
  weft_release((weft_object *)event->latest);
  weft_failure_clear(&event->failure);
  pthread_mutex_destroy(&event->lock);
}

weft_event *weft_event_create(weft_device *device) {
  weft_event *event = weft_check_device(device) == WEFT_OK ? weft_allocate(1, sizeof *event) : NULL;
  if (!event) return NULL;
  pthread_mutex_init(&event->lock, NULL);
  weft_adopt(device, &event->object, WEFT_EVENT, destroy_event);
  return event;
}

void weft_event_destroy(weft_event *event) {
  if (event && !weft_is_inherited(event->object.device)) weft_release(&event->object);
}

/* The event's mark, or a new one if somebody else holds that. */
static mark *own_mark(weft_event *event) {
  if (event->latest && event->latest->object.references == 1) return event->latest;
  mark *fresh = weft_allocate(1, sizeof *fresh);
  if (!fresh) return NULL;
  weft_adopt(event->object.device, &fresh->object, WEFT_MARK, destroy_mark);
  weft_release((weft_object *)event->latest);
  return event->latest = fresh;
}

static weft_status record(weft_event *event, weft_stream *stream) {
  WEFT_TRY(weft_check_object(event, "event"));
  if (event->object.device != stream->object.device)
    return weft_fail(WEFT_INVALID, "the event belongs to another device than the stream");
  WEFT_TRY(weft_refuse_recording(stream, "an event"));
  pthread_mutex_lock(&event->lock);
  mark *it = own_mark(event);
  weft_status status = it ? WEFT_BACKEND(stream)->mark_record(stream, &it->native) : WEFT_NO_MEMORY;
  if (stream->failure.status != WEFT_OK) status = weft_failure_raise(&stream->failure);
  weft_failure_clear(&event->failure);
  if (status != WEFT_OK) weft_failure_keep(&event->failure);
  pthread_mutex_unlock(&event->lock);
  return status;
}

weft_status weft_event_record(weft_event *event, weft_stream *stream) {
  const weft_status status = weft_check_object(stream, "stream");
  if (status != WEFT_OK && event && !weft_is_inherited(event->object.device)) {
    pthread_mutex_lock(&event->lock);
    weft_failure_keep(&event->failure);
    pthread_mutex_unlock(&event->lock);
  }
  WEFT_TRY(status);
  pthread_mutex_lock(&stream->lock);
  return weft_leave(stream, record(event, stream));
}

/* Gives the event's failure, and in any case a reference to its mark, which is NULL if there is none. */
static weft_status hold(weft_event *event, mark **held) {
  *held = NULL;
  WEFT_TRY(weft_check_object(event, "event"));
  pthread_mutex_lock(&event->lock);
  if ((*held = event->latest)) event->latest->object.references++;
  const weft_status status = weft_failure_raise(&event->failure);
  pthread_mutex_unlock(&event->lock);
  return status;
}

/* Gives the later of two failures, since the thread's error is that one's. */
static weft_status let_go(mark *held, weft_status earlier, weft_status later) {
  weft_release((weft_object *)held);
  return later != WEFT_OK ? later : earlier;
}

static weft_status wait_for(const mark *it) {
  return it && it->native ? WEFT_BACKEND(it)->mark_wait(it->object.device, it->native) : WEFT_OK;
}

weft_status weft_event_wait(weft_event *event) {
  mark *it;
  const weft_status status = hold(event, &it);
  return let_go(it, status, wait_for(it));
}

static weft_status follow(weft_stream *stream, weft_event *event) {
  mark *it;
  WEFT_TRY(weft_refuse_recording(stream, "a wait for an event"));
  const weft_status status = hold(event, &it);
  const bool queued = it && it->native && it->object.device == stream->object.device;
  return let_go(it, status, queued ? WEFT_BACKEND(it)->mark_follow(stream, it->native) : wait_for(it));
}

weft_status weft_stream_wait_event(weft_stream *stream, weft_event *event) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, follow(stream, event));
}

weft_status weft_event_query(weft_event *event, bool *done) {
  mark *it;
  if (!done) return weft_fail(WEFT_INVALID, "weft_event_query has nowhere to put its answer");
  *done = true;
  const weft_status status = hold(event, &it);
  return let_go(it, status,
                it && it->native ? WEFT_BACKEND(it)->mark_query(it->object.device, it->native, done) : WEFT_OK);
}

static weft_status measure(const mark *start, const mark *end, weft_status held, double *seconds) {
  WEFT_TRY(wait_for(start));
  WEFT_TRY(wait_for(end));
  WEFT_TRY(held);
  if (!start || !end) return weft_fail(WEFT_INVALID, "an event that was never recorded has no time");
  if (start->object.device != end->object.device)
    return weft_fail(WEFT_INVALID, "the two events belong to different devices");
  return WEFT_BACKEND(start)->mark_elapsed(start->object.device, start->native, end->native, seconds);
}

weft_status weft_event_elapsed(weft_event *start, weft_event *end, double *seconds) {
  mark *first, *second;
  if (!seconds) return weft_fail(WEFT_INVALID, "weft_event_elapsed has nowhere to put its answer");
  const weft_status earlier = hold(start, &first), later = hold(end, &second);
  const weft_status status = measure(first, second, later != WEFT_OK ? later : earlier, seconds);
  weft_release((weft_object *)first);
  weft_release((weft_object *)second);
  return status;
}
