/* A simulator in miniature: implicit steps of heat in an insulated plate, with one pattern and new values each step.
 *
 *   cc heat.c $(pkg-config --cflags --libs weft-ilu) -o heat */
#include <stdio.h>
#include <weft-ilu.h>

enum { SIDE = 50, CELLS = SIDE * SIDE, STEPS = 5 };

static int32_t starts[CELLS + 1], columns[5 * CELLS];
static double values[5 * CELLS], heat[CELLS];

/* I - dt times the Laplacian, with each row's columns in ascending order. */
static void assemble(double dt) {
  for (int cell = 0, entry = 0; cell < CELLS; cell++) {
    const int x = cell % SIDE, y = cell / SIDE, offsets[] = {-SIDE, -1, 0, 1, SIDE};
    const bool exists[] = {y > 0, x > 0, true, x < SIDE - 1, y < SIDE - 1};
    const int neighbours = exists[0] + exists[1] + exists[3] + exists[4];
    for (int k = 0; k < 5; k++) {
      if (!exists[k]) continue;
      columns[entry] = cell + offsets[k];
      values[entry++] = offsets[k] ? -dt : 1 + dt * neighbours;
    }
    starts[cell + 1] = entry;
  }
}

int main(void) {
  weft_device *device = weft_device_open(NULL);
  weft_stream *stream = weft_stream_create(device);
  assemble(1);
  weft_ilu *ilu = weft_ilu_create(
      stream, &(weft_ilu_pattern){.rows = CELLS, .block = 1, .starts = starts, .columns = columns}, NULL);

  const size_t entries = (size_t)starts[CELLS];
  weft_buffer *matrix = weft_buffer_create(device, WEFT_F64, entries);
  weft_buffer *before = weft_buffer_create(device, WEFT_F64, CELLS),
              *after = weft_buffer_create(device, WEFT_F64, CELLS);
  weft_fill(stream, weft_slice(after, 0, 1), 1.0);

  int step = 0;
  for (weft_ilu_result result; step < STEPS; step++) {
    assemble(1 << step);
    weft_write(stream, matrix, values, entries * sizeof *values);
    weft_copy(stream, before, after);
    if (weft_ilu_update(ilu, weft_whole(matrix)) != WEFT_ILU_OK ||
        weft_ilu_solve(ilu, weft_whole(before), weft_whole(after), NULL, &result) != WEFT_ILU_OK) {
      fprintf(stderr, "%s\n", weft_ilu_error().text);
      break;
    }
    if (weft_read(stream, after, heat, sizeof heat) != WEFT_OK) {
      fprintf(stderr, "%s\n", weft_error());
      break;
    }
    double total = 0;
    for (int cell = 0; cell < CELLS; cell++) total += heat[cell];
    printf("step %d: %g iterations, corner %.6f, total %.9f\n", step, result.iterations, heat[0], total);
  }
  weft_ilu_destroy(ilu);
  weft_device_close(device);
  return step < STEPS;
}
