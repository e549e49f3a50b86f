/* Opening devices, their traits, and how errors reach the caller. */
#include <pthread.h>

#include "harness.h"

static void the_list_has_each_backend_and_the_cpu_first(void) {
  weft_device_info list[64];
  const size_t count = weft_devices(list, LENGTH(list));
  EQUAL(weft_devices(NULL, 0), count);
  CHECK(count >= 4 && strcmp(list[0].spec, "cpu") == 0 && list[0].available);
  for (size_t i = 0; i < count; i++) CHECK(list[i].available ? *list[i].name : *list[i].problem);
}

static void traits_are_plausible(void) {
  CHECK(traits->units >= 1 && traits->lanes >= 1 && traits->max_group_size >= 64 && traits->shared_bytes >= 16384);
  size_t left, total;
  OK(weft_device_memory(device, &left, &total));
  CHECK(total == traits->memory_bytes && left > 0 && left <= total);
}

static void a_device_that_is_not_there_is_an_error(void) {
  NOT_MADE(weft_device_open("metal"), WEFT_UNAVAILABLE, "\"metal\"", "opencl");
  for (const char *const *index = (const char *[]){"99", "-1", "", "0x", "99999999999999999999", NULL}; *index; index++)
    NOT_MADE(weft_device_open(format("%s:%s", traits->info.backend, *index)), WEFT_UNAVAILABLE, "no device",
             "numbered from 0");
}

static void the_environment_chooses_the_default(void) {
  const char *before = format("%s", getenv("WEFT_DEVICE") ? getenv("WEFT_DEVICE") : "");
  setenv("WEFT_DEVICE", "abacus", 1);
  NOT_MADE(weft_device_open(NULL), WEFT_UNAVAILABLE, "abacus");
  setenv("WEFT_DEVICE", "cpu", 1);
  weft_device *chosen = MADE(weft_device_open(""));
  setenv("WEFT_DEVICE", before, 1);
  CHECK(strcmp(weft_device_traits(chosen)->info.spec, "cpu") == 0);
  weft_device_close(chosen);
}

static void one_check_at_the_end_gives_the_first_cause(void) {
  int x[4] = {0};
  weft_module *module = weft_module_load(device, "/no/such/file.weft", NULL);
  weft_buffer *buffer = zeros(WEFT_I32, 4);
  weft_launch(stream, weft_module_kernel(module, "add"), weft_range(4), 1, buffer);
  weft_write(stream, buffer, x, 1000);
  weft_fill(stream, buffer, 7);
  REFUSED(weft_read(stream, buffer, x, sizeof x), WEFT_UNAVAILABLE, "/no/such/file.weft", "No such file");
  EQUAL(*(int *)download(buffer), 0);

  weft_device *missing = weft_device_open("abacus");
  weft_stream *none = weft_stream_create(missing);
  REFUSED(weft_read(none, weft_buffer_create(missing, WEFT_I32, 4), x, sizeof x), WEFT_UNAVAILABLE, "abacus");
  weft_stream_destroy(none);
  weft_device_close(missing);
}

static void *fail_elsewhere(void *was_clean) {
  *(bool *)was_clean = weft_error_status() == WEFT_OK && !*weft_error() && weft_devices(NULL, 0) && !*weft_error();
  return weft_device_open("elsewhere");
}

static void each_thread_has_its_own_error(void) {
  pthread_t thread;
  bool was_clean = false;
  weft_device_open("here");
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, &was_clean) == 0 && pthread_join(thread, NULL) == 0);
  weft_buffer_destroy(weft_buffer_create(device, WEFT_U8, 1));
  CHECK(was_clean && strstr(weft_error(), "\"here\""));
}

/* The leak checker sees whatever this leaves. */
static void closing_frees_all_that_was_made(void) {
  weft_device *own = MADE(weft_device_open(traits->info.spec));
  weft_stream *busy = weft_stream_create(own), *recording = weft_stream_create(own);
  weft_buffer *x = weft_buffer_create(own, WEFT_I32, 100000);
  int *host = MADE(weft_host_alloc(own, 400000));
  weft_record_begin(recording);
  weft_fill(recording, x, 258);
  weft_read_async(recording, x, host, 400000);
  OK(weft_replay(busy, weft_record_end(recording)));
  OK(weft_event_record(weft_event_create(own), busy));
  OK(weft_record_begin(recording));
  OK(weft_fill(recording, x, 0));
  weft_device_close(own);
}

TEST_MAIN(TEST_ON("cpu", the_list_has_each_backend_and_the_cpu_first), TEST(traits_are_plausible),
          TEST(a_device_that_is_not_there_is_an_error), TEST_ON("cpu", the_environment_chooses_the_default),
          TEST(one_check_at_the_end_gives_the_first_cause), TEST(each_thread_has_its_own_error),
          TEST(closing_frees_all_that_was_made))
