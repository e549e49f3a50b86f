/* A range in two dimensions that the groups do not divide. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  enum { WIDTH = 50, HEIGHT = 30 };
  static float a[HEIGHT][WIDTH], b[WIDTH][HEIGHT];
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) a[y][x] = 100 * y + x;

  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  weft_kernel *transpose = weft_module_kernel(weft_module_load(device, "transpose.weft", NULL), "transpose");
  weft_buffer *from = weft_buffer_create(device, WEFT_F32, WIDTH * HEIGHT);
  weft_buffer *to = weft_buffer_create(device, WEFT_F32, WIDTH * HEIGHT);

  weft_write(stream, from, a, sizeof a);
  weft_launch(stream, transpose, weft_range(WIDTH, HEIGHT), from, to);
  const weft_status status = weft_read(stream, to, b, sizeof b);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("row 49 is %g, %g ... %g\n", b[49][0], b[49][1], b[49][HEIGHT - 1]);
  weft_device_close(device);
  return status != WEFT_OK;
}
