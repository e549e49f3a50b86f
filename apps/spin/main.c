/* weft-spin: atomistic spin dynamics and Monte Carlo from VAMPIRE's input files. */
#include <math.h>
#include <string.h>

#include "bench.h"
#include "common/json.h"
#include "common/options.h"
#include "common/plot.h"
#include "common/ranks.h"
#include "run.h"

static command_line parse(run_options *to, int argc, char **argv) {
  *to = (run_options){.input = "input", .output = "output", .checkpoint_seconds = 600};
  const option_spec options[] = {
      {"input-file", "FILE", "the input file; the files that it names are relative to the current folder",
       .text = &to->input},
      {"output-file", "FILE", "the table of results", .text = &to->output},
      {"plot", "FILE", "draw the curve, as .png, .svg or .pdf", .text = &to->plot},
      {"snapshots", "FILE", "write the spins for ParaView, as .vtkhdf", .text = &to->snapshots},
      {"snapshot-every", "N", "rows from one snapshot to the next; without it, every row",
       .integer = &to->snapshot_rate, .positive = true},
      {"side-by-side", NULL, "run a Curie curve's temperatures at once, each from the initial spins",
       .flag = &to->side_by_side},
      {"checkpoint", "FILE", "save the state now and then, on Ctrl-C or SIGTERM, and at the end",
       .text = &to->checkpoint},
      {"checkpoint-every", "SECONDS", "the time between checkpoints", .real = &to->checkpoint_seconds, .max = INFINITY},
      {"resume", "FILE", "continue from a checkpoint, and keep it up to date", .text = &to->resume},
      {"stop-after", "STEPS", "stop after so many more steps", .integer = &to->stop_after, .positive = true},
      {"exchange", NULL, "how the bonds are stored", .choice = &to->engine.format, .choices = format_names},
      {"tune", "NAME=N,...", "change the shape of the kernels; see the manual", .text = &to->engine.tuning},
      {"keep-header", "FILE", "save the kernels' model.h, with which 'weft compile' can inspect them",
       .text = &to->engine.header},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.summary = "Runs the VAMPIRE input file of this folder: atomistic spin dynamics or Monte Carlo.",
                      .example = "weft-spin\nweft-spin --side-by-side --plot curie.png\n"
                                 "weft-spin --checkpoint state.h5 --snapshots spins.vtkhdf\n"
                                 "mpirun -n 4 weft-spin --resume state.h5\nweft-spin --bench small",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  check_files(PATHS(line.json ? "-" : NULL, to->output, to->plot, to->engine.header), PATHS(NULL));
  if (to->snapshots && !has_extension(to->snapshots, ".vtkhdf") && !has_extension(to->snapshots, ".hdf"))
    usage_error("ParaView needs the name of --snapshots to end in .vtkhdf or .hdf");
  if (rank_count() > 1 && strcmp(to->input, "-") == 0)
    usage_error("every rank reads --input-file, so it cannot be standard input");
  if (!to->checkpoint) to->checkpoint = to->resume;
  if (!to->stop_after) to->stop_after = INT64_MAX;
  to->engine.precision = line.precision;
  to->screen = line.json || output_is_stdout(to->output) ? stderr : stdout;
  return line;
}

/* Adds what the input file asks for, and checks that every file can be written. */
static bool settle_options(run_options *options, const settings *all) {
  if (options->side_by_side && all->run.program != PROGRAM_CURIE)
    return complain("--side-by-side needs sim:program = curie-temperature");
  if (!options->snapshot_rate) options->snapshot_rate = all->snapshots ? all->snapshot_rate : 1;
  if (!options->snapshots && all->snapshots) options->snapshots = "spins.vtkhdf";
  const path_list written =
      PATHS(options->output, options->plot, options->snapshots, options->checkpoint, options->engine.header);
  check_files(written, PATHS(options->input, all->material_path, all->cell_path));
  if (!rank_is_first()) return true;
  for (size_t i = 0; i < written.count; i++)
    if (!output_possible(written.items[i])) return false;
  return plot_possible(options->plot);
}

/* ---- The summary ---- */

static json_t *fit_json(const curie_fit *fit) {
  if (!fit) return json_null();
  return json_pack("{s:o s:o s:o s:o}", "kelvin", json_from_real(fit->temperature), "error",
                   json_from_real(fit->temperature_error), "exponent", json_from_real(fit->exponent), "exponent_error",
                   json_from_real(fit->exponent_error));
}

/* What each rank adds to the summary. */
typedef struct {
  json_t *ranks, *atoms;
  int64_t bonds;
  uint64_t most[2]; /* bytes on a device, and in a halo */
} split_summary;

static split_summary gather_split(const run *it, const weft_device *device) {
  const engine_facts *facts = engine_describe(it->engine);
  split_summary split = {ranks_json(device, "atoms", it->system->own.atoms),
                         json_array(),
                         count_bonds(it->system),
                         {facts->device_bytes, facts->halo_bytes}};
  ranks_reduce(RANKS_SUM, WEFT_I64, &split.bonds, 1);
  ranks_reduce(RANKS_MAX, WEFT_U64, split.most, COUNT_OF(split.most));
  for (size_t rank = 0; rank < json_array_size(split.ranks); rank++)
    json_array_append(split.atoms, json_object_get(json_array_get(split.ranks, rank), "atoms"));
  return split;
}

static json_t *summary_json(const run *it, const weft_device *device, const curie_fit *fit, double setup_seconds) {
  const split_summary split = gather_split(it, device);
  const int *cuts = it->system->own.cuts;
  const structure *atoms = &it->system->atoms;
  const settings *all = it->system->all;
  const engine_facts *facts = engine_describe(it->engine);
  json_t *by_material = json_array();
  for (int index = 0, species = 0; index < all->material_count; index++) {
    const bool has_atoms = species < atoms->species_count && atoms->material_of[species] == index;
    json_array_append_new(by_material, json_integer(has_atoms ? atoms->atoms_of[species++] : 0));
  }
  return json_pack(
      "{s:s s:s s:s s:s s:s s:I s:o s:o s:[iii] s:I s:o s:I s:i s:i s:I s:I s:b s:f s:f s:o}",
      /* clang-format off */
                   "device", weft_device_traits(device)->info.spec,
                   "precision", weft_type_name(it->options->engine.precision),
                   "program", program_names[all->run.program],
                   "integrator", method_names[all->run.method],
                   "exchange", format_names[facts->format],
                   "atoms", (json_int_t)atoms->atoms,
                   "atoms_per_rank", split.atoms,
                   "ranks", split.ranks,
                   "split", cuts[0], cuts[1], cuts[2],
                   "halo_bytes", (json_int_t)split.most[1],
                   "atoms_per_material", by_material,
                   "bonds", (json_int_t)split.bonds / 2,
                   "colours", facts->colours,
                   "replicas", facts->replicas,
                   "device_bytes", (json_int_t)split.most[0],
                   "steps", (json_int_t)it->steps_taken,
                   "finished", it->finished,
                   "setup_seconds", setup_seconds,
                   "run_seconds", it->seconds,
                   "curie_temperature", fit_json(fit));
  /* clang-format on */
}

static bool summarise(const run *it, const weft_device *device, bool json, double setup_seconds) {
  const bool is_curie = it->system->all->run.program == PROGRAM_CURIE;
  curie_fit fit;
  const bool fits = is_curie && curie_fit_find(it->curve, it->curve_count, &fit);
  FILE *out = it->options->screen;
  if (is_curie && it->finished && !fits)
    notify(
        "no Curie temperature is fitted: that needs three temperatures above 0 K with order, and a last one without");
  if (!it->finished && it->options->checkpoint) notify("stopped; --resume %s continues", it->options->checkpoint);
  if (json) return print_json(summary_json(it, device, fits ? &fit : NULL, setup_seconds));
  if (!rank_is_first()) return true;
  fprintf(out, "%lld atoms on ", (long long)it->system->atoms.atoms);
  if (rank_count() > 1) fprintf(out, "%d ranks, the first on ", rank_count());
  fprintf(out, "%s (%s): %lld steps in %.3g s\n", weft_device_traits(device)->info.spec,
          format_names[engine_describe(it->engine)->format], (long long)it->steps_taken, it->seconds);
  if (fits)
    fprintf(out, "Curie temperature: %.1f +- %.1f K, with exponent %.3f +- %.3f\n", fit.temperature,
            fit.temperature_error, fit.exponent, fit.exponent_error);
  return true;
}

int main(int argc, char **argv) {
  if (benchmark_wanted(argc, argv)) return benchmark_main(bench_cases, NULL, NULL, argc, argv);
  const double start = seconds_now();
  ranks_start(argc, argv);
  run_options options;
  const command_line line = parse(&options, argc, argv);
  weft_device *device = NULL;
  model system;
  run it = {0};
  bool good = model_build(&system, settings_read(options.input)) && settle_options(&options, system.all) &&
              (device = ranks_open_device(line.device)) && run_open(&it, device, &system, &options);
  const double setup_seconds = seconds_now() - start;
  good = good && run_program(&it) && summarise(&it, device, line.json, setup_seconds) &&
         (!options.plot || !it.finished || !rank_is_first() ||
          curve_plot(options.plot, &system.all->run, it.curve, it.curve_count));
  good = run_close(&it) && good;
  weft_device_close(device);
  model_free(&system);
  return finish(good);
}
