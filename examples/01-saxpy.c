/* One kernel, from opening a device to one check at the end. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  enum { N = 1000 };
  static float x[N], y[N];
  for (int i = 0; i < N; i++) x[i] = i, y[i] = 1;

  weft_device *device = weft_device_open(NULL); /* $WEFT_DEVICE, else the best */
  weft_stream *stream = weft_stream_create(device);
  weft_module *module = weft_module_load(device, "saxpy.weft", NULL);
  weft_buffer *dx = weft_buffer_create(device, WEFT_F32, N), *dy = weft_buffer_create(device, WEFT_F32, N);

  weft_write(stream, dx, x, sizeof x);
  weft_write(stream, dy, y, sizeof y);
  weft_launch(stream, weft_module_kernel(module, "saxpy"), weft_range(N), 2.0, dx, dy);
  const weft_status status = weft_read(stream, dy, y, sizeof y);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("%g\n", y[N - 1]);
  weft_device_close(device); /* and everything made from it */
  return status != WEFT_OK;
}
