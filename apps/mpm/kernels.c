/* Chooses the defines, and joins a scene's own stress updates to the embedded kernels. */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/ranks.h"
#include "particles.h"

extern const weft_file mpm_files[];

enum { MOST_FILES = 16 + MOST_USER_MODELS, NAME_SIZE = 32, GLUE_SIZE = 256 * (MOST_USER_MODELS + 1) };

/* A GPU's group is one wave, which never waits at a barrier. A CPU's stretch keeps its shared memory in the first
 * cache. */
tuning tuning_for(const weft_traits *traits, weft_type precision, bool atomic) {
  return (tuning){.atomic = atomic,
                  .wide = !traits->info.is_gpu && traits->lanes * sizeof(float) >= 8 * weft_type_size(precision),
                  .stretch = traits->info.is_gpu && traits->lanes > CHUNK / 4 ? CHUNK : CHUNK / 2,
                  .turns = atomic ? 2 : 1,
                  .window = 4,
                  .tile = 4,
                  .travel = LONGEST_TRAVEL,
                  .steps = 100};
}

typedef struct {
  weft_file files[MOST_FILES];
  char names[MOST_USER_MODELS][NAME_SIZE], glue[GLUE_SIZE];
} source_table;

/* Every user's file defines update_stress, so each is included under a name of its own. */
static void list_sources(source_table *table, const scene *s) {
  int count = 0, models = 0, length = 0;
  for (; mpm_files[count].name; count++) table->files[count] = mpm_files[count];
  table->files[count++] = (weft_file){.name = "scene-models.weft", .text = table->glue};
  for (const material *m = s->materials; m < s->materials + s->material_count; m++) {
    if (m->constants.model != MODEL_USER + models) continue;
    snprintf(table->names[models], NAME_SIZE, "user-%d.weft", models);
    table->files[count++] = (weft_file){.name = table->names[models], .path = m->file};
    length +=
        sprintf(table->glue + length, "#define update_stress update_stress_%d\n#include \"%s\"\n#undef update_stress\n",
                models, table->names[models]);
    models++;
  }
  length += sprintf(table->glue + length, "#define USER_STEPS");
  for (int i = 0; i < models; i++)
    length += sprintf(table->glue + length, " if (model == MODEL_USER + %d) update_stress_%d(point, step, m);", i, i);
  length += sprintf(table->glue + length, "\n#define EACH_MODEL(X)");
  for (int model = 0; model < MODEL_USER + models; model++) {
    bool is_used = false;
    for (int i = 0; i < s->material_count; i++) is_used = is_used || s->materials[i].constants.model == model;
    if (is_used) length += sprintf(table->glue + length, " X(%d)", model);
  }
  sprintf(table->glue + length, "\n");
}

static bool load_sharing(kernel_set *k, weft_device *device, const char *common, int fields) {
  char all[128];
  snprintf(all, sizeof all, "%s -DFIELDS=%d", common, fields);
  k->sharing = weft_module_from_files(device, mpm_files, "sharing.weft", all);
  k->find_leavers = weft_module_kernel(k->sharing, "find_leavers");
  k->pack_particles = weft_module_kernel(k->sharing, "pack_particles");
  k->unpack_particles = weft_module_kernel(k->sharing, "unpack_particles");
  k->pack_sums = weft_module_kernel(k->sharing, "pack_sums");
  k->add_sums = weft_module_kernel(k->sharing, "add_sums");
  return k->sharing;
}

bool kernels_load(kernel_set *k, weft_device *device, const scene *s, weft_type precision, tuning shape) {
  source_table table = {0};
  list_sources(&table, s);
  bool softens = false;
  for (int i = 0; i < s->material_count; i++)
    softens = softens || s->materials[i].constants.inverse_softening_strain > 0;
  char common[64], all[512];
  snprintf(common, sizeof common, "-Dreal=%s -DDIM=%d", precision == WEFT_F32 ? "float" : "double", s->dimensions);
  snprintf(
      all, sizeof all,
      "%s -DSTRETCH=%d -DTURNS=%d -DATOMIC=%d -DWIDE=%d -DTILE=%d -DWINDOW=%d -DMIXED=%d -DSOFTENING=%d -DHISTORY=%d "
      "-DLOCKING=%d",
      common, shape.stretch, shape.turns, shape.atomic, shape.wide, shape.tile, shape.window, s->material_count > 1,
      softens, s->history, s->averages_volume);
  weft_module *particles = weft_module_from_files(device, table.files, "particles.weft", all);
  weft_module *grid = particles ? weft_module_from_files(device, mpm_files, "grid.weft", common) : NULL;
  weft_module *sorting = grid ? weft_module_from_files(device, mpm_files, "sorting.weft", common) : NULL;
  *k = (kernel_set){.particles = particles,
                    .grid = grid,
                    .sorting = sorting,
                    .move = weft_module_kernel(particles, "move"),
                    .dilate = s->averages_volume ? weft_module_kernel(particles, "dilate") : NULL,
                    .deform = weft_module_kernel(particles, "deform"),
                    .accelerate = weft_module_kernel(grid, "accelerate"),
                    .remap = weft_module_kernel(grid, "remap"),
                    .average = weft_module_kernel(grid, "average"),
                    .tick = weft_module_kernel(grid, "tick"),
                    .number = weft_module_kernel(sorting, "number"),
                    .reorder = weft_module_kernel(sorting, "reorder"),
                    .find_starts = weft_module_kernel(sorting, "find_starts"),
                    .find_stretches = weft_module_kernel(sorting, "find_stretches"),
                    .place_nodes = weft_module_kernel(sorting, "place_nodes")};
  const int fields = particles_format(s, precision, ARRAY_STATE).fields;
  return (sorting && (rank_count() == 1 || load_sharing(k, device, common, fields))) || complain_weft();
}

void kernels_free(kernel_set *k) {
  weft_module_destroy(k->particles);
  weft_module_destroy(k->grid);
  weft_module_destroy(k->sorting);
  weft_module_destroy(k->sharing);
}
