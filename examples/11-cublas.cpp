// A CUDA program that adopts Weft: its own stream and memory, and a cuBLAS call between two kernels, with no wait.
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <weft.h>

static const char *const kernels = R"(
  KERNEL(ramp, OUT(float, a)) { EACH_INDEX(row, column) a[column * range(0) + row] = row + 1; }
  KERNEL(halve, INOUT(float, c)) { EACH_INDEX(i) c[i] /= 2; })";

int main() {
  const int n = 64;
  const float one = 1, zero = 0;
  cudaStream_t native;
  cublasHandle_t blas;
  float *matrix, corner;
  if (cudaStreamCreate(&native) || cudaMalloc(&matrix, n * n * sizeof(float)) || cublasCreate(&blas) ||
      cublasSetStream(blas, native)) {
    std::fprintf(stderr, "CUDA does not start\n");
    return 1;
  }

  // The program's stream and matrix are wrapped; the product is Weft's, and is handed out.
  weft_device *device = weft_device_open("cuda");
  weft_stream *stream = weft_stream_wrap(device, native);
  weft_buffer *a = weft_buffer_wrap(device, WEFT_F32, n * n, matrix), *c = weft_buffer_create(device, WEFT_F32, n * n);
  weft_module *module = weft_module_from_string(device, "kernels", kernels, nullptr);
  float *product = static_cast<float *>(weft_buffer_native(c));

  weft_launch(stream, weft_module_kernel(module, "ramp"), weft_range(n, n), a);
  const bool multiplied =
      product && !cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrix, n, matrix, n, &zero, product, n);
  weft_launch(stream, weft_module_kernel(module, "halve"), weft_range(n * n), c);
  const bool done = weft_read(stream, c, &corner, sizeof corner) == WEFT_OK;

  if (done && multiplied)
    std::printf("%g\n", corner);
  else
    std::fprintf(stderr, "%s\n", done ? "cuBLAS failed" : weft_error());
  weft_device_close(device);
  cublasDestroy(blas);
  cudaFree(matrix);
  cudaStreamDestroy(native);
  return !(done && multiplied);
}
