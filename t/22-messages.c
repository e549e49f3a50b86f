/* ASSERT and printf in kernels. */
#include <fcntl.h>
#include <unistd.h>

#include "harness.h"

static weft_buffer *one_large_cell(void) {
  weft_buffer *x = zeros(WEFT_I32, 100 * 30);
  OK(weft_fill(stream, weft_cast(weft_slice(x, 17 * 100 + 42, 1), WEFT_U8), 1));
  return x;
}

static void a_failed_assertion_fails_its_stream(void) {
  weft_kernel *checked = kernel("messages.weft", NULL, "checked");
  weft_stream *other = MADE(weft_stream_create(device));
  weft_buffer *x = one_large_cell();
  OK(weft_launch(stream, checked, weft_range(100, 30), 5, x));
  OK(weft_launch(other, checked, weft_range(100, 17), 5, x));
  OK(weft_stream_wait(other));
  REFUSED(weft_stream_wait(stream), WEFT_ASSERT_FAILED, "messages.weft:3:", "x[j * range(0) + i] < limit",
          "(42, 17, 0)");
  OK(weft_launch(stream, checked, weft_range(100, 30), INT32_MAX, x));
  OK(weft_stream_wait(stream));
  OK(weft_launch(stream, checked, weft_range(100, 30), 0, x));
  REFUSED(weft_stream_wait(stream), WEFT_ASSERT_FAILED, "messages.weft:3:");
  weft_stream_destroy(other);
}

static void an_assertion_in_a_graph_fails_the_stream_that_replays(void) {
  weft_stream *other = MADE(weft_stream_create(device));
  weft_buffer *x = one_large_cell();
  OK(weft_stream_wait(stream));
  weft_record_begin(stream);
  weft_launch(stream, kernel("messages.weft", NULL, "checked"), weft_range(100, 30), 5, x);
  weft_graph *graph = MADE(weft_record_end(stream));
  for (int turn = 0; turn < 3; turn++) {
    OK(weft_replay(turn % 2 ? stream : other, graph));
    OK(weft_stream_wait(turn % 2 ? other : stream));
    REFUSED(weft_stream_wait(turn % 2 ? stream : other), WEFT_ASSERT_FAILED, "(42, 17, 0)");
  }
  weft_graph_destroy(graph);
  weft_stream_destroy(other);
}

static void printf_reaches_standard_output(void) {
  weft_kernel *greet = kernel("messages.weft", NULL, "greet");
  const int saved = dup(STDOUT_FILENO), file = open(format("%s/out", temporary_folder()), O_RDWR | O_CREAT, 0600);
  CHECK(saved >= 0 && file >= 0);
  dup2(file, STDOUT_FILENO);
  weft_launch(stream, greet, weft_range(9), 2.5);
  const weft_status status = weft_stream_wait(stream);
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  char text[100] = "";
  CHECK(pread(file, text, sizeof text - 1, 0) >= 0 && close(file) == 0 && close(saved) == 0);
  OK(status);
  if (strcmp(text, "item 3 of 9 has 2.50, and a text\n") != 0) FAIL("it printed \"%s\"", text);
}

TEST_MAIN(TEST(a_failed_assertion_fails_its_stream), TEST(an_assertion_in_a_graph_fails_the_stream_that_replays),
          TEST(printf_reaches_standard_output))
