/* Copies and fills. */
#include "core.h"

enum { STAGING_BYTES = 16 << 20 };

/* Queues a copy between the host and a span. */
static weft_status transfer(weft_stream *stream, weft_action action, bool is_awaited, weft_span span, const void *host,
                            size_t bytes) {
  weft_device *device = stream->object.device;
  weft_region region;
  WEFT_TRY(weft_resolve(device, span, &region));
  const char *verb = action == WEFT_DO_READ ? "read" : "write";
  if (bytes > region.bytes)
    return weft_fail(WEFT_INVALID, "a %s of %zu bytes goes past the end of a span of %zu", verb, bytes, region.bytes);
  if (bytes % weft_type_size(region.type))
    return weft_fail(WEFT_INVALID, "a %s of %zu bytes is no whole number of %s", verb, bytes,
                     weft_describe_type(region.type).text);
  if (!bytes) return WEFT_OK;
  if (!host) return weft_fail_null("host memory");
  weft_object *uses[] = {&region.buffer->object, stream->recording ? weft_find_pinned(device, host, bytes) : NULL};
  if (!uses[1]) WEFT_TRY(weft_refuse_recording(stream, "a copy of host memory that is not from weft_host_alloc"));
  weft_command command = {
      .action = action, .is_awaited = is_awaited, .to = region.address, .from = region.address, .bytes = bytes};
  *(action == WEFT_DO_READ ? &command.to : &command.from) = (weft_address){(void *)host, 0};
  return weft_submit(stream, &command, uses, WEFT_LENGTH(uses));
}

weft_status(weft_write_async)(weft_stream *stream, weft_span to, const void *host, size_t bytes) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, transfer(stream, WEFT_DO_WRITE, false, to, host, bytes));
}

weft_status(weft_read_async)(weft_stream *stream, weft_span from, void *host, size_t bytes) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, transfer(stream, WEFT_DO_READ, false, from, host, bytes));
}

static weft_status write_now(weft_stream *stream, weft_span to, const void *host, size_t bytes) {
  WEFT_TRY(weft_refuse_recording(stream, "weft_write, which waits,"));
  WEFT_TRY(transfer(stream, WEFT_DO_WRITE, true, to, host, bytes));
  return WEFT_BACKEND(stream)->stream_wait(stream);
}

weft_status(weft_write)(weft_stream *stream, weft_span to, const void *host, size_t bytes) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, write_now(stream, to, host, bytes));
}

weft_status(weft_read)(weft_stream *stream, weft_span from, void *host, size_t bytes) {
  if (weft_enter(stream) != WEFT_OK) return weft_stream_wait(stream);
  weft_status status = weft_refuse_recording(stream, "weft_read, which waits,");
  if (status != WEFT_OK) return weft_leave(stream, status);
  /* The lock is held throughout, so that no other thread's wait takes this call's failure. */
  if (transfer(stream, WEFT_DO_READ, true, from, host, bytes) != WEFT_OK) weft_failure_keep(&stream->failure);
  status = weft_stream_wait(stream);
  weft_leave(stream, WEFT_OK);
  return status;
}

/* A part of a region, as bytes. */
static weft_span bytes_of(const weft_region *region, weft_span span, size_t done, size_t bytes) {
  const size_t size = weft_type_size(region->buffer->type);
  return weft_cast(weft_slice(region->buffer, span.offset + done / size, bytes / size), WEFT_U8);
}

/* Through the host, a piece at a time. `streams` are those of the two spans' devices. */
static weft_status stage(weft_stream *const streams[2], const weft_span spans[2], const weft_region regions[2]) {
  /* Both ends are cut between the elements of their buffers, which differ if a span is cast. */
  const size_t unit = weft_type_size(regions[0].buffer->type) * weft_type_size(regions[1].buffer->type);
  const size_t total = regions[0].bytes, step = WEFT_MIN_OF(total, WEFT_MAX_OF(STAGING_BYTES / unit, 1) * unit);
  char *host = weft_allocate(step, 1);
  weft_status status = host ? WEFT_OK : WEFT_NO_MEMORY;
  for (size_t done = 0; status == WEFT_OK && done < total; done += step) {
    const size_t bytes = WEFT_MIN_OF(step, total - done);
    status = transfer(streams[1], WEFT_DO_READ, true, bytes_of(&regions[1], spans[1], done, bytes), host, bytes);
    if (status == WEFT_OK) status = WEFT_BACKEND(streams[1])->stream_wait(streams[1]);
    if (status == WEFT_OK) status = write_now(streams[0], bytes_of(&regions[0], spans[0], done, bytes), host, bytes);
  }
  free(host);
  return status;
}

static weft_status copy_across(weft_stream *stream, const weft_span spans[2], const weft_region regions[2]) {
  const int far = regions[0].buffer->object.device == stream->object.device;
  weft_device *other = regions[far].buffer->object.device;
  if (regions[!far].buffer->object.device != stream->object.device)
    return weft_fail(WEFT_INVALID, "neither end of a copy is on the stream's device");
  WEFT_TRY(weft_refuse_recording(stream, "a copy between devices"));
  WEFT_TRY(WEFT_BACKEND(stream)->stream_wait(stream));
  weft_stream *streams[2] = {stream, stream};
  if (!(streams[far] = weft_stream_create(other))) return weft_error_status();
  weft_drain(other);
  const weft_status status = stage(streams, spans, regions);
  weft_stream_destroy(streams[far]);
  return status;
}

static weft_status copy(weft_stream *stream, const weft_span spans[2]) {
  weft_region regions[2], *to = &regions[0], *from = &regions[1];
  WEFT_TRY(weft_resolve(NULL, spans[0], to));
  WEFT_TRY(weft_resolve(NULL, spans[1], from));
  if (to->type != from->type || to->count != from->count)
    return weft_fail(WEFT_INVALID, "a copy needs one type and length, not %zu of %s from %zu of %s", to->count,
                     weft_describe_type(to->type).text, from->count, weft_describe_type(from->type).text);
  weft_object *uses[] = {&to->buffer->object, &from->buffer->object};
  if (uses[0]->device != stream->object.device || uses[1]->device != stream->object.device)
    return copy_across(stream, spans, regions);
  if (weft_overlap(to, from)) return weft_fail(WEFT_INVALID, "the two ends of a copy overlap");
  const weft_command command = {.action = WEFT_DO_COPY, .to = to->address, .from = from->address, .bytes = to->bytes};
  return to->bytes ? weft_submit(stream, &command, uses, WEFT_LENGTH(uses)) : WEFT_OK;
}

weft_status(weft_copy)(weft_stream *stream, weft_span to, weft_span from) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, copy(stream, (weft_span[]){to, from}));
}

/* A value whose bytes are all alike is the backend's to set; any other takes a kernel. */
static weft_status fill(weft_stream *stream, weft_span span, const weft_arg *value) {
  weft_region region;
  WEFT_TRY(weft_resolve(stream->object.device, span, &region));
  _Alignas(16) unsigned char bytes[WEFT_MAX_BLOCK_BYTES];
  const size_t size = weft_type_size(region.type);
  if (size > sizeof bytes) return weft_fail(WEFT_INVALID, "a fill takes elements of at most %zu bytes", sizeof bytes);
  if (weft_convert(value, region.type, bytes) != WEFT_OK) return weft_fail(WEFT_INVALID, "a fill: %s", weft_error());
  if (!region.bytes) return WEFT_OK;
  if (value->kind != WEFT_ARG_LIVE && memcmp(bytes, bytes + 1, size - 1) == 0) {
    const weft_command command = {.action = WEFT_DO_SET, .byte = bytes[0], .to = region.address, .bytes = region.bytes};
    return weft_submit(stream, &command, (weft_object *[]){&region.buffer->object}, 1);
  }
  char options[64];
  snprintf(options, sizeof options, "-DT=%s", weft_element_type(&region, &region).text);
  return weft_launch(stream, weft_builtin_kernel(stream->object.device, "fill.weft", options, "fill"),
                     weft_range(region.count), span, *value);
}

weft_status(weft_fill)(weft_stream *stream, weft_span span, weft_arg value) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, fill(stream, span, &value));
}
