/* Turns -D, -I and --fast-math into the library's string of options. */
#include "source.h"

#include <stdio.h>
#include <stdlib.h>

const option_spec *source_table(source_options *source) {
  *source = (source_options){
      .table = {{"define", "NAME[=VALUE]", "define a macro", .texts = &source->defines, .letter = 'D'},
                {"include", "FOLDER", "look there too for included files", .texts = &source->folders, .letter = 'I'},
                {"fast-math", NULL, "trade accuracy for speed", .flag = &source->fast_math}}};
  return source->table;
}

/* Quotes each item, so that it stays one word whatever it holds. */
static void write_words(FILE *stream, const char *prefix, const text_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    fprintf(stream, " %s'", prefix);
    for (const char *c = list->items[i]; *c; c++) {
      if (*c == '\'')
        fputs("'\"'\"'", stream);
      else
        fputc(*c, stream);
    }
    fputc('\'', stream);
  }
}

char *source_finish(source_options *source) {
  char *text = NULL;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (stream) {
    write_words(stream, "-D", &source->defines);
    write_words(stream, "-I", &source->folders);
    if (source->fast_math) fputs(" --fast-math", stream);
    fclose(stream);
  }
  free(source->defines.items);
  free(source->folders.items);
  if (!text) notify("there is no memory left");
  return text;
}
