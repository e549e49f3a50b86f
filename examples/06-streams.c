/* One stream uploads the next part while another computes, with an event between them. */
#include <stdio.h>
#include <weft.h>

int main(void) {
  enum { PARTS = 8, PART = 100000, N = PARTS * PART };
  weft_device *device = weft_device_open(NULL);
  weft_stream *copying = weft_stream_create(device), *computing = weft_stream_create(device);
  weft_event *arrived = weft_event_create(device);
  weft_kernel *saxpy = weft_module_kernel(weft_module_load(device, "saxpy.weft", NULL), "saxpy");
  weft_buffer *x = weft_buffer_create(device, WEFT_F32, N), *y = weft_buffer_create(device, WEFT_F32, PART);
  float *host = weft_host_alloc(device, N * sizeof *host), last;
  for (int i = 0; host && i < N; i++) host[i] = i < N / 2 ? 1 : 2;

  for (size_t first = 0; first < N; first += PART) {
    weft_write_async(copying, weft_slice(x, first, PART), host ? host + first : NULL, PART * sizeof *host);
    weft_event_record(arrived, copying);
    weft_stream_wait_event(computing, arrived);
    weft_launch(computing, saxpy, weft_range(PART), 1, weft_slice(x, first, PART), y);
  }
  const weft_status status = weft_read(computing, weft_slice(y, PART - 1, 1), &last, sizeof last);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("the parts add up to %g\n", last);
  weft_device_close(device);
  return status != WEFT_OK;
}
