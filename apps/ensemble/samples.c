/* Turns a batch's rows into records of .npy and CSV files. */
#include "samples.h"

#include <math.h>
#include <stdlib.h>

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
  if (writer->inputs_path) {
    if (!(writer->inputs_file = output_open(writer->inputs_path))) return false;
    npy_write_header(output_stream(writer->inputs_file),
                     &(npy_array){run->engine.precision, 2, {run->samples, run->system.names.count}, NULL});
  }
  if (writer->results_path) {
    if (!(writer->results_file = output_open(writer->results_path))) return false;
    const npy_array at_end = {run->engine.precision, 2, {run->samples, states}, NULL};
    const npy_array over_time = {run->engine.precision, 3, {run->samples, run->time_count, states}, NULL};
    if (is_npy(writer->results_path))
      npy_write_header(output_stream(writer->results_file), run->time_count > 1 ? &over_time : &at_end);
    else
      write_header(output_stream(writer->results_file), &run->system);
  }
  const size_t held = writer->inputs_file || writer->results_file ? part->capacity : 0;
  return (writer->inputs = allocate(held * run->system.names.count, sizeof(double))) &&
         (writer->results = allocate(held * ensemble_rows(run), sizeof(double))) &&
         (writer->end_times = allocate(held, sizeof(double))) && (writer->outcomes = allocate(held, sizeof(int)));
}

static bool fetch_rows(const batch *part, weft_buffer *buffer, size_t rows, double *values) {
  for (size_t row = 0; row < rows; row++)
    if (!read_reals(part->run->engine.stream, batch_row(part, buffer, row), values + row * part->count)) return false;
  return true;
}

static void write_records(FILE *stream, const batch *part, size_t rows, const double *values) {
  const bool single = part->run->engine.precision == WEFT_F32;
  for (size_t sample = 0; sample < part->count; sample++) {
    for (size_t row = 0; row < rows; row++) {
      const double value = values[row * part->count + sample];
      if (single)
        fwrite_unlocked(&(float){(float)value}, sizeof(float), 1, stream);
      else
        fwrite_unlocked(&value, sizeof value, 1, stream);
    }
  }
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
static void write_lines(const sample_writer *writer, const batch *part, size_t sample) {
  const ensemble *run = part->run;
  const int status = writer->outcomes[sample] % STATUS_CODES;
  const double end = writer->end_times[sample];
  row_writer row = {.stream = output_stream(writer->results_file)};
  for (size_t time = 0; time < run->time_count; time++) {
    const bool reached = status == ODE_DONE || fabs(run->times[time] - run->start) <= fabs(end - run->start);
    row_integer(&row, part->first + (int64_t)sample);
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

bool samples_add(sample_writer *writer, const batch *part) {
  const ensemble *run = part->run;
  const bool as_text = writer->results_file && !is_npy(writer->results_path);
  if ((writer->inputs_file || as_text) && !fetch_rows(part, part->inputs, run->system.names.count, writer->inputs))
    return false;
  if (writer->inputs_file)
    write_records(output_stream(writer->inputs_file), part, run->system.names.count, writer->inputs);
  if (!writer->results_file) return true;
  if (!fetch_rows(part, part->results, ensemble_rows(run), writer->results)) return false;
  if (!as_text) {
    write_records(output_stream(writer->results_file), part, ensemble_rows(run), writer->results);
    return true;
  }
  if (!fetch_rows(part, part->end_times, 1, writer->end_times)) return false;
  if (weft_read(run->engine.stream, part->outcomes, writer->outcomes, part->count * sizeof(int)) != WEFT_OK)
    return complain_weft();
  for (size_t sample = 0; sample < part->count; sample++) write_lines(writer, part, sample);
  return true;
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
