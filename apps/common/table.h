/* CSV files, on libcsv. A program that uses this names `csv` among its libraries in configure.ac. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include <stdint.h>
#include <stdio.h>

#include "program.h"

/* ---- Reading ---- */

typedef struct table table;

/* The header is the first row that has all the names in `required`: at least one, and NULL after the last. Letter case
 * does not matter, and a space or hyphen stands for an underscore. Commas, semicolons, tabs, bars or spaces separate
 * the cells. Rows above the header, blank rows and rows that start with '#' are skipped. There may be no rows at all.
 */
table *table_read(const char *path, const char *const *required);
void table_free(table *data);

/* The same for a file that need not fit in memory: it checks and counts the rows, and keeps only the header. Then
 * table_seek reads the file again up to a row, for the calls below that take one; go through the rows in order.
 * A pipe cannot be read again, and is kept whole. */
table *table_scan(const char *path, const char *const *required);
bool table_seek(table *data, size_t row);

size_t table_rows(const table *data);
size_t table_columns(const table *data);

/* The column of that name, or -1. */
int table_find(const table *data, const char *name);

/* The same, but it complains if the header has none, or more than one. */
int table_find_once(const table *data, const char *name);

/* A column's name and its cells as the file has them, for passing through. */
const char *table_name(const table *data, size_t column);
const char *table_cell(const table *data, size_t row, size_t column);

/* A cell's finite number. A decimal comma is read where it is unambiguous. */
bool table_number(const table *data, size_t row, size_t column, double *value);

/* A new array of those for a whole column of table_read's, which the caller frees. */
double *table_numbers(const table *data, const char *name);

/* Says "FILE, line 7, column spin: message", for a value that is a number but a wrong one. Returns false. */
PRINTF_LIKE(4) bool table_complain(const table *data, size_t row, const char *name, const char *format, ...);

/* ---- Writing: row_writer row = {.stream = stdout}; then cells, and row_end after each row ---- */

typedef struct {
  FILE *stream;
  bool started;
} row_writer;

/* Quoted where needed. A text that a spreadsheet would run as a formula gets an apostrophe before it. */
void row_text(row_writer *row, const char *text);

/* Numbers that read back exactly. */
void row_real(row_writer *row, double value);
void row_float(row_writer *row, float value);
void row_integer(row_writer *row, int64_t value);

void row_end(row_writer *row);

#endif
