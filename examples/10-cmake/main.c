/* A program that carries its kernel. */
#include <stdio.h>
#include <weft.h>

extern const weft_file kernel_files[]; /* weft-embed writes this */

int main(void) {
  long powers[11];
  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  weft_module *module = weft_module_from_files(device, kernel_files, "powers.weft", "-DEXPONENT=3");
  weft_buffer *out = weft_buffer_create(device, WEFT_I64, 11);

  weft_launch(stream, weft_module_kernel(module, "powers"), weft_range(11), out);
  const weft_status status = weft_read(stream, out, powers, sizeof powers);

  if (status != WEFT_OK)
    fprintf(stderr, "%s\n", weft_error());
  else
    printf("%ld\n", powers[10]);
  weft_device_close(device);
  return status != WEFT_OK;
}
