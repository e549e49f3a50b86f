/* Each thread's latest failure, and the failures that streams and events keep. */
#include <stdarg.h>

#include "core.h"

static _Thread_local struct {
  weft_status status;
  char text[8192];
} latest;

const char *weft_error(void) { return latest.text; }
weft_status weft_error_status(void) { return latest.status; }
const char *weft_version(void) { return PACKAGE_VERSION; }

weft_status weft_fail(weft_status status, const char *format, ...) {
  char text[sizeof latest.text];
  va_list arguments;
  va_start(arguments, format);
  if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text) memcpy(text + sizeof text - 4, "...", 4);
  va_end(arguments);
  memcpy(latest.text, text, strlen(text) + 1);
  return latest.status = status;
}

weft_status weft_out_of_memory(void) { return weft_fail(WEFT_NO_MEMORY, "the host has no memory left"); }

weft_status weft_fail_null(const char *what) {
  return latest.status != WEFT_OK ? latest.status : weft_fail(WEFT_INVALID, "the %s is NULL", what);
}

void weft_restore_names(char *text) {
  char *to = text;
  while (*text) {
    if (strncmp(text, WEFT_RENAMED, strlen(WEFT_RENAMED)) == 0)
      text += strlen(WEFT_RENAMED);
    else
      *to++ = *text++;
  }
  *to = 0;
}

weft_status weft_fail_compile(const weft_source *source, const weft_target *target, char *log) {
  if (log) {
    weft_restore_names(log);
    for (size_t end = strlen(log); end && log[end - 1] == '\n'; end--) log[end - 1] = 0;
  }
  return weft_fail(WEFT_COMPILE_FAILED, "%s does not compile for %s:\n%s", source->name, target->traits.info.spec,
                   log && *log ? log : "the compiler gave no reason");
}

void weft_failure_keep(weft_failure *failure) {
  if (failure->status == WEFT_OK) *failure = (weft_failure){latest.status, strdup(latest.text)};
}

weft_status weft_failure_raise(const weft_failure *failure) {
  if (failure->status == WEFT_OK) return WEFT_OK;
  return weft_fail(failure->status, "%s", failure->text ? failure->text : "an earlier call failed");
}

void weft_failure_clear(weft_failure *failure) {
  free(failure->text);
  *failure = (weft_failure){WEFT_OK, NULL};
}

void weft_failure_restore(weft_failure *failure) {
  weft_fail(failure->status, "%s", failure->text ? failure->text : "");
  weft_failure_clear(failure);
}
