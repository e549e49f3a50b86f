/* Host memory that a device can reach directly. */
#include "core.h"

typedef struct {
  weft_object object;
  void *host, *handle;
  size_t bytes;
} pinned;

static void destroy_pinned(weft_object *object) {
  const pinned *memory = (pinned *)object;
  WEFT_BACKEND(memory)->unpin(object->device, memory->host, memory->handle, memory->bytes);
}

void *weft_host_alloc(weft_device *device, size_t bytes) {
  if (weft_check_device(device) != WEFT_OK) return NULL;
  pinned *memory = weft_allocate(1, sizeof *memory);
  if (!memory) return NULL;
  memory->bytes = WEFT_MAX_OF(bytes, 1);
  const weft_status status = bytes > INT64_MAX
                                 ? weft_fail(WEFT_NO_MEMORY, "the size overflows")
                                 : device->target.backend->pin(device, memory->bytes, &memory->host, &memory->handle);
  if (status != WEFT_OK) {
    weft_fail(status, "%zu bytes of host memory cannot be pinned: %s", bytes, weft_error());
    free(memory);
    return NULL;
  }
  weft_adopt(device, &memory->object, WEFT_PINNED, destroy_pinned);
  return memory->host;
}

weft_object *weft_find_pinned(weft_device *device, const void *host, size_t bytes) {
  pthread_mutex_lock(&device->lock);
  weft_object *object = device->objects[WEFT_PINNED];
  for (; object; object = object->next) {
    const pinned *memory = (pinned *)object;
    const size_t offset = (uintptr_t)host - (uintptr_t)memory->host;
    if (offset < memory->bytes && bytes <= memory->bytes - offset) break;
  }
  pthread_mutex_unlock(&device->lock);
  return object;
}

void weft_host_free(weft_device *device, void *host) {
  if (!host || weft_check_device(device) != WEFT_OK) return;
  pinned *memory = (pinned *)weft_find_pinned(device, host, 1);
  if (memory && memory->host == host)
    weft_retire(memory);
  else
    weft_fail(WEFT_INVALID, "weft_host_free was given memory that did not come from this device's weft_host_alloc");
}
