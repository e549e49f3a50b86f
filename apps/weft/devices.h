/* Questions about devices that need no open handle. */
#ifndef TOOL_DEVICES_H
#define TOOL_DEVICES_H

#include <weft.h>

enum { MOST_DEVICES = 64 }; /* in one comparison */

/* All that weft_devices describes, the CPU first. The caller frees it. */
weft_device_info *list_devices(size_t *count);

/* Leaves the reason for a failure in weft_error(). */
bool read_traits(const char *spec, weft_traits *traits);

#endif
