/* Holds a sheet against an earlier one. */
#include <math.h>
#include <string.h>

#include "common/json.h"
#include "sheet.h"

/* The same hardware used in the same way; on the same machine, if there are several. -1 if there is none. */
static int find_twin(const sheet *earlier, const column *device) {
  int found = -1;
  for (int i = 0; i < (int)earlier->column_count; i++) {
    const column *other = &earlier->columns[i];
    const bool same_units = other->units == device->units || !other->units || !device->units;
    if (strcmp(other->spec, device->spec) == 0 && strcmp(other->name, device->name) == 0 && same_units &&
        other->portable == device->portable && (found < 0 || strcmp(other->machine, device->machine) == 0))
      found = i;
  }
  return found;
}

/* NULL if nothing changed. */
static const char *judge(const result *now, const result *before, double threshold) {
  if (now->status != RIGHT && now->status != SKIPPED) return outcome_names[now->status];
  if (!is_timed(now) || !is_timed(before)) return NULL;
  const double margin = 1 + threshold + now->spread + before->spread;
  return now->seconds > margin * before->seconds ? "slower" : before->seconds > margin * now->seconds ? "faster" : NULL;
}

static void report_change(const column *device, const result *now, double before, const char *change, FILE *stream,
                          json_t *changes) {
  fprintf(stream, "%-7s %s on %s: %s %s, %s %s", change, device->spec, device->machine, now->program, now->name,
          now->precision, now->size);
  if (is_timed(now))
    fprintf(stream, ": %s, was %s (%+.0f%%)\n", show_time(now->seconds).text, show_time(before).text,
            100 * (now->seconds / before - 1));
  else
    fprintf(stream, ": %s\n", now->reason);
  json_array_append_new(changes, json_pack("{s:s s:s s:s s:s s:s s:s s:s s:o s:o}", "change", change, "machine",
                                           device->machine, "spec", device->spec, "program", now->program, "name",
                                           now->name, "precision", now->precision, "size", now->size, "seconds",
                                           json_from_real(now->seconds), "earlier_seconds", json_from_real(before)));
}

bool sheet_compare(const sheet *all, const sheet *earlier, double threshold, FILE *stream, json_t *changes) {
  size_t compared = 0, unmatched = 0, worse = 0;
  for (const column *device = all->columns; device < all->columns + all->column_count; device++) {
    const int twin = find_twin(earlier, device);
    if (twin < 0)
      notify("the earlier results have no %s that is %s with %d units", device->spec, device->name, device->units);
    for (const result *now = device->results; now < device->results + device->count; now++) {
      const sheet_row *row = twin < 0 ? NULL : sheet_find(earlier, now);
      const result *before = row ? row->cells[twin] : NULL;
      const char *change = judge(now, before, threshold);
      if (change) report_change(device, now, before ? before->seconds : NAN, change, stream, changes);
      worse += change && strcmp(change, "faster") != 0;
      compared += before != NULL;
      unmatched += before == NULL;
    }
  }
  fprintf(stream, "%zu compared, %zu worse, %zu with no earlier result\n", compared, worse, unmatched);
  return (compared || complain("the two runs have no case in common")) && !worse;
}
