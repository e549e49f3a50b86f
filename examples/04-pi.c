/* Random numbers, and a sum on the device. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  const long darts = 10000000;
  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  weft_module *module = weft_module_load(device, "darts.weft", NULL);
  weft_buffer *inside = weft_buffer_create(device, WEFT_U8, darts), *count = weft_buffer_create(device, WEFT_I64, 1);

  int64_t hits;
  weft_launch(stream, weft_module_kernel(module, "darts"), weft_range(darts), 1, inside);
  weft_reduce(stream, WEFT_SUM, count, inside);
  const weft_status status = weft_read(stream, count, &hits, sizeof hits);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("pi is about %.2f\n", 4.0 * hits / darts);
  weft_device_close(device);
  return status != WEFT_OK;
}
