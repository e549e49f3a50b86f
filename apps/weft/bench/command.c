/* weft bench: measures this machine's devices or reads earlier results, and shows, saves or compares them. */
#include <stdlib.h>
#include <string.h>

#include "../commands.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/output.h"
#include "survey.h"

typedef struct {
  command_line line;
  survey_plan plan;
  bool is_planned; /* an option was given that only a run can use */
  const char *json, *html, *csv, *against;
  double percent;
} request;

static const char DETAILS[] =
    "With no FILE it measures every device, or those that --device lists with commas. That is the tool's own cases\n"
    "at both sizes, and the applications' small cases on the CPU and the GPUs. Given files of results, it merges\n"
    "them. The exit status is 1 if a case went wrong, or with --against, became slower.";

static void check_request(const request *asked) {
  const path_list outputs = PATHS(asked->line.json ? "-" : NULL, asked->json, asked->html, asked->csv);
  check_files(outputs, PATHS(asked->against));
  check_files(outputs, (path_list){(const char *const *)asked->line.operands, (size_t)asked->line.operand_count});
  if (asked->line.operand_count && (asked->is_planned || asked->line.device))
    usage_error("files of results are shown whole, so the options that choose what to measure do not apply");
  for (size_t i = 0; i < asked->plan.programs.count; i++) {
    const char *const *known = bench_programs;
    while (*known && strcmp(*known, asked->plan.programs.items[i]) != 0) known++;
    if (!*known)
      usage_error("--program must be weft or an application such as weft-spin, not '%s'",
                  asked->plan.programs.items[i]);
  }
}

static void parse(request *asked, int argc, char **argv) {
  *asked = (request){.plan = {.size = -1, .precision = -1, .scale = 1, .seconds = BENCHMARK_SECONDS, .timeout = 300},
                     .percent = 10};
  survey_plan *plan = &asked->plan;
  bool *given = &asked->is_planned;
  const option_spec options[] = {
      {"output", "FILE", "save the results as JSON", .text = &asked->json, .letter = 'o'},
      {"html", "FILE", "write a report with charts, which needs no other file", .text = &asked->html},
      {"csv", "FILE", "write a row for each result", .text = &asked->csv},
      {"against", "FILE", "compare with these earlier results", .text = &asked->against},
      {"threshold", "PERCENT", "how much slower a case may be, beyond its spread", .real = &asked->percent, .max = 1e6},
      {"full", NULL, "run the applications at both sizes and on every device", .flag = &plan->full, .given = given},
      {"program", "NAME", "only this one: weft, weft-spin and so on; may be repeated", .texts = &plan->programs,
       .given = given},
      {"size", NULL, "only this size; tiny cases are checked and not timed", .choice = &plan->size,
       .choices = benchmark_sizes, .given = given},
      {"precision", NULL, "only this one", .choice = &plan->precision, .choices = (const char *[]){"f32", "f64", NULL},
       .given = given},
      {"portable", NULL, "use no driver's graphs, and schedules that every backend can run", .flag = &plan->portable,
       .given = given},
      {"scale", "X", "multiply the number of items in each case", .real = &plan->scale, .min = BENCHMARK_LEAST_SCALE,
       .max = BENCHMARK_MOST_SCALE, .given = given},
      {"seconds", "S", "about how long to time each case", .real = &plan->seconds, .max = 3600, .given = given},
      {"timeout", "S", "after this long on one case a program counts as hung", .real = &plan->timeout, .positive = true,
       .given = given},
      {"jobs", "N", "how many programs set up at once (default one a core, if memory allows)", .integer = &plan->jobs,
       .positive = true, .given = given},
      {"machine", "NAME", "what the results call this machine (default its host name)", .text = &plan->machine,
       .given = given},
      {0}};
  asked->line = parse_command(
      &(command_spec){
          .operands = "[FILE...]",
          .most = -1,
          .summary = "Compares devices: bandwidth, arithmetic, launches, the algorithms and the applications.",
          .details = DETAILS,
          .example = "weft bench --output laptop.json --html report.html\n"
                     "weft bench laptop.json cluster.json --html both.html\nweft bench --against laptop.json",
          .options = options},
      argc, argv);
  plan->devices = asked->line.device;
  check_request(asked);
}

static bool save_json(const sheet *all, const char *path) {
  if (!path) return true;
  json_t *document = sheet_json(all);
  char *text = json_is_whole(document) ? json_dumps(document, JSON_INDENT(1)) : NULL;
  output *file = json_is_whole(text ? document : NULL) ? output_open(path) : NULL;
  if (file) fprintf(output_stream(file), "%s\n", text);
  free(text);
  json_decref(document);
  return output_commit(file);
}

static bool save(const sheet *all, const char *path, void (*write)(const sheet *, FILE *)) {
  output *file = path && !memory_ran_short() ? output_open(path) : NULL;
  if (file) write(all, output_stream(file));
  return !path || output_commit(file);
}

static bool show(const request *asked, const sheet *all, const sheet *earlier) {
  const bool is_piped = asked->line.json || output_is_stdout(asked->json) || output_is_stdout(asked->html) ||
                        output_is_stdout(asked->csv);
  FILE *screen = is_piped ? stderr : stdout;
  json_t *document = sheet_json(all), *changes = json_array();
  if (!asked->against && !is_piped) sheet_print(all, screen);
  bool good =
      asked->against ? sheet_compare(all, earlier, asked->percent / 100, screen, changes) : sheet_all_right(all);
  if (!good && !asked->against && is_piped) notify("some cases went wrong");
  if (asked->against) json_object_set(document, "changes", changes);
  if (asked->line.json) good = print_json(json_incref(document)) && good;
  json_decref(changes);
  json_decref(document);
  return good;
}

int bench_command(int argc, char **argv) {
  request asked;
  parse(&asked, argc, argv);
  sheet all = {0}, earlier = {0};
  bool done = output_possible(asked.json) && output_possible(asked.html) && output_possible(asked.csv) &&
              (!asked.against || sheet_read(&earlier, asked.against));
  for (int i = 0; done && i < asked.line.operand_count; i++) done = sheet_read(&all, asked.line.operands[i]);
  if (done && !asked.line.operand_count) done = survey_run(&all, &asked.plan);
  if (done && interrupted()) {
    /* A part of a run must not replace a whole one. */
    sheet_print(&all, stderr);
    done = complain("stopped, and no file was written");
  }
  if (done) {
    done = save_json(&all, asked.json);
    done &= save(&all, asked.html, sheet_write_html);
    done &= save(&all, asked.csv, sheet_write_csv);
    done &= show(&asked, &all, &earlier);
  }
  sheet_free(&all);
  sheet_free(&earlier);
  free(asked.plan.programs.items);
  return finish(done);
}
