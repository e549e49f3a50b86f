// The time to queue a launch through the OpenCL backend, beside the driver's own call. Usage: opencl FOLDER
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <thread>

#include "bench.h"

static cl_kernel empty_kernel() {
  const char *text = "kernel void empty(void) {}";
  cl_program program =
      clCreateProgramWithSource(static_cast<cl_context>(weft_device_native(device)), 1, &text, nullptr, nullptr);
  require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS, "building a kernel");
  return clCreateKernel(program, "empty", nullptr);
}

static void launches() {
  weft_kernel *ours = kernel("empty");
  cl_kernel theirs = empty_kernel();
  const auto queue = static_cast<cl_command_queue>(weft_stream_native(stream));
  const size_t items = 256;
  const auto enqueue = [&] { clEnqueueNDRangeKernel(queue, theirs, 1, nullptr, &items, &items, 0, nullptr, nullptr); };
  const auto by_weft = queueing([&] { weft_launch(stream, ours, weft_range(1)); });
  print("queued launch; other: the driver's call", race(by_weft, queueing(enqueue), 50));
  print("the same; other: that call and clFlush", race(by_weft, queueing([&] { enqueue(), clFlush(queue); }), 50));
}

// Weft flushes no launch on NVIDIA's driver. This shows that the work is done all the same when the host comes back.
static void starts_unasked() {
  const array<unsigned> out(1);
  const auto wait_after = [&](int milliseconds) {
    weft_launch(stream, kernel("spin"), weft_range(1), 300000, out.buffer);
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    return seconds(finish);
  };
  print("a wait 5 ms after a launch; other: at once",
        race([&] { return wait_after(5); }, [&] { return wait_after(0); }));
}

int main(int argc, char **argv) {
  read_arguments(argc, argv);
  open_device("opencl");
  launches();
  starts_unasked();
}
