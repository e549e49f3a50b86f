/* Times the tracing of one image, as bench/geodesic/plain.c does for the baseline, and with the same output. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/numbers.h"
#include "common/output.h"
#include "geodesic/picture.h"

static bool measure(tracer *rays, const picture *image, int repeats, double *row, FILE *results) {
  const size_t count = picture_pixels(image);
  const screen view = picture_screen(image, 0);
  double best = INFINITY;
  for (int repeat = 0; repeat < repeats; repeat++) {
    rays->seconds = 0;
    if (!tracer_launch(rays, view, count, false)) return false;
    best = fmin(best, rays->seconds);
  }
  rays->steps = 0;
  if (!tracer_fates(rays, count, (int *)row) || !tracer_hits(rays, HIT_RADIUS, count, row) ||
      !tracer_hits(rays, HIT_REDSHIFT, count, row + count))
    return false;
  for (size_t i = 0; i < count; i++)
    fwrite((double[]){isnan(row[count + i]) ? NAN : row[i], row[count + i]}, sizeof(double), 2, results);
  printf("%g %g\n", best, (double)rays->steps / count);
  return true;
}

int main(int argc, char **argv) {
  world place;
  picture image = {.size = {1024}, .field = 30, .view = {.spin = 0.9, .inclination = 75}};
  tracer rays = {.place = &place};
  int64_t repeats = 10;
  const option_spec options[] = {
      {"size", "N", "pixels on a side", .integer = image.size, .min = 1, .max = 4096},
      {"repeats", "N", "of which the best counts", .integer = &repeats, .min = 1, .max = 1e6},
      VIEW_OPTIONS(&image.view),
      {.table = world_options(&place)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.operands = "RESULTS TOLERANCE...",
                      .least = 2,
                      .most = -1,
                      .summary = "For each tolerance, prints the seconds for an image and the steps of a ray.",
                      .details = "With --step the operands are lengths of the step.",
                      .example = "trace results.bin 1e-8 1e-9",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  image.size[1] = image.size[0];
  rays.capacity = picture_pixels(&image);
  double *row = allocate(2 * picture_pixels(&image), sizeof *row), scene[SCENE_FIELDS];
  output *file = output_open(line.operands[0]);
  bool done =
      row && file && world_open(&place, &line) && view_prepare(&place, &image.view) && picture_open(&image, &rays);
  scene_fill(&place, &image.view, 0, 0, scene);
  for (int i = 1; done && i < line.operand_count; i++)
    done = (parse_real(line.operands[i], &rays.setup[isnan(place.engine.step) ? SETUP_TOLERANCE : SETUP_MAX_STEP]) ||
            complain("%s is no tolerance", line.operands[i])) &&
           tracer_aim(&rays, scene, 1) && measure(&rays, &image, (int)repeats, row, output_stream(file));
  done = done && output_commit(file);
  free(row);
  world_close(&place);
  return finish(done);
}
