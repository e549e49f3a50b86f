/* The text that a compiler gets: the device's traits, the dialect, the user's defines and the user's files. */
#include "core.h"

static weft_status write_prelude(FILE *out, const weft_target *target) {
  const weft_traits *traits = &target->traits;
  fprintf(out, "#define WEFT_GPU %d\n#define WEFT_LANES %d\n", traits->info.is_gpu, traits->lanes);
  fprintf(out, "#define WEFT_HAS_F64 %d\n#define WEFT_HAS_ATOMICS64 %d\n", traits->has_f64, traits->has_atomics64);
  fprintf(out, "#define WEFT_MAX_GROUP_SIZE %d\n", traits->max_group_size);
  fprintf(out, "#define WEFT_MAX_SHARED_BYTES %zu\n", traits->shared_bytes);
  fprintf(out, "#define WEFT_MAX_ARGUMENT_BYTES %zu\n%s", target->argument_bytes, target->defines);
  WEFT_TRY(weft_expand(out, weft_find_file(weft_dialect_files, target->backend->dialect), weft_dialect_files, NULL));
  for (const char *word = target->backend->reserved; *word; word += strspn(word, " ")) {
    const int length = (int)strcspn(word, " ");
    fprintf(out, "#undef %.*s\n#define %.*s " WEFT_RENAMED "%.*s\n", length, word, length, word, length, word);
    word += length;
  }
  return WEFT_OK;
}

weft_prelude *weft_prelude_create(const weft_target *target) {
  weft_text text;
  if (weft_text_open(&text) != WEFT_OK) return NULL;
  fwrite(&(weft_hash){{0}}, sizeof(weft_hash), 1, text.out);
  weft_prelude *prelude = (weft_prelude *)weft_text_close(&text, write_prelude(text.out, target));
  if (!prelude) return NULL;
  const char *const parts[] = {PACKAGE_VERSION, target->architecture, target->machine, prelude->text};
  for (size_t i = 0; i < WEFT_LENGTH(parts); i++)
    prelude->hash = weft_hash_bytes(prelude->hash, parts[i], strlen(parts[i]));
  return prelude;
}

/* As options of the compiler, the defines would reach the vendor's own headers. */
static weft_status write_text(FILE *out, const weft_target *target, const weft_file *file, const weft_file *files,
                              const weft_options *options) {
  fputs("#line 1 \"<options>\"\n", out);
  for (const char **define = options->defines; *define; define++) {
    const char *text = *define;
    const int length = (int)strcspn(text, "=");
    fprintf(out, "#undef %.*s\n", (int)strcspn(text, "=("), text);
    fprintf(out, "#define %.*s %s\n", length, text, text[length] ? text + length + 1 : "1");
  }
  WEFT_TRY(weft_expand(out, file, files, options->folders));
  fputs(target->backend->epilogue, out);
  return WEFT_OK;
}

weft_status weft_source_create(const weft_target *target, const weft_prelude *prelude, const weft_file *file,
                               const weft_file *files, const char *option_text, weft_source *source) {
  weft_options options;
  weft_text text;
  *source = (weft_source){.name = file->name, .prelude = prelude->text};
  if (weft_options_parse(option_text, &options) == WEFT_OK && weft_text_open(&text) == WEFT_OK)
    source->text = weft_text_close(&text, write_text(text.out, target, file, files, &options));
  source->fast_math = options.fast_math;
  weft_options_free(&options);
  return source->text ? WEFT_OK : weft_error_status();
}

bool weft_next_line(weft_lines *at) {
  const char *end = strchr(at->next, '\n');
  if (!end) return false;
  at->text = at->next;
  at->length = (int)(end - at->text);
  at->next = end + 1;
  at->line++;
  const char *quote = strncmp(at->text, "#line ", 6) == 0 ? memchr(at->text, '"', (size_t)at->length) : NULL;
  if (quote) {
    at->line = (int)strtol(at->text + 6, NULL, 10) - 1;
    at->file = quote + 1;
    at->file_length = (int)(end - quote) - 2;
  }
  return true;
}
