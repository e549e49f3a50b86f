/* A hundred launches recorded once, and replayed with a value that changes. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  enum { N = 9 };
  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  weft_kernel *diffuse = weft_module_kernel(weft_module_load(device, "heat.weft", NULL), "diffuse");
  weft_buffer *rods[] = {weft_buffer_create(device, WEFT_F32, N), weft_buffer_create(device, WEFT_F32, N)};

  float left = 0, rod[N];
  weft_record_begin(stream);
  for (int step = 0; step < 100; step++)
    weft_launch(stream, diffuse, weft_range(N), weft_live(&left), rods[step % 2], rods[1 - step % 2]);
  weft_graph *steps = weft_record_end(stream);

  for (int turn = 1; turn <= 20; turn++) {
    left = turn < 10 ? 10.0F * turn : 100;
    weft_replay(stream, steps);
  }
  const weft_status status = weft_read(stream, rods[0], rod, sizeof rod);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("the middle has %.1f degrees\n", rod[N / 2]);
  weft_device_close(device);
  return status != WEFT_OK;
}
