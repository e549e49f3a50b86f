/* Parses command lines with getopt_long, and writes --help from the same table. */
#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"
#include "output.h"

enum { MAX_OPTIONS = 128, FIRST_LONG_CODE = 256, HELP_COLUMN = 28, HELP_WIDTH = 100 };

typedef struct {
  const option_spec *specs[MAX_OPTIONS];
  int count;
} option_list;

static const char *subcommand_name; /* NULL until one is chosen */

typedef struct {
  char text[256];
} phrase;

static phrase command_name(void) {
  phrase name;
  snprintf(name.text, sizeof name.text, "%s%s%s", program_invocation_short_name, subcommand_name ? " " : "",
           subcommand_name ? subcommand_name : "");
  return name;
}

void usage_error(const char *format, ...) {
  char text[COMPLAINT_BYTES];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  report_failure("%s\nTry '%s --help'.", text, command_name().text);
  exit(finish_with(EXIT_USAGE));
}

static void exit_if_silent(void) {
  if (is_silent()) exit(finish(true));
}

static _Noreturn void exit_with_version(void) {
  exit_if_silent();
  printf("%s %s\n", program_invocation_short_name, PACKAGE_VERSION);
  exit(finish(true));
}

static void gather(option_list *list, const option_spec *table) {
  for (const option_spec *spec = table; spec && (spec->name || spec->table); spec++) {
    if (spec->table)
      gather(list, spec->table);
    else if (list->count < MAX_OPTIONS)
      list->specs[list->count++] = spec;
    else
      usage_error("the program declares more than %d options", MAX_OPTIONS);
  }
}

/* ---- Values ---- */

/* "FILE", or the choices as "f32|f64". */
static phrase value_name(const option_spec *spec) {
  phrase name = {""};
  if (!spec->choices) snprintf(name.text, sizeof name.text, "%s", spec->value ? spec->value : "VALUE");
  for (int i = 0; spec->choices && spec->choices[i]; i++) {
    const size_t used = strlen(name.text);
    snprintf(name.text + used, sizeof name.text - used, "%s%s", i ? "|" : "", spec->choices[i]);
  }
  return name;
}

static bool has_bounds(const option_spec *spec) { return spec->min != 0 || spec->max != 0; }

static bool is_legal(const option_spec *spec, double number) {
  if (isnan(number) || (spec->positive && number <= 0)) return false;
  return !has_bounds(spec) || (number >= spec->min && number <= spec->max);
}

/* What the option takes, to follow "must be". */
static phrase expectation(const option_spec *spec) {
  if (!spec->integer && !spec->real) return value_name(spec);
  phrase wanted;
  const char *kind = spec->integer ? "a whole number" : "a number";
  const bool has_max = has_bounds(spec) && isfinite(spec->max);
  char lower[64] = "", upper[64] = "";
  if (spec->positive && spec->min <= 0)
    snprintf(lower, sizeof lower, " above 0");
  else if (has_bounds(spec) && isfinite(spec->min))
    snprintf(lower, sizeof lower, " from %s", show_real(spec->min).text);
  if (has_max) snprintf(upper, sizeof upper, " up to %s", show_real(spec->max).text);
  snprintf(wanted.text, sizeof wanted.text, "%s%s%s", kind, lower, upper);
  return wanted;
}

static bool store(const option_spec *spec, const char *text) {
  if (spec->given) *spec->given = true;
  if (spec->integer) return parse_integer(text, spec->integer) && is_legal(spec, (double)*spec->integer);
  if (spec->real) return parse_real(text, spec->real) && is_legal(spec, *spec->real);
  if (spec->parse) return spec->parse(text, spec->target);
  if (spec->choice) {
    for (*spec->choice = 0; spec->choices[*spec->choice]; ++*spec->choice)
      if (strcasecmp(text, spec->choices[*spec->choice]) == 0) return true;
    return false;
  }
  if (spec->flag) *spec->flag = true;
  if (spec->text) *spec->text = text;
  if (spec->texts) {
    text_list *list = spec->texts;
    if (!reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items)) exit(finish(false));
    list->items[list->count++] = text;
  }
  return true;
}

/* ---- Help ---- */

static phrase default_note(const option_spec *spec) {
  phrase note = {""};
  if (spec->required)
    snprintf(note.text, sizeof note.text, "(required)");
  else if (spec->integer && is_legal(spec, (double)*spec->integer))
    snprintf(note.text, sizeof note.text, "(default %" PRId64 ")", *spec->integer);
  else if (spec->real && is_legal(spec, *spec->real))
    snprintf(note.text, sizeof note.text, "(default %s)", show_real(*spec->real).text);
  else if (spec->choice && *spec->choice >= 0)
    snprintf(note.text, sizeof note.text, "(default %s)", spec->choices[*spec->choice]);
  else if (spec->text && *spec->text)
    snprintf(note.text, sizeof note.text, "(default %s)", *spec->text);
  return note;
}

/* Adds a word to the column of descriptions. Returns the cursor's new column. */
static int print_word(int column, const char *word, int length) {
  if (column + 1 + length > HELP_WIDTH) column = printf("\n%*s", HELP_COLUMN, "") - 1;
  return column + printf(" %.*s", length, word);
}

static void print_option(const option_spec *spec) {
  int column = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name) : printf("      --%s", spec->name);
  if (!spec->flag) column += printf(" %s", value_name(spec).text);
  column = column < HELP_COLUMN ? column + printf("%*s", HELP_COLUMN - column, "") : HELP_WIDTH;
  for (const char *word = spec->help; word && *word; word += strspn(word, " ")) {
    const int length = (int)strcspn(word, " ");
    column = print_word(column, word, length);
    word += length;
  }
  const phrase note = default_note(spec);
  if (*note.text) print_word(column, note.text, (int)strlen(note.text));
  putchar('\n');
}

static _Noreturn void exit_with_example(const char *example) {
  if (example) puts("\nExample:");
  for (const char *line = example; line && *line; line += strspn(line, "\n")) {
    const int length = (int)strcspn(line, "\n");
    printf("  %.*s\n", length, line);
    line += length;
  }
  exit(finish(true));
}

static _Noreturn void exit_with_help(const command_spec *command, const option_list *list) {
  exit_if_silent();
  printf("Usage: %s", command_name().text);
  if (command->operands) printf(" %s", command->operands);
  printf(" [OPTION...]\n%s\n\nOptions:\n", command->summary);
  for (int i = 0; i < list->count; i++) print_option(list->specs[i]);
  if (command->details) printf("\n%s\n", command->details);
  exit_with_example(command->example);
}

/* ---- Parsing ---- */

/* getopt_long's view of a list. */
typedef struct {
  struct option longs[MAX_OPTIONS + 1];
  char letters[2 * MAX_OPTIONS + 2];
} getopt_table;

static void fill_getopt_table(getopt_table *table, const option_list *list) {
  char *letter = table->letters;
  *letter++ = ':';
  for (int i = 0; i < list->count; i++) {
    const option_spec *spec = list->specs[i];
    table->longs[i] = (struct option){spec->name, spec->flag ? no_argument : required_argument, NULL,
                                      spec->letter ? spec->letter : FIRST_LONG_CODE + i};
    if (spec->letter) *letter++ = spec->letter;
    if (spec->letter && !spec->flag) *letter++ = ':';
  }
}

static int index_of_code(const getopt_table *table, int code) {
  for (int i = 0; table->longs[i].name; i++)
    if (table->longs[i].val == code) return i;
  return -1;
}

/* The index of the next option, or -1 after the last. */
static int next_option(const getopt_table *table, int argc, char **argv) {
  const int code = getopt_long(argc, argv, table->letters, table->longs, NULL);
  if (code != ':' && code != '?') return index_of_code(table, code);
  const int known = index_of_code(table, optopt);
  if (known >= 0) usage_error("--%s %s value", table->longs[known].name, code == ':' ? "needs a" : "takes no");
  if (optopt) usage_error("there is no option -%c", optopt);
  usage_error("the option %s is unknown or ambiguous", argv[optind - 1]);
}

command_line parse_command(const command_spec *command, int argc, char **argv) {
  command_line line = {0};
  bool help = false, version = false;
  int precision = 1;
  const option_spec precision_table[] = {
      {"precision", NULL, "the type of reals", .choice = &precision, .choices = (const char *[]){"f32", "f64", NULL}},
      {0}};
  const option_spec standard_table[] = {
      {"device", "SPEC", "cpu, or another that 'weft devices' lists (default $WEFT_DEVICE, else the best)",
       .text = &line.device},
      {"json", NULL, "print one JSON document on standard output", .flag = &line.json},
      {"help", NULL, "show this help", .flag = &help, .letter = 'h'},
      {"version", NULL, "show the version", .flag = &version},
      {0}};
  option_list list = {0};
  gather(&list, command->options);
  if (command->has_precision) gather(&list, precision_table);
  gather(&list, standard_table);
  getopt_table table = {0};
  fill_getopt_table(&table, &list);

  /* The first pass looks only for these two, so that the help shows the defaults and not the values given. */
  optind = 0;
  for (int i; (i = next_option(&table, argc, argv)) >= 0;) {
    if (list.specs[i]->flag == &help) exit_with_help(command, &list);
    if (list.specs[i]->flag == &version) exit_with_version();
  }
  bool given[MAX_OPTIONS] = {0};
  optind = 0;
  for (int i; (i = next_option(&table, argc, argv)) >= 0;) {
    const option_spec *spec = list.specs[i];
    given[i] = true;
    if (!store(spec, optarg)) usage_error("--%s must be %s, not '%s'", spec->name, expectation(spec).text, optarg);
  }

  line.precision = precision ? WEFT_F64 : WEFT_F32;
  line.operands = argv + optind;
  line.operand_count = argc - optind;
  if (line.operand_count < command->least) usage_error("expected %s", command->operands);
  if (command->most >= 0 && line.operand_count > command->most)
    usage_error("unexpected argument '%s'", line.operands[command->most]);
  for (int i = 0; i < list.count; i++)
    if (list.specs[i]->required && !given[i])
      usage_error("--%s %s is required", list.specs[i]->name, value_name(list.specs[i]).text);
  return line;
}

/* The standard options may stand before the command's name. Returns where that is, or argc. */
static int find_command_word(int argc, char **argv) {
  int i = 1;
  while (i < argc && argv[i][0] == '-')
    i += strcmp(argv[i], "--device") == 0 || strcmp(argv[i], "--precision") == 0 ? 2 : 1;
  return i < argc ? i : argc;
}

int run_subcommand(const char *summary, const char *example, const subcommand *commands, int argc, char **argv) {
  const int position = find_command_word(argc, argv);
  for (const subcommand *command = commands; position < argc && command->name; command++) {
    if (strcmp(argv[position], command->name) != 0) continue;
    subcommand_name = command->name;
    char *word = argv[position];
    memmove(argv + 2, argv + 1, (size_t)(position - 1) * sizeof *argv);
    argv[1] = word;
    return command->run(argc - 1, argv + 1);
  }
  const char *first = argc > 1 ? argv[1] : "";
  if (strcmp(first, "--version") == 0) exit_with_version();
  if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
    exit_if_silent();
    printf("Usage: %s COMMAND [ARGUMENT...]\n%s\n\nCommands:\n", program_invocation_short_name, summary);
    for (const subcommand *command = commands; command->name; command++)
      printf("  %-10s %s\n", command->name, command->summary);
    puts("\nEach command has its own --help, and takes --device SPEC, --json and --version.");
    exit_with_example(example);
  }
  const char *names[MAX_OPTIONS] = {0};
  for (int i = 0; i + 1 < MAX_OPTIONS && commands[i].name; i++) names[i] = commands[i].name;
  const phrase known = value_name(&(option_spec){.choices = names});
  if (position < argc) usage_error("the command must be %s, not '%s'", known.text, argv[position]);
  usage_error("expected a command: %s", known.text);
}

void check_files(path_list outputs, path_list inputs) {
  for (size_t i = 0; i < outputs.count; i++) {
    const char *path = outputs.items[i];
    for (size_t k = 0; k < i; k++) {
      if (output_is_stdout(path) && output_is_stdout(outputs.items[k]))
        usage_error("only one result can go to standard output");
      if (output_is_file(path, outputs.items[k])) usage_error("%s is named for two outputs", path);
    }
    for (size_t k = 0; k < inputs.count; k++)
      if (output_is_file(path, inputs.items[k])) usage_error("%s is an input, and would be overwritten", path);
  }
}
