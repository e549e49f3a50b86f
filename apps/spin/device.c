/* Chooses the exchange format, compiles the kernels for a system, and puts its arrays on the device. */
#include "device.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/output.h"
#include "common/program.h"

extern const weft_file spin_kernels[];

enum { MAX_KERNEL_FILES = 16, MOST_SAMPLES = 1024, SAMPLE_VALUES = 1 << 20, MOST_REPLICAS = 4096 };

/* ---- The format ---- */

typedef struct {
  double shared, each_replica;
} footprint;

static footprint footprint_of(const engine *it) {
  const layout *plan = &it->plan;
  const double slots = (double)plan->slots, real = (double)weft_type_size(it->built.real);
  const double entry = has_classes(plan) ? 8 : 4;
  const double sums = 8.0 * SUMS * it->system->atoms.species_count / (plan->shape.tile * plan->shape.tiles);
  double shared = slots * (2 + (it->built.mapped ? 4 : 0) + (it->built.has_axes ? 3 * real : 0));
  if (plan->format == FORMAT_ELL) shared += slots * (4 + entry * plan->longest_row);
  if (plan->format == FORMAT_CSR) shared += slots * 12 + entry * (double)count_bonds(it->system);
  return (footprint){shared,
                     slots * ((it->built.uses[METHOD_HEUN] ? 6 : 3) * real + (it->built.keeps_noise ? 12 : 0) + sums)};
}

/* Plans a format, and counts the replicas that fit: perhaps none. */
static bool plan_format(engine *it, const tuning *shape, int format, double room) {
  layout_free(&it->plan);
  schedule_free(&it->all_atoms);
  if (!layout_plan(&it->plan, it->system, shape, format)) return false;
  it->built = features_choose(&it->plan, weft_device_traits(it->device), it->request.precision);
  const footprint needs = footprint_of(it);
  const double fitting = it->plan.slots > INT_MAX ? 0 : MAX(0, (room - needs.shared) / needs.each_replica);
  it->facts.format = format;
  it->facts.replicas = (int)MIN(fitting, MIN(it->request.replicas, MOST_REPLICAS));
  it->facts.device_bytes = (size_t)(needs.shared + needs.each_replica);
  return true;
}

/* The stencil works on whole tiles and ELL on whole rows, so each yields to the next format if most of that is waste.
 */
static bool is_wasteful(const engine *it) {
  const layout *plan = &it->plan;
  const double lanes = (double)(it->all_atoms.rows - 1) * plan->shape.tiles * plan->shape.tile;
  if (plan->format == FORMAT_STENCIL) return lanes > (double)plan->shape.waste * it->system->atoms.atoms + 4096;
  return plan->format == FORMAT_ELL && lanes * plan->longest_row > 2.0 * (double)count_bonds(it->system);
}

static bool choose_format(engine *it) {
  const bool forced = it->request.format != FORMAT_AUTO;
  const weft_traits *traits = weft_device_traits(it->device);
  size_t room;
  tuning shape;
  if (weft_device_memory(it->device, &room, NULL) != WEFT_OK) return complain_weft();
  if (!tuning_choose(&shape, traits, it->system, it->request.replicas, it->request.tuning)) return false;
  size_t least = SIZE_MAX;
  int fallback = FORMAT_AUTO;
  for (int format = forced ? it->request.format : FORMAT_STENCIL; format <= (forced ? it->request.format : FORMAT_CSR);
       format++) {
    if (!plan_format(it, &shape, format, 0.95 * (double)room)) return false;
    least = MIN(least, it->facts.device_bytes);
    if (!it->facts.replicas) continue;
    if (!layout_fill(&it->plan, it->built.uses[METHOD_METROPOLIS]) || !schedule_add(&it->all_atoms, &it->plan, NULL, 0))
      return false;
    if (forced || !is_wasteful(it)) return true;
    fallback = format;
  }
  if (fallback == FORMAT_AUTO)
    return complain("the %d atoms need %.3g GB, but %s has %.3g GB free", it->system->atoms.atoms, 1e-9 * (double)least,
                    traits->info.spec, 1e-9 * (double)room);
  it->request.format = fallback;
  return choose_format(it);
}

/* ---- Transfers ---- */

bool write_reals(engine *it, weft_buffer *to, size_t offset, double *values, size_t count) {
  const size_t size = weft_type_size(weft_buffer_type(to));
  for (size_t i = 0; size == sizeof(float) && i < count; i++)
    memcpy((char *)values + i * size, &(float){(float)values[i]}, sizeof(float));
  return weft_write(it->stream, weft_slice(to, offset, count), values, count * size) == WEFT_OK || complain_weft();
}

bool read_reals(engine *it, weft_buffer *from, size_t offset, double *values, size_t count) {
  const size_t size = weft_type_size(weft_buffer_type(from));
  if (weft_read(it->stream, weft_slice(from, offset, count), values, count * size) != WEFT_OK) return complain_weft();
  for (size_t i = count; size == sizeof(float) && i--;) {
    float narrow;
    memcpy(&narrow, (char *)values + i * size, sizeof narrow);
    values[i] = narrow;
  }
  return true;
}

bool write_vectors(engine *it, weft_buffer *to, int replica, const double *vectors) {
  const size_t slots = (size_t)it->plan.slots;
  const schedule *list = &it->all_atoms;
  double *plane = allocate(slots, sizeof *plane);
  bool good = plane;
  for (size_t d = 0; good && d < 3; d++) {
    const double *next = vectors + d;
    if (it->built.real == WEFT_F32) memset(plane, 0, slots * sizeof *plane);
    for (int site = 0; site < it->system->atoms.sites; site++) {
      if (it->plan.slot_of[site] < 0) continue;
      plane[it->plan.slot_of[site]] = *next;
      next += 3;
    }
    for (size_t k = 0; k < list->image_count; k++) plane[list->images[k].to] = plane[list->images[k].from];
    good = write_reals(it, to, (3 * (size_t)replica + d) * slots, plane, slots);
  }
  free(plane);
  return good;
}

/* ---- Buffers. A failure here leaves a NULL, which fails the stream. ---- */

static weft_buffer *make(engine *it, weft_type type, size_t count, const void *contents) {
  weft_buffer *buffer = weft_buffer_create(it->device, type, MAX(count, 1));
  it->facts.device_bytes += count * weft_type_size(type);
  if (!buffer || (contents && count)) weft_write(it->stream, buffer, contents, count * weft_type_size(type));
  return buffer;
}

static device_schedule upload_schedule(engine *it, const schedule *list) {
  return (device_schedule){make(it, WEFT_U64, list->rows * it->plan.shape.tiles, list->tiles),
                           make(it, WEFT_I32, list->rows + 1, list->image_rows),
                           make(it, weft_struct_type(sizeof(image)), list->image_count, list->images)};
}

static bool upload_bonds(engine *it) {
  const exchange *table = &it->system->exchange;
  const size_t count = (size_t)table->couplings * table->pairs * table->width;
  double *values = allocate(count, sizeof *values);
  bond_arrays arrays = {0};
  bool good = values && bond_arrays_build(&arrays, &it->plan);
  if (good) {
    it->rows = make(it, WEFT_I64, arrays.row_count, arrays.rows);
    it->neighbours = make(it, WEFT_I32, arrays.entries, arrays.neighbours);
    it->classes = make(it, WEFT_I32, arrays.classes ? arrays.entries : 0, arrays.classes);
    it->couplings = make(it, it->built.real, count, NULL);
    good = write_reals(it, it->couplings, 0, memcpy(values, table->values, count * sizeof *values), count);
  }
  bond_arrays_free(&arrays);
  free(values);
  return good;
}

static bool upload_species(engine *it) {
  const size_t slots = it->built.mapped ? (size_t)it->plan.slots : 0;
  const schedule *list = &it->all_atoms;
  int *map = allocate(slots, sizeof *map);
  if (!map) return false;
  for (size_t slot = 0; slot < slots; slot++)
    if (it->plan.site_of[slot] >= 0) map[slot] = it->system->atoms.species[it->plan.site_of[slot]];
  for (size_t k = 0; slots && k < list->image_count; k++) map[list->images[k].to] = map[list->images[k].from];
  for (size_t slot = 0; it->built.species_index == WEFT_U8 && slot < slots; slot++)
    ((uint8_t *)map)[slot] = (uint8_t)map[slot];
  it->species = make(it, it->built.species_index, slots, map);
  free(map);
  return true;
}

static bool upload_axes(engine *it) {
  it->axes = make(it, it->built.real, it->built.has_axes ? 3 * (size_t)it->plan.slots : 0, NULL);
  if (!it->built.has_axes) return true;
  double *axes = easy_axes(&it->system->atoms, it->system->all);
  const bool good = axes && write_vectors(it, it->axes, 0, axes);
  free(axes);
  return good;
}

static bool upload_colours(engine *it) {
  schedule list = {0};
  it->facts.colours = it->plan.colour_count;
  bool good = (it->colour_rows = allocate((size_t)it->facts.colours + 1, sizeof(int)));
  for (int colour = 0; good && colour < it->facts.colours; colour++) {
    good = schedule_add(&list, &it->plan, it->plan.colours, colour);
    it->colour_rows[colour + 1] = (int)list.rows;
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
  it->self_couplings = make(it, it->built.real, 9 * count, NULL);
  const bool good = tensors && write_reals(it, it->self_couplings, 0, tensors, 9 * count);
  free(tensors);
  return good;
}

static bool upload(engine *it) {
  const size_t replicas = (size_t)it->facts.replicas, components = 3 * replicas * (size_t)it->plan.slots;
  const features *built = &it->built;
  it->facts.device_bytes = 0;
  it->facts.most_samples = (int)MAX(1, MIN(MOST_SAMPLES, SAMPLE_VALUES / sample_size(it)));
  it->whole = upload_schedule(it, &it->all_atoms);
  it->numbers = make(it, WEFT_U32, it->plan.format == FORMAT_STENCIL ? 0 : (size_t)it->plan.slots, it->plan.site_of);
  it->spins = make(it, built->real, components, NULL);
  it->predicted = make(it, built->real, built->uses[METHOD_HEUN] ? components : 0, NULL);
  it->noise = make(it, WEFT_F32, built->keeps_noise ? components : 0, NULL);
  it->walkers = make(it, weft_struct_type(sizeof(walker)), replicas, NULL);
  it->conditions = make(it, built->real, replicas * (3 + THERMAL_VALUES * it->system->atoms.species_count), NULL);
  it->clock = make(it, weft_struct_type(sizeof(step_clock)), 1, NULL);
  it->partials = make(it, built->wide, sample_size(it) * it->all_atoms.rows, NULL);
  it->samples = make(it, built->wide, sample_size(it) * it->facts.most_samples, NULL);
  return (it->collected = allocate(sample_size(it) * it->facts.most_samples, sizeof(double))) && upload_bonds(it) &&
         upload_species(it) && upload_axes(it) &&
         (!built->uses[METHOD_METROPOLIS] || (upload_colours(it) && upload_self_couplings(it))) &&
         (weft_stream_wait(it->stream) == WEFT_OK || complain_weft());
}

static bool keep_header(const char *path, const char *text) {
  output *file = output_open(path);
  if (file) fputs(text, output_stream(file));
  return output_commit(file);
}

static bool compile(engine *it) {
  char *header = header_write(&it->plan, &it->built);
  weft_file files[MAX_KERNEL_FILES] = {{"model.h", header, NULL}};
  for (size_t i = 0; spin_kernels[i].name && i + 2 < COUNT_OF(files); i++) files[i + 1] = spin_kernels[i];
  const bool good = header && (!it->request.header || keep_header(it->request.header, header)) &&
                    ((it->module = weft_module_from_files(it->device, files, "spin.weft", NULL)) || complain_weft());
  free(header);
  return good;
}

engine *engine_create(weft_device *device, const model *system, const engine_request *request) {
  engine *it = allocate(1, sizeof *it);
  if (!it) return NULL;
  it->system = system;
  it->request = *request;
  it->device = device;
  it->stream = weft_stream_create(device);
  if (choose_format(it) && compile(it) && upload(it)) return it;
  engine_free(it);
  return NULL;
}

void engine_free(engine *it) {
  if (!it) return;
  layout_free(&it->plan);
  schedule_free(&it->all_atoms);
  free(it->colour_rows);
  free(it->collected);
  free(it);
}
