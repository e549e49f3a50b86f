/* Element types, buffers and spans. */
#include "core.h"

#define LARGEST_STRUCT (1U << 30)

static const struct {
  const char *name;
  size_t size;
} numbers[] = {{"none", 0}, {"i8", 1},  {"u8", 1},  {"i16", 2}, {"u16", 2}, {"i32", 4},
               {"u32", 4},  {"i64", 8}, {"u64", 8}, {"f32", 4}, {"f64", 8}};

weft_type weft_struct_type(size_t size) {
  return size && size <= LARGEST_STRUCT ? WEFT_STRUCT_TYPES + (weft_type)size : 0;
}

size_t weft_type_size(weft_type type) {
  if (type <= WEFT_F64) return numbers[type].size;
  return type > WEFT_STRUCT_TYPES && type - WEFT_STRUCT_TYPES <= LARGEST_STRUCT ? type - WEFT_STRUCT_TYPES : 0;
}

const char *weft_type_name(weft_type type) {
  return type <= WEFT_F64 ? numbers[type].name : weft_type_size(type) ? "struct" : "none";
}

weft_type_text weft_describe_type(weft_type type) {
  weft_type_text result;
  if (type > WEFT_STRUCT_TYPES)
    snprintf(result.text, sizeof result.text, "a struct of %zu bytes", weft_type_size(type));
  else
    snprintf(result.text, sizeof result.text, "%s", weft_type_name(type));
  return result;
}

/* Vendors refuse an empty allocation. */
static size_t allocated_bytes(const weft_buffer *buffer) {
  return WEFT_MAX_OF(buffer->count * weft_type_size(buffer->type), 1);
}

static void destroy_buffer(weft_object *object) {
  const weft_buffer *buffer = (weft_buffer *)object;
  if (buffer->wrapped) return;
  WEFT_BACKEND(buffer)->release(object->device, buffer->memory, allocated_bytes(buffer));
  object->device->allocated -= allocated_bytes(buffer);
}

static weft_status allocate(weft_device *device, weft_buffer *buffer) {
  const size_t bytes = allocated_bytes(buffer), total = device->target.traits.memory_bytes;
  const size_t before = atomic_fetch_add(&device->allocated, bytes);
  const weft_status status =
      bytes > total || before > total - bytes
          ? weft_fail(WEFT_NO_MEMORY, "it has %zu bytes of memory, and other buffers take %zu", total, before)
          : device->target.backend->allocate(device, bytes, &buffer->memory);
  if (status == WEFT_OK) return WEFT_OK;
  device->allocated -= bytes;
  return weft_fail(status, "%s cannot hold a buffer of %zu bytes: %s", device->target.traits.info.spec, bytes,
                   weft_error());
}

static weft_status check_foreign(weft_device *device, const weft_buffer *buffer) {
  const weft_backend *backend = device->target.backend;
  const size_t bytes = buffer->count * weft_type_size(buffer->type);
  size_t extent = bytes;
  if (!bytes) return WEFT_OK;
  if (!buffer->memory) return weft_fail(WEFT_INVALID, "the memory to wrap is NULL");
  if (device->target.traits.has_pointers && buffer->type <= WEFT_F64 &&
      (uintptr_t)buffer->memory % weft_type_size(buffer->type))
    return weft_fail(WEFT_INVALID, "the memory to wrap is not aligned for %s", weft_type_name(buffer->type));
  if (backend->extent) WEFT_TRY(backend->extent(device, buffer->memory, &extent));
  if (extent >= bytes) return WEFT_OK;
  return weft_fail(WEFT_INVALID, "the memory to wrap has %zu bytes, and its elements need %zu", extent, bytes);
}

static weft_status prepare(weft_device *device, weft_buffer *buffer) {
  WEFT_TRY(weft_check_device(device));
  const size_t size = weft_type_size(buffer->type);
  if (!size) return weft_fail(WEFT_INVALID, "%u is no element type", buffer->type);
  if (buffer->count > (size_t)INT64_MAX / size)
    return weft_fail(WEFT_INVALID, "the size of a buffer of %zu elements of %zu bytes overflows", buffer->count, size);
  return buffer->wrapped ? check_foreign(device, buffer) : allocate(device, buffer);
}

static weft_buffer *create_buffer(weft_device *device, weft_type type, size_t count, void *memory, bool wrapped) {
  weft_buffer *buffer = weft_allocate(1, sizeof *buffer);
  if (!buffer) return NULL;
  *buffer = (weft_buffer){.memory = memory, .type = type, .count = count, .wrapped = wrapped};
  if (prepare(device, buffer) != WEFT_OK) {
    free(buffer);
    return NULL;
  }
  weft_adopt(device, &buffer->object, WEFT_BUFFER, destroy_buffer);
  return buffer;
}

weft_buffer *weft_buffer_create(weft_device *device, weft_type type, size_t count) {
  return create_buffer(device, type, count, NULL, false);
}

weft_buffer *weft_buffer_wrap(weft_device *device, weft_type type, size_t count, void *memory) {
  return create_buffer(device, type, count, memory, true);
}

void weft_buffer_destroy(weft_buffer *buffer) { weft_retire(buffer); }
size_t weft_buffer_count(const weft_buffer *buffer) { return buffer ? buffer->count : 0; }
weft_type weft_buffer_type(const weft_buffer *buffer) { return buffer ? buffer->type : 0; }
void *weft_buffer_native(const weft_buffer *buffer) { return buffer ? buffer->memory : NULL; }

weft_span weft_whole(weft_buffer *buffer) { return (weft_span){buffer, 0, weft_buffer_count(buffer), 0}; }
weft_span weft_slice(weft_buffer *buffer, size_t offset, size_t count) { return (weft_span){buffer, offset, count, 0}; }

weft_span(weft_cast)(weft_span span, weft_type type) {
  span.as = type ? type : UINT32_MAX;
  return span;
}

static weft_status recast(weft_region *region, weft_type type) {
  const size_t size = weft_type_size(type);
  if (!size) return weft_fail(WEFT_INVALID, "a span is cast to something that is no element type");
  if (region->bytes % size)
    return weft_fail(WEFT_INVALID, "a span of %zu bytes is no whole number of %s", region->bytes,
                     weft_describe_type(type).text);
  if (type <= WEFT_F64 && weft_region_start(region) % size)
    return weft_fail(WEFT_INVALID, "a span is not aligned for %s", weft_type_name(type));
  region->type = type;
  region->count = region->bytes / size;
  return WEFT_OK;
}

weft_status weft_resolve(const weft_device *device, weft_span span, weft_region *region) {
  weft_buffer *buffer = span.buffer;
  *region = (weft_region){0};
  if (!buffer) return weft_fail_null("buffer");
  if (device && buffer->object.device != device)
    return weft_fail(WEFT_INVALID, "the buffer belongs to another device (%s) than the stream (%s)",
                     buffer->object.device->target.traits.info.spec, device->target.traits.info.spec);
  if (span.offset > buffer->count || span.count > buffer->count - span.offset)
    return weft_fail(WEFT_INVALID, "a slice of %zu elements from %zu goes past the end of a buffer of %zu", span.count,
                     span.offset, buffer->count);
  const size_t size = weft_type_size(buffer->type), offset = span.offset * size;
  *region = (weft_region){buffer, {buffer->memory, offset}, buffer->type, span.count, span.count * size};
  if (offset && WEFT_TRAITS(buffer)->has_pointers) region->address = (weft_address){(char *)buffer->memory + offset, 0};
  return span.as ? recast(region, span.as) : WEFT_OK;
}

bool weft_overlap(const weft_region *a, const weft_region *b) {
  const bool pointers = WEFT_TRAITS(a->buffer)->has_pointers;
  if (!a->bytes || !b->bytes || (!pointers && a->address.base != b->address.base)) return false;
  const uintptr_t first = (uintptr_t)a->address.base + a->address.offset;
  const uintptr_t second = (uintptr_t)b->address.base + b->address.offset;
  return first < second + b->bytes && second < first + a->bytes;
}

const char *const weft_number_names[] = {"",     "char", "uchar", "short", "ushort", "int",
                                         "uint", "long", "ulong", "float", "double"};

weft_type_text weft_element_type(const weft_region *region, const weft_region *other) {
  const size_t size = weft_type_size(region->type);
  /* A struct is moved in the widest words that its size and its places allow. */
  const int shift = __builtin_ctzl(size | weft_region_start(region) | weft_region_start(other) | 8);
  weft_type_text result;
  if (region->type <= WEFT_F64)
    snprintf(result.text, sizeof result.text, "%s", weft_number_names[region->type]);
  else
    snprintf(result.text, sizeof result.text, "WORDS(%s,%zu)", weft_number_names[WEFT_U8 + 2 * shift], size >> shift);
  return result;
}
