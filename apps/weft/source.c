/* Turns -D, -I and --fast-math into the library's string of options. */
#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const option_spec *source_table(source_options *source) {
  *source = (source_options){
      .table = {{"define", "NAME[=VALUE]", "define a macro", .texts = &source->defines, .letter = 'D'},
                {"include", "FOLDER", "look there too for included files", .texts = &source->folders, .letter = 'I'},
                {"fast-math", NULL, "trade accuracy for speed", .flag = &source->fast_math}}};
  return source->table;
}

static const char QUOTE[] = "'\"'\"'", FAST_MATH[] = " --fast-math";

static size_t most_bytes(const text_list *list) {
  size_t bytes = 0;
  for (size_t i = 0; i < list->count; i++) bytes += strlen(" -D''") + strlen(QUOTE) * strlen(list->items[i]);
  return bytes;
}

/* Quotes each item, so that it stays one word whatever it holds. Gives the new end. */
static char *write_words(char *end, const char *prefix, const text_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    end += sprintf(end, " %s'", prefix);
    for (const char *c = list->items[i]; *c; c++) end = stpcpy(end, *c == '\'' ? QUOTE : (char[]){*c, 0});
    *end++ = '\'';
  }
  return end;
}

char *source_finish(source_options *source) {
  char *text = allocate(most_bytes(&source->defines) + most_bytes(&source->folders) + sizeof FAST_MATH, 1);
  if (text)
    stpcpy(write_words(write_words(text, "-D", &source->defines), "-I", &source->folders),
           source->fast_math ? FAST_MATH : "");
  free(source->defines.items);
  free(source->folders.items);
  return text;
}
