/* weft devices: every device with its traits, and every backend that has none with the reason. */
#include "devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "common/options.h"

weft_device_info *list_devices(size_t *count) {
  *count = weft_devices(NULL, 0);
  weft_device_info *list = allocate(*count, sizeof *list);
  if (list) weft_devices(list, *count);
  return list;
}

bool read_traits(const char *spec, weft_traits *traits) {
  weft_device *device = weft_device_open(spec);
  if (!device) return false;
  *traits = *weft_device_traits(device);
  weft_device_close(device);
  return true;
}

/* A device that is listed but does not open is unavailable too. */
static weft_traits traits_of(const weft_device_info *info) {
  weft_traits traits = {.info = *info};
  if (info->available && !read_traits(info->spec, &traits)) {
    traits.info.available = false;
    snprintf(traits.info.problem, sizeof traits.info.problem, "%s", weft_error());
  }
  return traits;
}

static json_t *device_json(const weft_traits *traits, bool is_default) {
  const weft_device_info *info = &traits->info;
  json_t *entry =
      json_pack("{s:s s:s s:o s:b s:o s:b s:b}", "spec", info->spec, "backend", info->backend, "name",
                json_from_text(info->name), "available", info->available, "problem",
                json_from_text(*info->problem ? info->problem : NULL), "is_gpu", info->is_gpu, "default", is_default);
  if (!info->available) return entry;
  json_object_update_new(entry,
                         json_pack("{s:I s:I s:I s:i s:i s:i s:b s:b s:b s:b s:b s:b}", "memory_bytes",
                                   (json_int_t)traits->memory_bytes, "cache_bytes", (json_int_t)traits->cache_bytes,
                                   "shared_bytes", (json_int_t)traits->shared_bytes, "max_group_size",
                                   traits->max_group_size, "units", traits->units, "lanes", traits->lanes, "has_f64",
                                   traits->has_f64, "has_atomics64", traits->has_atomics64, "groups_can_wait",
                                   traits->groups_can_wait, "native_graphs", traits->native_graphs, "host_memory",
                                   traits->host_memory, "has_pointers", traits->has_pointers));
  return entry;
}

static void print_device(const weft_traits *traits, bool is_default) {
  const weft_device_info *info = &traits->info;
  if (!info->available) {
    printf("%-10s unavailable: %s\n", info->spec, info->problem);
    return;
  }
  printf("%-10s %s%s\n", info->spec, info->name, is_default ? "  (default)" : "");
  printf("%-10s %d unit%s of %d lanes, %.1f GiB; groups of up to %d items and %zu KiB%s%s\n", "", traits->units,
         traits->units == 1 ? "" : "s", traits->lanes, (double)traits->memory_bytes / 0x1p30, traits->max_group_size,
         traits->shared_bytes / 1024, traits->has_f64 ? "" : "; no f64",
         traits->has_atomics64 ? "" : "; no 64-bit atomics");
  if (*info->problem) printf("%-10s %s\n", "", info->problem);
}

int devices_command(int argc, char **argv) {
  const command_line line =
      parse_command(&(command_spec){.summary = "Lists this machine's devices, or only the one that --device names.",
                                    .example = "weft devices --json"},
                    argc, argv);
  weft_traits usual = {0}, chosen = {0};
  if (line.device && !read_traits(line.device, &chosen)) return finish(complain_weft());
  if (!read_traits(NULL, &usual)) {
    if (weft_error_status() == WEFT_NO_MEMORY) return finish(complain_weft());
    notify("there is no default device: %s", weft_error());
  }

  size_t count;
  weft_device_info *list = list_devices(&count);
  if (!list) return finish(false);
  json_t *entries = line.json ? json_array() : NULL;
  for (size_t i = 0; i < count; i++) {
    if (line.device && strcmp(list[i].spec, chosen.info.spec) != 0) continue;
    const bool is_default = strcmp(list[i].spec, usual.info.spec) == 0;
    const weft_traits traits = is_default ? usual : traits_of(&list[i]);
    if (line.json)
      json_array_append_new(entries, device_json(&traits, is_default));
    else
      print_device(&traits, is_default);
  }
  free(list);
  return finish(!line.json || print_json(entries));
}
