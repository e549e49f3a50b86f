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

/* Without a range, only the source is read. */
static bool parse_source_alone(job *work, command_spec command, int argc, char **argv) {
  source_options source;
  command.operands = "FILE [KERNEL --range X[xY[xZ]] NAME=VALUE...]";
  command.least = command.most = 1;
  command.options = source_table(&source);
  *work = (job){.line = parse_command(&command, argc, argv)};
  work->path = work->line.operands[0];
  return (work->options = source_finish(&source));
}

int check_command(int argc, char **argv) {
  const command_spec command = {
      .summary =
          "Looks for unportable code in a file and, given a kernel as for 'weft run', for bad indices and races.",
      .example = "weft check saxpy.weft saxpy --range 100 a=2 x=random:100 y=zeros:100",
      .options = (option_spec[]){{0}}};
  bool runs = false;
  for (int i = 1; i < argc; i++) runs |= strncmp(argv[i], "--range", strlen("--range")) == 0;
  job work;
  findings found = {0};
  bool done = runs ? job_parse(&work, command, 0, argc, argv) : parse_source_alone(&work, command, argc, argv);
  if (work.line.device) usage_error("check runs on no device of this machine");
  done =
      done && inspect_source(&found, work.path, work.options) && (!runs || found.may_hang || simulate(&found, &work));
  if (done && runs && found.groups_talk)
    notify("races between groups were not looked for, as the file uses load_acquire");
  if (done || found.count) done = print_findings(&found, work.line.json) && done && !found.count;
  for (size_t i = 0; i < found.count; i++) {
    free(found.items[i].place);
    free(found.items[i].text);
  }
  free(found.items);
  job_free(&work);
  return finish(done);
}
