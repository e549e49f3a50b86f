/* Command lines from a table. Every command also takes --device, --json, --help and --version.
 *
 *   int64_t samples = 1000;
 *   const command_line line = parse_command(
 *       &(command_spec){.operands = "MODEL", .least = 1, .most = 1, .has_precision = true,
 *                       .summary = "Integrates a model.", .example = "weft-ensemble pendulum --samples 1e6",
 *                       .options = (option_spec[]){
 *                           {"samples", "N", "how many trajectories", .integer = &samples, .positive = true},
 *                           {0}}},
 *       argc, argv);
 */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include <weft.h>

#include "program.h"

/* The values of an option that may be repeated. The caller frees `items`; the texts are argv's. */
typedef struct {
  const char **items;
  size_t count, capacity;
} text_list;

/* One option. Set one target; what it holds beforehand is the default, which --help shows unless it is NULL, NaN or not
 * a legal value. A table ends with {0}. */
typedef struct option_spec {
  const char *name;  /* without the dashes */
  const char *value; /* what --help calls the value: "N", "FILE"; NULL for a flag or a choice */
  const char *help;

  bool *flag;
  const char **text;
  text_list *texts;
  int64_t *integer;
  double *real;
  int *choice; /* an index into `choices`, which ends with NULL */
  const char *const *choices;
  bool (*parse)(const char *text, void *target); /* false means "that is no VALUE", which the parser reports */
  void *target;
  const struct option_spec *table; /* in place of all else: more options, which several commands share */

  double min, max; /* inclusive bounds of a number, unless both are 0; either may be infinite */
  bool positive;   /* a number must be above 0 */
  bool required;
  bool *given; /* set if the option was on the command line */
  char letter; /* a short form: 'D' for -D */
} option_spec;

typedef struct {
  const char *operands; /* for the usage line: "FILE [NAME=VALUE...]" */
  int least, most;      /* how many operands; most = -1 for any number */
  const char *summary;
  const char *details; /* optional paragraphs below the options */
  const char *example; /* one command to a line */
  const option_spec *options;
  bool has_precision; /* takes --precision f32|f64 */
} command_spec;

typedef struct {
  const char *device;  /* for weft_device_open; NULL if none was given */
  weft_type precision; /* WEFT_F64 or WEFT_F32 */
  bool json;
  char **operands;
  int operand_count;
} command_line;

/* Returns only if there is work to do: it exits with 0 after --help or --version, and with 2 after wrong usage. */
command_line parse_command(const command_spec *command, int argc, char **argv);

/* For wrong usage that the table cannot express. Says so, points to --help, and exits with 2. */
PRINTF_LIKE(1) _Noreturn void usage_error(const char *format, ...);

/* A usage error if an output would replace an input or another output, or if two would share standard output. NULL
 * stands for a file that was not asked for, and "-" among the outputs also for --json: check_files(PATHS(a, b), ...).
 */
typedef struct {
  const char *const *items;
  size_t count;
} path_list;
#define PATHS(...) ((path_list){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
void check_files(path_list outputs, path_list inputs);

/* The whole main() of a program with several commands. Each `run` calls parse_command. The table ends with {0}. */
typedef struct {
  const char *name, *summary;
  int (*run)(int argc, char **argv);
} subcommand;
int run_subcommand(const char *summary, const char *example, const subcommand *commands, int argc, char **argv);

#endif
