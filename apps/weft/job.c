/* Parses a kernel's command line, and turns its NAME=VALUE words into arguments. */
#include "job.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/numbers.h"
#include "common/output.h"
#include "elements.h"

enum { FIRST_ARGUMENT = 2 }; /* among the operands: after FILE and KERNEL */

static const char DETAILS[] =
    "Arguments go by the names of the kernel's parameters:\n"
    "  a=2.5                      a number\n"
    "  x=input.npy                an array of the parameter's type\n"
    "  x=zeros:N  ones:N          N may be a shape such as 640x480\n"
    "  x=arange:N                 0, 1, 2 ...\n"
    "  x=random:N                 reals in [0, 1) or integers below N, the same on every device\n"
    "The arrays may take a third of the machine's memory.";

static int name_length(const char *word) { return (int)strcspn(word, "="); }

static const char *value_of(const char *word) { return word + name_length(word) + 1; }

static bool has_name(const char *word, const char *name) {
  return strlen(name) == (size_t)name_length(word) && strncmp(word, name, strlen(name)) == 0;
}

static void expect_pair(const char *word, const char *form) {
  if (!name_length(word) || !word[name_length(word)] || !*value_of(word))
    usage_error("expected %s, not '%s'", form, word);
}

/* "640x480": the first size runs fastest. Returns how many there are, or 0. */
static int parse_sizes(const char *text, int64_t *sizes, int capacity) {
  const int count = parse_integers(text, 'x', sizes, capacity);
  for (int i = 0; i < count; i++)
    if (sizes[i] < 0) return 0;
  return count;
}

static bool parse_range(const char *text, void *target) {
  weft_extent *range = target;
  *range = weft_range3(1, 1, 1);
  return parse_sizes(text, range->size, 3) > 0;
}

static void check_words(job *work) {
  char *const *words = work->line.operands;
  for (int i = FIRST_ARGUMENT; i < work->line.operand_count; i++) {
    expect_pair(words[i], "NAME=VALUE");
    for (int j = FIRST_ARGUMENT; j < i; j++)
      if (strncmp(words[i], words[j], (size_t)name_length(words[i]) + 1) == 0)
        usage_error("%.*s is given twice", name_length(words[i]), words[i]);
  }
  work->uses_stdout = work->line.json;
  for (size_t i = 0; i < work->saves.count; i++) {
    expect_pair(work->saves.items[i], "--save NAME=FILE");
    const char *path = value_of(work->saves.items[i]);
    /* An array may replace the file that it came from. */
    check_files(PATHS(path, work->line.json ? "-" : NULL), PATHS(work->path));
    for (size_t j = 0; j < i; j++) check_files(PATHS(path, value_of(work->saves.items[j])), PATHS(NULL));
    work->uses_stdout |= output_is_stdout(path);
  }
}

bool job_parse(job *work, command_spec command, int64_t repeat, int argc, char **argv) {
  *work = (job){.repeat = repeat};
  source_options source;
  const option_spec options[] = {{"range", "X[xY[xZ]]", "how many items to run on each axis", .parse = parse_range,
                                  .target = &work->range, .required = true},
                                 {"save", "NAME=FILE", "write a buffer as .npy afterwards", .texts = &work->saves},
                                 {"seed", "N", "for random:N", .integer = &work->seed},
                                 {"repeat", "N",
                                  "time N more launches, each from the first contents, and show the fastest",
                                  .integer = &work->repeat, .max = INFINITY},
                                 {.table = source_table(&source)},
                                 {.table = command.options},
                                 {0}};
  command.options = options;
  command.operands = "FILE KERNEL [NAME=VALUE...]";
  command.least = FIRST_ARGUMENT;
  command.most = -1;
  command.details = DETAILS;
  work->line = parse_command(&command, argc, argv);
  work->path = work->line.operands[0];
  work->kernel = work->line.operands[1];
  work->options = source_finish(&source);
  check_words(work);
  for (size_t i = 0; i < work->saves.count; i++)
    if (!output_possible(value_of(work->saves.items[i]))) return false;
  return work->options != NULL;
}

/* ---- Arguments ---- */

static void print_signature(const weft_signature *signature) {
  static const char *const words[] = {
      [WEFT_VALUE] = "VALUE", [WEFT_IN] = "IN", [WEFT_OUT] = "OUT", [WEFT_INOUT] = "INOUT"};
  fprintf(stderr, "  %s(", signature->name);
  for (size_t i = 0; i < signature->count; i++) {
    const weft_parameter *parameter = &signature->parameters[i];
    fprintf(stderr, "%s%s %s %s", i ? ", " : "", words[parameter->access], weft_type_name(parameter->type),
            parameter->name);
  }
  fputs(")\n", stderr);
}

/* The launch converts a number, and refuses one that does not fit. */
static bool bind_number(argument *given, weft_type type) {
  const char *text = value_of(given->text);
  int64_t integer;
  double real;
  errno = 0;
  if (!is_real(type) && !text[strspn(text, "0123456789")] && strtoull(text, NULL, 10) && !errno)
    given->value = weft_arg_uint(strtoull(text, NULL, 10));
  else if (!is_real(type) && parse_integer(text, &integer))
    given->value = weft_arg_int(integer);
  else if (parse_real(text, &real))
    given->value = weft_arg_real(real);
  else if (strcasecmp(text + (*text == '-'), "inf") == 0 || strcasecmp(text, "nan") == 0)
    given->value = weft_arg_real(strtod(text, NULL));
  else
    return complain("parameter %s takes a number (%s), not '%s'", given->name, weft_type_name(type), text);
  return true;
}

/* Each name gets numbers of its own, which stay when other parameters come and go. The hash is FNV-1a. */
static uint64_t seed_for(const char *name, int64_t seed) {
  uint64_t hash = 0xcbf29ce484222325 * (2 * (uint64_t)seed + 1);
  for (; *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
  return hash;
}

/* An array is held up to three times: as it starts, in a buffer, and as a result. */
static bool take_memory(job *work, const argument *given, size_t bytes) {
  const double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 3;
  return (work->array_bytes += (double)bytes) <= limit ||
         complain("%s: there is no memory for %.3g GB of arrays; they may take a third of this machine's, %.3g GB",
                  given->text, 1e-9 * work->array_bytes, 1e-9 * limit);
}

static bool make_array(job *work, argument *given, weft_type type, pattern kind) {
  int64_t sizes[NPY_MAX_RANK];
  npy_array *array = &given->array;
  *array = (npy_array){.type = type, .rank = parse_sizes(strchr(given->text, ':') + 1, sizes, NPY_MAX_RANK)};
  if (!array->rank)
    return complain("%s: the size must be a count such as 1000, or a shape such as 640x480", given->text);
  size_t bytes = weft_type_size(type);
  for (int axis = 0; axis < array->rank; axis++) {
    array->shape[array->rank - 1 - axis] = (size_t)sizes[axis];
    if (__builtin_mul_overflow(bytes, sizes[axis], &bytes)) return complain("%s: the size overflows", given->text);
  }
  if (!take_memory(work, given, bytes) || !(array->data = allocate(bytes, 1))) return false;
  return fill_pattern(array, kind, seed_for(given->name, work->seed)) ||
         complain("%s: elements of type %s cannot hold those values", given->text, weft_type_name(type));
}

static bool bind_array(job *work, argument *given, weft_type type) {
  static const char *const patterns[] = {
      [PATTERN_ZEROS] = "zeros:", [PATTERN_ONES] = "ones:", [PATTERN_ARANGE] = "arange:", [PATTERN_RANDOM] = "random:"};
  const char *text = value_of(given->text);
  for (pattern kind = 0; kind < COUNT_OF(patterns); kind++)
    if (strncmp(text, patterns[kind], strlen(patterns[kind])) == 0) return make_array(work, given, type, kind);
  if (parse_real(text, &(double){0}) || (strchr(text, ':') && !strpbrk(text, "./")))
    return complain("parameter %s takes a .npy file, zeros:N, ones:N, arange:N or random:N, not '%s'", given->name,
                    text);
  struct stat file = {0};
  if (stat(text, &file) == 0 && !take_memory(work, given, (size_t)file.st_size)) return false;
  char *what = format_text("parameter %s", given->name);
  const bool read = what && npy_read(text, type, what, &given->array);
  free(what);
  return read && (file.st_size || take_memory(work, given, bytes_of(&given->array)));
}

static bool bind_argument(job *work, argument *given, weft_type type) {
  if (given->access == WEFT_VALUE && !is_struct(type)) return bind_number(given, type);
  if (!bind_array(work, given, type)) return false;
  if (given->access != WEFT_VALUE) return true;
  given->value = weft_arg_struct(given->array.data, weft_type_size(type));
  return npy_count(&given->array) == 1 ||
         complain("parameter %s takes one struct, not %zu", given->name, npy_count(&given->array));
}

static argument *find_argument(const job *work, const char *word) {
  for (size_t i = 0; i < work->count; i++)
    if (has_name(word, work->arguments[i].name)) return &work->arguments[i];
  return NULL;
}

static bool match_names(job *work) {
  for (int i = FIRST_ARGUMENT; i < work->line.operand_count; i++) {
    const char *word = work->line.operands[i];
    argument *given = find_argument(work, word);
    if (!given) return complain("%s has no parameter %.*s", work->kernel, name_length(word), word);
    given->text = word;
  }
  for (size_t i = 0; i < work->count; i++)
    if (!work->arguments[i].text) return complain("%s needs an argument %s=...", work->kernel, work->arguments[i].name);
  for (size_t i = 0; i < work->saves.count; i++) {
    const char *word = work->saves.items[i];
    const argument *saved = find_argument(work, word);
    if (!saved || saved->access == WEFT_VALUE)
      return complain("--save: %s has no buffer %.*s", work->kernel, name_length(word), word);
  }
  return true;
}

bool job_bind(job *work, const weft_signature *signature) {
  work->arguments = allocate(signature->count, sizeof *work->arguments);
  if (!work->arguments) return false;
  for (; work->count < signature->count; work->count++) {
    const weft_parameter *parameter = &signature->parameters[work->count];
    work->arguments[work->count] = (argument){.name = format_text("%s", parameter->name), .access = parameter->access};
    if (!work->arguments[work->count].name) return false;
  }
  if (!match_names(work)) {
    print_signature(signature);
    return false;
  }
  for (size_t i = 0; i < work->count; i++)
    if (!bind_argument(work, &work->arguments[i], signature->parameters[i].type)) return false;
  return true;
}

bool job_save(const job *work, const npy_array *results) {
  for (size_t i = 0; i < work->saves.count; i++) {
    const argument *saved = find_argument(work, work->saves.items[i]);
    if (!npy_write(value_of(work->saves.items[i]),
                   is_written(saved) ? &results[saved - work->arguments] : &saved->array))
      return false;
  }
  return true;
}

double job_bytes(const job *work) {
  double bytes = 0;
  for (const argument *given = work->arguments; given < work->arguments + work->count; given++)
    if (given->access != WEFT_VALUE) bytes += (double)bytes_of(&given->array) * (given->access == WEFT_INOUT ? 2 : 1);
  return bytes;
}

void job_free(job *work) {
  for (size_t i = 0; i < work->count; i++) {
    free(work->arguments[i].name);
    free(work->arguments[i].array.data);
  }
  free(work->arguments);
  free(work->saves.items);
  free(work->options);
}
