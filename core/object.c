/* The lifetime of what is made from a device. */
#include "core.h"

static pthread_mutex_t *list_lock(weft_device *device, weft_kind kind) {
  return kind == WEFT_STREAM ? &device->streams_lock : &device->lock;
}

weft_status weft_check_object(const void *object, const char *what) {
  return object ? weft_check_device(((const weft_object *)object)->device) : weft_fail_null(what);
}

void weft_adopt(weft_device *device, weft_object *object, weft_kind kind, void (*destroy)(weft_object *)) {
  pthread_mutex_lock(list_lock(device, kind));
  *object = (weft_object){device, kind, 1, destroy, NULL, device->objects[kind]};
  if (object->next) object->next->previous = object;
  device->objects[kind] = object;
  pthread_mutex_unlock(list_lock(device, kind));
}

void weft_release(weft_object *object) {
  if (!object || atomic_fetch_sub(&object->references, 1) != 1) return;
  weft_device *device = object->device;
  pthread_mutex_lock(list_lock(device, object->kind));
  *(object->previous ? &object->previous->next : &device->objects[object->kind]) = object->next;
  if (object->next) object->next->previous = object->previous;
  pthread_mutex_unlock(list_lock(device, object->kind));
  object->destroy(object);
  free(object);
}

/* Objects refer only to later kinds, so each has one reference left when its turn comes. */
void weft_release_all(weft_device *device) {
  for (int kind = 0; kind < WEFT_KINDS; kind++)
    for (weft_object *object = device->objects[kind], *next; object; object = next) {
      next = object->next;
      weft_release(object);
    }
}

void weft_drain(weft_device *device) {
  /* A driver's failure lasts, so each stream meets it again at its own wait; until then the thread's error stands. */
  weft_failure before = {0};
  weft_failure_keep(&before);
  pthread_mutex_lock(&device->streams_lock);
  for (weft_object *stream = device->objects[WEFT_STREAM]; stream; stream = stream->next)
    device->target.backend->stream_wait((weft_stream *)stream);
  pthread_mutex_unlock(&device->streams_lock);
  weft_failure_restore(&before);
}

void weft_retire(void *handle) {
  weft_object *object = handle;
  if (!object || weft_is_inherited(object->device)) return;
  weft_drain(object->device);
  weft_release(object);
}
