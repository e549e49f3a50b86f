/* weft check: looks for bad indices, races and unportable code, with no GPU. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "findings.h"

bool findings_add(findings *found, char *place, char *text) {
  bool known = false;
  for (size_t i = 0; place && text && i < found->count; i++)
    known |= strcmp(found->items[i].place, place) == 0 && strcmp(found->items[i].text, text) == 0;
  if (place && text && !known && reserve(&found->items, &found->capacity, found->count + 1, sizeof *found->items)) {
    found->items[found->count++] = (finding){place, text};
    return true;
  }
  free(place);
  free(text);
  return known;
}

static bool print_findings(const findings *found, bool as_json) {
  json_t *list = as_json ? json_array() : NULL;
  for (const finding *it = found->items; it < found->items + found->count; it++) {
    if (as_json)
      json_array_append_new(
          list, json_pack("{s:o s:o}", "place", json_from_text(it->place), "finding", json_from_text(it->text)));
    else
      printf("%s: %s\n", it->place, it->text);
  }
  if (!as_json && !found->count) puts("nothing found");
  return !as_json || print_json(list);
}

static const command_spec COMMAND = {
    .operands = "FILE [KERNEL --range X[xY[xZ]] NAME=VALUE...]",
    .least = 1,
    .most = -1,
    .summary = "Looks for unportable code in a file and, given a kernel as for 'weft run', for bad indices and races.",
    .details =
        "With a KERNEL it takes the options of 'weft run'. With --program the operands, after --, are a command, and\n"
        "all the kernels that it launches are watched; --optimise makes either faster, but can hide a fault.",
    .example = "weft check saxpy.weft saxpy --range 100 a=2 x=random:100 y=zeros:100\n"
               "weft check --program -- weft-spin --bench tiny"};

static bool has_option(const char *name, int argc, char **argv) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
    if (strncmp(argv[i], name, strlen(name)) == 0) return true;
  return false;
}

static void refuse_device(const command_line *line) {
  if (line->device) usage_error("check runs on no device of this machine");
}

static option_spec optimise_option(bool *optimises) {
  return (option_spec){"optimise", NULL, "simulate optimised code: several times as fast, but it can hide a fault",
                       .flag = optimises};
}

static bool check_program(findings *found, command_line *line, int argc, char **argv) {
  command_spec command = COMMAND;
  command.operands = "--program -- COMMAND [ARGUMENT...]";
  bool optimises = false;
  command.options = (option_spec[]){
      {"program", NULL, "watch a command's kernels", .flag = &(bool){false}}, optimise_option(&optimises), {0}};
  *line = parse_command(&command, argc, argv);
  refuse_device(line);
  return simulate_program(found, (const char *const *)line->operands, optimises);
}

static bool check_source(findings *found, command_line *line, int argc, char **argv) {
  source_options source;
  command_spec command = COMMAND;
  command.options = source_table(&source);
  *line = parse_command(&command, argc, argv);
  refuse_device(line);
  if (line->operand_count > 1) usage_error("a kernel needs its --range, and files are checked one at a time");
  char *options = source_finish(&source);
  const bool done = options && inspect_source(found, line->operands[0], options);
  free(options);
  return done;
}

static bool check_kernel(findings *found, command_line *line, int argc, char **argv) {
  job work;
  bool optimises = false;
  command_spec command = COMMAND;
  command.options = (option_spec[]){optimise_option(&optimises), {0}};
  bool done = job_parse(&work, command, 0, argc, argv);
  *line = work.line;
  refuse_device(line);
  done =
      done && inspect_source(found, work.path, work.options) && (found->may_hang || simulate(found, &work, optimises));
  if (done && found->groups_talk) notify("races between groups were not looked for, as the file uses load_acquire");
  job_free(&work);
  return done;
}

int check_command(int argc, char **argv) {
  findings found = {0};
  command_line line;
  bool done = has_option("--program", argc, argv) ? check_program(&found, &line, argc, argv)
              : has_option("--range", argc, argv) ? check_kernel(&found, &line, argc, argv)
                                                  : check_source(&found, &line, argc, argv);
  if (done || found.count) done = print_findings(&found, line.json) && done && !found.count;
  for (size_t i = 0; i < found.count; i++) {
    free(found.items[i].place);
    free(found.items[i].text);
  }
  free(found.items);
  return finish(done);
}
