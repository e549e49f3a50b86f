/* Turns a batch's rows into records of .npy and CSV files. */
#include "samples.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/npy.h"
#include "common/table.h"

static bool is_npy(const char *path) { return has_extension(path, ".npy"); }

static void write_header(FILE *stream, const model *system) {
  row_writer row = {.stream = stream};
  row_text(&row, "sample");
  row_text(&row, "status");
  /* A name is an identifier, so it needs no quotes. */
  for (size_t i = 0; i < system->names.count; i++)
    fprintf(stream, ",%s%s", i < system->states ? "initial_" : "", system->names.items[i]);
  row_text(&row, "t");
  for (size_t i = 0; i < system->states; i++) row_text(&row, system->names.items[i]);
  row_end(&row);
}

bool samples_open(sample_writer *writer, const batch *part) {
  const ensemble *run = part->run;
  const size_t states = run->system.states;
  if (writer->inputs_path && rank_is_first()) {
    if (!(writer->inputs_file = output_open(writer->inputs_path))) return false;
    npy_write_header(output_stream(writer->inputs_file),
                     &(npy_array){run->engine.precision, 2, {run->samples, run->system.names.count}, NULL});
  }
  if (writer->results_path && rank_is_first()) {
    if (!(writer->results_file = output_open(writer->results_path))) return false;
    const npy_array at_end = {run->engine.precision, 2, {run->samples, states}, NULL};
    const npy_array over_time = {run->engine.precision, 3, {run->samples, run->time_count, states}, NULL};
    if (is_npy(writer->results_path))
      npy_write_header(output_stream(writer->results_file), run->time_count > 1 ? &over_time : &at_end);
    else
      write_header(output_stream(writer->results_file), &run->system);
  }
  const size_t held = writer->inputs_path || writer->results_path ? part->capacity : 0;
  return (writer->inputs = allocate(held * run->system.names.count, sizeof(double))) &&
         (writer->results = allocate(held * ensemble_rows(run), sizeof(double))) &&
         (writer->end_times = allocate(held, sizeof(double))) && (writer->outcomes = allocate(held, sizeof(int)));
}

static bool fetch_rows(const batch *part, weft_buffer *buffer, size_t rows, double *values) {
  for (size_t row = 0; row < rows; row++)
    if (!read_reals(part->run->engine.stream, batch_row(part, buffer, row), values + row * part->count)) return false;
  return true;
}

static void write_record(FILE *stream, const batch *part, size_t rows, const double *values) {
  const bool single = part->run->engine.precision == WEFT_F32;
  for (size_t row = 0; row < rows; row++) {
    const double value = values[row * part->count];
    if (single)
      fwrite_unlocked(&(float){(float)value}, sizeof(float), 1, stream);
    else
      fwrite_unlocked(&value, sizeof value, 1, stream);
  }
}

/* These and write_lines write one sample. */
typedef void sample_format(FILE *stream, const sample_writer *writer, const batch *part, size_t sample);

static void write_inputs(FILE *stream, const sample_writer *writer, const batch *part, size_t sample) {
  write_record(stream, part, part->run->system.names.count, writer->inputs + sample);
}

static void write_results(FILE *stream, const sample_writer *writer, const batch *part, size_t sample) {
  write_record(stream, part, ensemble_rows(part->run), writer->results + sample);
}

static void write_cell(row_writer *row, const batch *part, double value) {
  if (isnan(value))
    row_text(row, "");
  else if (part->run->engine.precision == WEFT_F32)
    row_float(row, (float)value);
  else
    row_real(row, value);
}

/* A line for each time. The t of a sample that ended early is when it did. */
static void write_lines(FILE *stream, const sample_writer *writer, const batch *part, size_t sample) {
  const ensemble *run = part->run;
  const int status = writer->outcomes[sample] % STATUS_CODES;
  const double end = writer->end_times[sample];
  row_writer row = {.stream = stream};
  for (size_t time = 0; time < run->time_count; time++) {
    const bool reached = status == ODE_DONE || fabs(run->times[time] - run->start) <= fabs(end - run->start);
    row_integer(&row, part->start + dealt_thing(part->samples, rank_index(), (int64_t)sample));
    row_text(&row, stepper_status_name(status));
    for (size_t i = 0; i < run->system.names.count; i++)
      write_cell(&row, part, writer->inputs[i * part->count + sample]);
    write_cell(&row, part, reached ? run->times[time] : end);
    for (size_t i = 0; i < run->system.states; i++)
      write_cell(&row, part, writer->results[(time * run->system.states + i) * part->count + sample]);
    row_end(&row);
    if (!reached) break;
  }
}

static bool take_bytes(void *file, const void *bytes, size_t count) {
  fwrite(bytes, 1, count, output_stream(file));
  return output_is_sound(file);
}

/* All ranks format a segment at once. Rank 0's comes first, and goes straight to the file. */
static bool write_samples(output *file, sample_format *format, const sample_writer *writer, const batch *part) {
  bool done = true;
  for (size_t first = 0; done && first < (size_t)dealt_count(part->samples, 0); first += SEGMENT) {
    memory_file own = {0};
    done = file || memory_open(&own);
    for (size_t i = first; done && i < first + SEGMENT && i < part->count; i++)
      format(file ? output_stream(file) : own.stream, writer, part, i);
    done = done && (file ? output_is_sound(file) : memory_flush(&own)) &&
           ranks_funnel(own.text, 1, own.size, take_bytes, file);
    memory_close(&own);
  }
  return done;
}

bool samples_add(sample_writer *writer, const batch *part) {
  const ensemble *run = part->run;
  const bool as_text = writer->results_path && !is_npy(writer->results_path);
  if ((writer->inputs_path || as_text) && !fetch_rows(part, part->inputs, run->system.names.count, writer->inputs))
    return false;
  if (writer->inputs_path && !write_samples(writer->inputs_file, write_inputs, writer, part)) return false;
  if (!writer->results_path) return true;
  if (!fetch_rows(part, part->results, ensemble_rows(run), writer->results)) return false;
  if (!as_text) return write_samples(writer->results_file, write_results, writer, part);
  return fetch_rows(part, part->end_times, 1, writer->end_times) &&
         (weft_read(run->engine.stream, part->outcomes, writer->outcomes, part->count * sizeof(int)) == WEFT_OK ||
          complain_weft()) &&
         write_samples(writer->results_file, write_lines, writer, part);
}

bool samples_close(sample_writer *writer, bool wanted) {
  output *files[] = {writer->results_file, writer->inputs_file};
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    if (!wanted)
      output_discard(files[i]);
    else if (files[i])
      wanted = output_commit(files[i]);
  }
  free(writer->inputs);
  free(writer->results);
  free(writer->end_times);
  free(writer->outcomes);
  return wanted;
}
