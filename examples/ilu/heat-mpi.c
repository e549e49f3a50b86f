/* heat.c on several processes, with MPI calls of its own. Each rank has a strip of the plate, and the lines of cells
 * beside that strip are its ghosts.
 *
 *   mpicc heat-mpi.c $(pkg-config --cflags --libs weft-ilu) -o heat-mpi && mpirun -n 3 ./heat-mpi */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft-ilu.h>

enum { SIDE = 50, MOST_CELLS = SIDE * SIDE, STEPS = 5 };

static int32_t starts[MOST_CELLS + 1], columns[5 * MOST_CELLS], outgoing_rows[2 * SIDE];
static double values[5 * MOST_CELLS], heat[MOST_CELLS];

typedef struct {
  weft_stream *stream;
  int rank, cells;
  int below, above; /* how many ghosts lie on each side */
} strip;

/* Both lists, of outgoing rows and of ghosts, have the lower side first. */
static bool exchange(void *context, weft_span outgoing, weft_span ghosts) {
  const strip *it = context;
  const int lower = it->below ? it->rank - 1 : MPI_PROC_NULL, upper = it->above ? it->rank + 1 : MPI_PROC_NULL;
  double out[2 * SIDE], in[2 * SIDE];
  if (weft_read(it->stream, outgoing, out, outgoing.count * sizeof *out) != WEFT_OK) return false;
  MPI_Sendrecv(out, it->below, MPI_DOUBLE, lower, 0, in + it->below, it->above, MPI_DOUBLE, upper, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(out + it->below, it->above, MPI_DOUBLE, upper, 0, in, it->below, MPI_DOUBLE, lower, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return weft_write(it->stream, ghosts, in, ghosts.count * sizeof *in) == WEFT_OK;
}

static bool sum(void *context, double *numbers, int count) {
  (void)context;
  return MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD) == MPI_SUCCESS;
}

/* I - dt times the Laplacian. Ghosts are numbered after the strip's own cells, so they end a row. */
static void assemble(const strip *it, double dt) {
  for (int cell = 0, entry = 0; cell < it->cells; cell++) {
    const int x = cell % SIDE;
    const bool is_first = cell < SIDE, is_last = cell + SIDE >= it->cells;
    const int others[] = {cell - SIDE, cell - 1, cell, cell + 1, cell + SIDE, it->cells + x, it->cells + it->below + x};
    const bool exists[] = {!is_first, x > 0, true, x < SIDE - 1, !is_last, is_first && it->below, is_last && it->above};
    const int neighbours = exists[0] + exists[1] + exists[3] + exists[4] + exists[5] + exists[6];
    for (int k = 0; k < 7; k++) {
      if (!exists[k]) continue;
      columns[entry] = others[k];
      values[entry++] = others[k] == cell ? 1 + dt * neighbours : -dt;
    }
    starts[cell + 1] = entry;
  }
}

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

int main(void) {
  int rank, ranks, threading;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > SIDE) fail("there are more ranks than lines of cells");
  weft_device *device = weft_device_open(NULL);
  strip it = {weft_stream_create(device), rank, (SIDE * (rank + 1) / ranks - SIDE * rank / ranks) * SIDE,
              rank > 0 ? SIDE : 0, rank < ranks - 1 ? SIDE : 0};
  for (int k = 0; k < it.below; k++) outgoing_rows[k] = k;
  for (int k = 0; k < it.above; k++) outgoing_rows[it.below + k] = it.cells - SIDE + k;
  assemble(&it, 1);
  const weft_ilu_pattern pattern = {it.cells,     1, starts, columns, it.below + it.above, it.below + it.above,
                                    outgoing_rows};
  weft_ilu *ilu = weft_ilu_create(it.stream, &pattern, NULL);
  const weft_ilu_peers peers = {.exchange = exchange, .sum = sum, .context = &it};

  const size_t cells = (size_t)it.cells, entries = (size_t)starts[cells];
  weft_buffer *matrix = weft_buffer_create(device, WEFT_F64, entries);
  weft_buffer *before = weft_buffer_create(device, WEFT_F64, cells),
              *after = weft_buffer_create(device, WEFT_F64, cells);
  if (rank == 0) weft_fill(it.stream, weft_slice(after, 0, 1), 1.0);

  for (int step = 0; step < STEPS; step++) {
    weft_ilu_result result;
    assemble(&it, 1 << step);
    weft_write(it.stream, matrix, values, entries * sizeof *values);
    weft_copy(it.stream, before, after);
    if (weft_ilu_update(ilu, weft_whole(matrix)) != WEFT_ILU_OK ||
        weft_ilu_solve(ilu, weft_whole(before), weft_whole(after), &(weft_ilu_settings){.peers = &peers}, &result) !=
            WEFT_ILU_OK)
      fail(weft_ilu_error().text);
    if (weft_read(it.stream, after, heat, cells * sizeof *heat) != WEFT_OK) fail(weft_error());
    double total = 0;
    for (size_t cell = 0; cell < cells; cell++) total += heat[cell];
    sum(NULL, &total, 1);
    if (rank == 0) printf("step %d: %g iterations, corner %.6f, total %.9f\n", step, result.iterations, heat[0], total);
  }
  weft_ilu_destroy(ilu);
  weft_device_close(device);
  return MPI_Finalize();
}
