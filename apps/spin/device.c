/* Compiles the kernels for a system, and puts its arrays on the device. */
#include "device.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "common/output.h"
#include "common/program.h"
#include "common/ranks.h"
#include "common/reals.h"
#include "directions.h"

extern const weft_file spin_kernels[];

enum { MAX_KERNEL_FILES = 16, MOST_SAMPLES = 1024, SAMPLE_VALUES = 1 << 20 };

bool write_vectors(engine *it, weft_buffer *to, int replica, const double *vectors) {
  const size_t slots = (size_t)it->plan.slots;
  const schedule *list = &it->all_atoms;
  double *plane = allocate(slots, sizeof *plane);
  bool good = plane;
  for (size_t d = 0; good && d < 3; d++) {
    const double *next = vectors + d;
    for (atom_walk at = {0}; next_atom(&it->system->own, &at); next += 3) plane[it->plan.slot_of[at.site]] = *next;
    for (size_t k = 0; k < list->image_count; k++) plane[list->images[k].to] = plane[list->images[k].from];
    good = write_reals(it->stream, weft_slice(to, (3 * (size_t)replica + d) * slots, slots), plane);
  }
  free(plane);
  return good;
}

weft_buffer *make_buffer(engine *it, weft_type type, size_t count, const void *contents) {
  weft_buffer *buffer = weft_buffer_create(it->device, type, MAX(count, 1));
  it->facts.device_bytes += count * weft_type_size(type);
  if (!buffer || (contents && count)) weft_write(it->stream, buffer, contents, count * weft_type_size(type));
  return buffer;
}

static device_schedule upload_schedule(engine *it, const schedule *list) {
  return (device_schedule){make_buffer(it, WEFT_U64, list->rows * it->plan.shape.tiles, list->tiles),
                           make_buffer(it, WEFT_I32, list->rows + 1, list->image_rows),
                           make_buffer(it, weft_struct_type(sizeof(image)), list->image_count, list->images)};
}

static bool upload_bonds(engine *it) {
  const exchange *table = &it->system->exchange;
  bond_arrays arrays;
  bool good = bond_arrays_build(&arrays, &it->plan);
  if (good) {
    it->rows = make_buffer(it, WEFT_I64, arrays.row_count, arrays.rows);
    it->neighbours = make_buffer(it, WEFT_I32, arrays.entries, arrays.neighbours);
    it->classes = make_buffer(it, WEFT_I32, arrays.classes ? arrays.entries : 0, arrays.classes);
    it->couplings = make_buffer(it, it->built.real, (size_t)table->couplings * table->pairs * table->width, NULL);
    good = write_reals(it->stream, weft_whole(it->couplings), table->values);
  }
  bond_arrays_free(&arrays);
  return good;
}

static bool upload_species(engine *it) {
  const int slots = it->built.mapped ? (int)it->plan.slots : 0;
  int *map = allocate((size_t)slots, sizeof *map), images[MOST_IMAGES];
  if (!map) return false;
  for (int slot = 0; slot < slots; slot++) {
    if (it->plan.site_of[slot] < 0) continue;
    map[slot] = it->system->own.species[it->plan.site_of[slot]];
    for (int k = find_images(&it->plan, slot, images); k--;) map[images[k]] = map[slot];
  }
  for (int slot = 0; it->built.species_index == WEFT_U8 && slot < slots; slot++)
    ((uint8_t *)map)[slot] = (uint8_t)map[slot];
  it->species = make_buffer(it, it->built.species_index, (size_t)slots, map);
  free(map);
  return true;
}

static bool upload_axes(engine *it) {
  it->axes = make_buffer(it, it->built.real, it->built.has_axes ? 3 * (size_t)it->plan.slots : 0, NULL);
  if (!it->built.has_axes) return true;
  double *axes = easy_axes(it->system);
  const bool good = axes && write_vectors(it, it->axes, 0, axes);
  free(axes);
  return good;
}

static bool upload_colours(engine *it) {
  schedule list = {0};
  it->facts.colours = it->plan.colour_count;
  bool good = (it->colours = allocate((size_t)it->facts.colours, sizeof *it->colours));
  for (int colour = 0; good && colour < it->facts.colours; colour++) {
    pass *next = &it->colours[colour];
    next->list = &it->by_colour;
    good = schedule_add(&list, &it->plan, colour, next->starts) && ghosts_plan(it, next, colour);
  }
  if (good) it->by_colour = upload_schedule(it, &list);
  schedule_free(&list);
  return good;
}

static bool upload_self_couplings(engine *it) {
  const int species = it->system->atoms.species_count;
  const size_t count = it->built.has_self_bonds ? (size_t)it->system->atoms.cell.site_count * species : 0;
  double *tensors = allocate(count, 9 * sizeof *tensors);
  for (size_t i = 0; tensors && i < count; i++)
    add_self_coupling(it->system, (int)(i / species), (int)(i % species), tensors + 9 * i);
  it->self_couplings = make_buffer(it, it->built.real, 9 * count, NULL);
  const bool good = tensors && write_reals(it->stream, weft_slice(it->self_couplings, 0, 9 * count), tensors);
  free(tensors);
  return good;
}

static bool prepare_march(engine *it) {
  it->tickets = make_buffer(it, WEFT_I32, 1, NULL);
  it->progress = make_buffer(it, WEFT_U64, PROGRESS_COPIES * it->all_atoms.rows * it->facts.replicas, NULL);
  return schedule_reach(&it->all_atoms, &it->plan, &it->reach);
}

static bool upload(engine *it) {
  const size_t replicas = (size_t)it->facts.replicas, components = 3 * replicas * (size_t)it->plan.slots;
  const features *built = &it->built;
  it->facts.device_bytes = 0;
  it->facts.most_samples = (int)MAX(1, MIN(MOST_SAMPLES, SAMPLE_VALUES / sample_size(it)));
  it->whole = upload_schedule(it, &it->all_atoms);
  it->everything.list = &it->whole;
  it->numbers =
      make_buffer(it, WEFT_U32, it->plan.format == FORMAT_STENCIL ? 0 : (size_t)it->plan.slots, it->plan.site_of);
  it->spins = make_buffer(it, built->real, components, NULL);
  it->predicted = make_buffer(it, built->real, built->uses[METHOD_HEUN] ? components : 0, NULL);
  it->noise = make_buffer(it, WEFT_F32, built->keeps_noise ? components : 0, NULL);
  it->walkers = make_buffer(it, weft_struct_type(sizeof(walker)), replicas, NULL);
  it->conditions =
      make_buffer(it, built->real, replicas * (3 + THERMAL_VALUES * it->system->atoms.species_count), NULL);
  it->clock = make_buffer(it, weft_struct_type(sizeof(step_clock)), 1, NULL);
  it->partials = make_buffer(it, built->wide, sample_size(it) * it->all_atoms.rows, NULL);
  it->samples = make_buffer(it, built->wide, sample_size(it) * it->facts.most_samples, NULL);
  return (it->collected = allocate(sample_size(it) * it->facts.most_samples, sizeof(double))) && upload_bonds(it) &&
         upload_species(it) && upload_axes(it) && ghosts_plan(it, &it->everything, ANY_COLOUR) &&
         (!it->plan.shape.march || prepare_march(it)) &&
         (!built->uses[METHOD_METROPOLIS] || (upload_colours(it) && upload_self_couplings(it))) &&
         (weft_stream_wait(it->stream) == WEFT_OK || complain_weft());
}

static bool keep_header(const char *path, const char *text) {
  output *file = output_open(path);
  if (file) fputs(text, output_stream(file));
  return output_commit(file);
}

static bool load_module(engine *it, const char *header) {
  weft_file files[MAX_KERNEL_FILES] = {{"model.h", header, NULL}};
  for (size_t i = 0; spin_kernels[i].name && i + 2 < COUNT_OF(files); i++) files[i + 1] = spin_kernels[i];
  return (!it->request.header || !rank_is_first() || keep_header(it->request.header, header)) &&
         ((it->module = weft_module_from_files(it->device, files, "spin.weft", NULL)) || complain_weft());
}

static bool compile(engine *it) {
  memory_file header;
  const bool opened = memory_open(&header);
  if (opened) header_print(header.stream, &it->plan, &it->built);
  const bool good = opened && memory_flush(&header) && load_module(it, header.text);
  memory_close(&header);
  return good;
}

engine *engine_create(weft_device *device, const model *system, const engine_request *request) {
  const domain *own = &system->own;
  engine *it = allocate(1, sizeof *it);
  if (!it) return NULL;
  it->system = system;
  it->request = *request;
  it->device = device;
  it->corner = (site_name){(uint32_t)own->first[1] * (uint32_t)line_sites(&own->window), (uint32_t)own->first[2]};
  it->stream = weft_stream_create(device);
  if (format_choose(it) && compile(it) && upload(it)) return it;
  engine_free(it);
  return NULL;
}

void engine_free(engine *it) {
  if (!it) return;
  layout_free(&it->plan);
  schedule_free(&it->all_atoms);
  halo_destroy(it->halo);
  ghosts_free(&it->everything);
  for (int colour = 0; it->colours && colour < it->facts.colours; colour++) ghosts_free(&it->colours[colour]);
  free(it->colours);
  free(it->collected);
  free(it);
}
