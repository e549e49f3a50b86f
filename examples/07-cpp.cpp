// From C++. The kernel is a string, and closing the device frees all else.
#include <iostream>
#include <memory>
#include <vector>
#include <weft.h>

int main() {
  const std::unique_ptr<weft_device, void (*)(weft_device *)> device(weft_device_open(nullptr), weft_device_close);
  weft_stream *stream = weft_stream_create(device.get());
  weft_module *module = weft_module_from_string(device.get(), "squares", R"(
    KERNEL(squares, VALUE(int, first), OUT(int, out)) {
      EACH_INDEX(i) out[i] = (first + i) * (first + i);
    })",
                                                nullptr);

  std::vector<int> squares(5);
  weft_buffer *out = weft_buffer_create(device.get(), WEFT_I32, squares.size());
  weft_launch(stream, weft_module_kernel(module, "squares"), weft_range(squares.size()), -2, out);
  weft_sort(stream, out, nullptr);
  if (weft_read(stream, out, squares.data(), squares.size() * sizeof(int)) != WEFT_OK) {
    std::cerr << weft_error() << '\n';
    return 1;
  }
  for (const int square : squares) std::cout << square << ' ';
  std::cout << '\n';
}
