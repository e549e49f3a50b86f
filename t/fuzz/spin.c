/* weft-spin's readers, and the model that it builds from them. Form feeds part the text into `input`, `system.mat` and
 * `cell.ucf`. */
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "spin/model.h"

/* A large box is legal, and only slow. */
static void shrink(settings *all, const unit_cell *cell) {
  for (int d = 0; d < 3; d++) all->structure.system_size[d] = fmin(all->structure.system_size[d], 4 * cell->edge[d]);
}

static void check_model(const model *system) {
  const exchange *table = &system->exchange;
  REQUIRE(system->own.atoms == system->atoms.atoms && count_bonds(system) % 2 == 0);
  for (int i = 0; i < table->couplings * table->pairs * table->width; i++) REQUIRE(isfinite(table->values[i]));
  for (const bond *link = table->bonds; link < table->bonds + basis_bond_count(system); link++)
    for (int d = 0; d < 3; d++) REQUIRE(abs(link->shift[d]) < system->atoms.box.cells[d]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (const char *const *name = (const char *[]){"input", "system.mat", "cell.ucf", NULL}; *name; name++) {
    const uint8_t *end = memchr(data, '\f', size);
    const size_t length = end ? (size_t)(end - data) : size;
    if (strcmp(*name, "input") == 0 && memchr(data, '/', length)) return 0; /* it names only files of this folder */
    fuzz_file(*name, data, length);
    data += length + !!end;
    size -= length + !!end;
  }
  REQUIRE(freopen("input", "re", stdin)); /* for the name "-" */
  settings *all = settings_read("input");
  if (!all) return 0;
  all->structure.interaction_range = fmin(all->structure.interaction_range, 4);
  unit_cell cell;
  const bool has_cell = cell_build(&cell, all);
  if (has_cell) shrink(all, &cell);
  cell_free(&cell);
  model system = {.all = all};
  if (has_cell && model_build(&system, all)) check_model(&system);
  model_free(&system);
  return 0;
}
