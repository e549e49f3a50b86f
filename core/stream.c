/* Streams: their order, their lock, and the first failure that each keeps. */
#include "core.h"

static void destroy_stream(weft_object *object) {
  weft_stream *stream = (weft_stream *)object;
  for (int i = 0; i < 2; i++)
    if (stream->marks[i]) WEFT_BACKEND(stream)->mark_destroy(object->device, stream->marks[i]);
  WEFT_BACKEND(stream)->stream_destroy(stream);
  WEFT_BACKEND(stream)->release(object->device, stream->faults, sizeof(weft_fault));
  weft_release((weft_object *)stream->scratch);
  weft_failure_clear(&stream->failure);
  pthread_mutex_destroy(&stream->lock);
}

static weft_stream *create_stream(weft_device *device, void *native, bool wrapped) {
  if (weft_check_device(device) != WEFT_OK) return NULL;
  const weft_backend *backend = device->target.backend;
  weft_stream *stream = weft_allocate(1, sizeof *stream);
  if (!stream) return NULL;
  *stream = (weft_stream){.object.device = device, .native = native, .wrapped = wrapped};
  if (backend->allocate(device, sizeof(weft_fault), &stream->faults) == WEFT_OK) {
    if (backend->stream_create(stream) == WEFT_OK) {
      stream->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
      weft_adopt(device, &stream->object, WEFT_STREAM, destroy_stream);
      return stream;
    }
    backend->release(device, stream->faults, sizeof(weft_fault));
  }
  free(stream);
  return NULL;
}

weft_stream *weft_stream_create(weft_device *device) { return create_stream(device, NULL, false); }
weft_stream *weft_stream_wrap(weft_device *device, void *native) { return create_stream(device, native, true); }
weft_device *weft_stream_device(const weft_stream *stream) { return stream ? stream->object.device : NULL; }
void *weft_stream_native(const weft_stream *stream) { return stream ? stream->native : NULL; }

void weft_stream_destroy(weft_stream *stream) {
  if (!stream || weft_is_inherited(stream->object.device)) return;
  WEFT_BACKEND(stream)->stream_wait(stream);
  weft_release((weft_object *)stream->recording);
  weft_release(&stream->object);
}

weft_status weft_enter(weft_stream *stream) {
  WEFT_TRY(weft_check_object(stream, "stream"));
  pthread_mutex_lock(&stream->lock);
  if (stream->failure.status == WEFT_OK) return WEFT_OK;
  return weft_leave(stream, weft_failure_raise(&stream->failure));
}

weft_status weft_leave(weft_stream *stream, weft_status status) {
  if (status != WEFT_OK) weft_failure_keep(&stream->failure);
  pthread_mutex_unlock(&stream->lock);
  return status;
}

weft_status weft_refuse_recording(const weft_stream *stream, const char *call) {
  return stream->recording ? weft_fail(WEFT_INVALID, "%s cannot be recorded in a graph", call) : WEFT_OK;
}

weft_status weft_submit(weft_stream *stream, const weft_command *command, weft_object *const *uses, size_t count) {
  if (stream->recording) return weft_graph_add(stream->recording, command, uses, count);
  if (command->action == WEFT_DO_LAUNCH && command->kernel->module->asserts) stream->may_fault = true;
  if (stream->object.device->profile) return weft_profile_submit(stream, command, 1, false);
  return WEFT_BACKEND(stream)->submit(stream, command, 1);
}

weft_buffer *weft_scratch(weft_stream *stream, size_t bytes) {
  if (weft_buffer_count(stream->scratch) >= bytes) return stream->scratch;
  weft_buffer_destroy(stream->scratch);
  return stream->scratch = weft_buffer_create(stream->object.device, WEFT_U8, bytes + bytes / 16);
}

/* Waits, and fails if an ASSERT did. */
static weft_status finish(weft_stream *stream) {
  const weft_backend *backend = WEFT_BACKEND(stream);
  if (!stream->may_fault) return backend->stream_wait(stream);
  stream->may_fault = false;
  weft_fault fault = {0};
  const weft_address record = {stream->faults, 0};
  const weft_command read = {
      .action = WEFT_DO_READ, .is_awaited = true, .to = {&fault, 0}, .from = record, .bytes = sizeof fault};
  WEFT_TRY(backend->submit(stream, &read, 1));
  WEFT_TRY(backend->stream_wait(stream));
  if (!fault.raised) return WEFT_OK;
  WEFT_TRY(backend->submit(stream, &(weft_command){.action = WEFT_DO_SET, .to = record, .bytes = sizeof fault}, 1));
  char *condition = fault.text;
  const char *file = strsep(&condition, "\n");
  return weft_fail(WEFT_ASSERT_FAILED, "%s:%d: ASSERT(%s) failed for the item (%ld, %ld, %ld)", file, fault.line,
                   condition ? condition : "...", fault.item[0], fault.item[1], fault.item[2]);
}

weft_status weft_stream_wait(weft_stream *stream) {
  WEFT_TRY(weft_check_object(stream, "stream"));
  pthread_mutex_lock(&stream->lock);
  if (stream->recording) return weft_leave(stream, weft_refuse_recording(stream, "a wait"));
  /* What ran came before the call that failed, since the stream skipped all after that. */
  weft_status status = finish(stream);
  if (status == WEFT_OK) status = weft_failure_raise(&stream->failure);
  weft_failure_clear(&stream->failure);
  pthread_mutex_unlock(&stream->lock);
  return status;
}
