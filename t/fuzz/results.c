/* The reader of `weft bench`'s results, and all that shows them. */
#include <string.h>

#include "fuzz.h"
#include "weft/bench/sheet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sheet all = {0};
  if (sheet_read(&all, fuzz_file("input.json", data, size))) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    REQUIRE(stream);
    sheet_write_html(&all, stream);
    REQUIRE(fflush(stream) == 0 && !strstr(text, "<script"));
    json_t *changes = json_array();
    sheet_print(&all, stream);
    sheet_write_csv(&all, stream);
    sheet_compare(&all, &all, 0, stream, changes);
    REQUIRE(fclose(stream) == 0 && !strchr(text, '\x1b'));
    json_decref(changes);
    free(text);
  }
  sheet_free(&all);
  return 0;
}
