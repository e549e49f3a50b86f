/* A fill, and a launch on part of a buffer. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  double x[101];
  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  weft_kernel *centre = weft_module_kernel(weft_module_load(device, "centre.weft", NULL), "centre");
  weft_buffer *values = weft_buffer_create(device, WEFT_F64, 101);

  weft_fill(stream, values, 1.0);
  weft_launch(stream, centre, weft_range(100), weft_slice(values, 1, 100));
  const weft_status status = weft_read(stream, values, x, sizeof x);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("outside %g, whole group %g, ragged group %g\n", x[0], x[1], x[100]);
  weft_device_close(device);
  return status != WEFT_OK;
}
