/* Checks a launch against its kernel's signature, and packs its arguments. */
#include "core.h"

weft_extent weft_range3(int64_t x, int64_t y, int64_t z) { return (weft_extent){{x, y, z}}; }

/* Counts the items. The limit leaves room to round each axis up to whole groups. */
static weft_status check_range(const weft_kernel *kernel, weft_extent range, int64_t *items) {
  const int64_t *size = range.size, limit = INT64_C(1) << 62;
  const char *problem = NULL;
  *items = 0;
  if ((size[0] | size[1] | size[2]) < 0)
    problem = "is negative";
  else if (size[0] && size[1] && size[2] &&
           (__builtin_mul_overflow(size[0], size[1], items) || __builtin_mul_overflow(*items, size[2], items) ||
            *items > limit))
    problem = "overflows: it has more than 2^62 items";
  if (!problem) return WEFT_OK;
  return weft_fail(WEFT_INVALID, "kernel %s: the range %ld x %ld x %ld %s", kernel->signature.name, size[0], size[1],
                   size[2], problem);
}

static weft_status fail_count(const weft_signature *signature, size_t count) {
  weft_fail(WEFT_INVALID, "kernel %s takes %zu argument%s (", signature->name, signature->count,
            signature->count == 1 ? "" : "s");
  for (size_t i = 0; i < signature->count; i++)
    weft_fail(WEFT_INVALID, "%s%s%s", weft_error(), i ? ", " : "", signature->parameters[i].name);
  return weft_fail(WEFT_INVALID, "%s), and was given %zu", weft_error(), count);
}

static weft_status check_span(const weft_device *device, const weft_parameter *parameter, const weft_arg *arg,
                              weft_region *region) {
  if (arg->kind != WEFT_ARG_SPAN)
    return weft_fail(WEFT_INVALID, "it takes a buffer of %s, and was given a value",
                     weft_describe_type(parameter->type).text);
  WEFT_TRY(weft_resolve(device, (weft_span){(weft_buffer *)arg->pointer, arg->first, arg->second, arg->type}, region));
  if (region->type != parameter->type)
    return weft_fail(WEFT_INVALID, "it takes a buffer of %s, and was given one of %s",
                     weft_describe_type(parameter->type).text, weft_describe_type(region->type).text);
  if (region->bytes && weft_region_start(region) & (parameter->alignment - 1))
    return weft_fail(WEFT_INVALID, "its elements must be aligned to %zu bytes, and the span is not",
                     parameter->alignment);
  return WEFT_OK;
}

static weft_status launch(weft_stream *stream, weft_kernel *kernel, weft_extent range, size_t count,
                          const weft_arg *args) {
  if (!kernel) return weft_fail_null("kernel");
  const weft_device *device = stream->object.device, *owner = kernel->module->object.device;
  const weft_signature *signature = &kernel->signature;
  const weft_parameter *parameters = signature->parameters;
  int64_t items;
  if (owner != device)
    return weft_fail(WEFT_INVALID, "kernel %s belongs to another device (%s) than the stream (%s)", signature->name,
                     owner->target.traits.info.spec, device->target.traits.info.spec);
  if (count != signature->count || (count && !args)) return fail_count(signature, args ? count : 0);
  WEFT_TRY(check_range(kernel, range, &items));

  _Alignas(16) char block[WEFT_MAX_BLOCK_BYTES];
  weft_region regions[WEFT_MAX_PARAMETERS];
  weft_object *uses[WEFT_MAX_PARAMETERS + 1];
  const weft_parameter *owners[WEFT_MAX_PARAMETERS];
  size_t spans = 0;
  for (size_t i = 0; i < count; i++) {
    char *slot = block + kernel->slots[i];
    if (parameters[i].access == WEFT_VALUE) {
      if (weft_convert(&args[i], parameters[i].type, slot) != WEFT_OK) return weft_blame(kernel, i);
      continue;
    }
    weft_region *region = &regions[spans];
    region->buffer = NULL;
    if (check_span(device, &parameters[i], &args[i], region) != WEFT_OK)
      return args[i].kind == WEFT_ARG_SPAN && !args[i].pointer ? weft_error_status() : weft_blame(kernel, i);
    for (size_t j = 0; j < spans; j++)
      if ((parameters[i].access != WEFT_IN || owners[j]->access != WEFT_IN) && weft_overlap(&regions[j], region))
        return weft_fail(WEFT_INVALID, "kernel %s: the arguments %s and %s overlap, and the kernel writes to %s",
                         signature->name, owners[j]->name, parameters[i].name,
                         parameters[i].access != WEFT_IN ? parameters[i].name : owners[j]->name);
    memcpy(slot, &region->address, sizeof region->address);
    owners[spans] = &parameters[i];
    uses[spans++] = &region->buffer->object;
  }
  if (!items) return WEFT_OK;

  uses[spans] = &kernel->module->object;
  const weft_command command = {.action = WEFT_DO_LAUNCH, .kernel = kernel, .range = range, .block = block};
  WEFT_TRY(weft_submit(stream, &command, uses, spans + 1));
  for (size_t i = 0; stream->recording && i < count; i++)
    if (args[i].kind == WEFT_ARG_LIVE) WEFT_TRY(weft_graph_follow(stream->recording, i, &args[i]));
  return WEFT_OK;
}

weft_status weft_launch_args(weft_stream *stream, weft_kernel *kernel, weft_extent range, size_t count,
                             const weft_arg *args) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, launch(stream, kernel, range, count, args));
}
