/* A module's options: words, with quotes, and no shell. */
#include <ctype.h>

#include "core.h"

/* Copies a word without its quotes, and returns what follows it; NULL if a quote is not closed. */
static const char *copy_word(const char *text, char *word) {
  char quote = 0;
  for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
    if (*text == quote)
      quote = 0;
    else if (!quote && (*text == '\'' || *text == '"'))
      quote = *text;
    else
      *word++ = *text;
  }
  *word = 0;
  return quote ? NULL : text;
}

static weft_status check_define(const char *define) {
  const char *end = define;
  while (isalnum((unsigned char)*end) || *end == '_') end++;
  if (end == define || isdigit((unsigned char)*define) || !strchr("=(", *end))
    return weft_fail(WEFT_INVALID, "the option -D%s does not start with a macro's name", define);
  if (strpbrk(define, "\r\n") || define[strlen(define) - 1] == '\\')
    return weft_fail(WEFT_INVALID, "the option -D%.*s goes on past the end of its line", (int)(end - define), define);
  return WEFT_OK;
}

weft_status weft_options_parse(const char *text, weft_options *options) {
  if (!text) text = "";
  const size_t length = strlen(text);
  *options = (weft_options){weft_allocate(length + 1, 1), weft_allocate(length / 2 + 1, sizeof(char *)),
                            weft_allocate(length / 2 + 1, sizeof(char *)), false};
  if (!options->words || !options->defines || !options->folders) return WEFT_NO_MEMORY;
  const char **define = options->defines, **folder = options->folders;
  char waiting = 0; /* the letter of a -D or -I that stood alone */
  for (char *word = options->words; *(text += strspn(text, " \t\n\r\f\v")); word += strlen(word) + 1) {
    if (!(text = copy_word(text, word))) return weft_fail(WEFT_INVALID, "a quote is not closed in the option %s", word);
    const char letter = waiting ? waiting : word[0] == '-' ? word[1] : 0;
    if (letter != 'D' && letter != 'I') {
      if (strcmp(word, "--fast-math") != 0)
        return weft_fail(WEFT_INVALID, "\"%s\" is no option: there are -DNAME=VALUE, -IFOLDER and --fast-math", word);
      options->fast_math = true;
      continue;
    }
    const char *value = waiting ? word : word + 2;
    waiting = *value ? 0 : letter;
    if (waiting) continue;
    if (letter == 'D') WEFT_TRY(check_define(value));
    *(letter == 'D' ? define++ : folder++) = value;
  }
  return waiting ? weft_fail(WEFT_INVALID, "nothing follows the option -%c", waiting) : WEFT_OK;
}

void weft_options_free(weft_options *options) {
  free(options->words);
  free(options->defines);
  free(options->folders);
}
