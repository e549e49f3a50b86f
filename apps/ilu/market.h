/* The parser of Matrix Market. A function that fails has said why, with the file and the line. */
#ifndef ILU_MARKET_H
#define ILU_MARKET_H

#include "common/program.h"
#include "matrix.h"
#include "pieces.h"

typedef enum { MARKET_GENERAL, MARKET_SYMMETRIC, MARKET_SKEW } market_symmetry;

typedef struct {
  int64_t rows, columns, promised;
  int64_t block[2];               /* from Flow's comment */
  int64_t sizes_line, block_line; /* the second is 0 without that comment */
  market_symmetry mirror;
  bool has_banner, is_array, is_pattern;
} market_header;

typedef struct {
  market_header header;
  bool is_done;

  /* The rest is market.c's. */
  pieces file;
  char *at;
  char separator;    /* a spreadsheet's, or 0 */
  int64_t taken;     /* of the promised entries */
  matrix_entry next; /* its line is that of `at` */
} market_reader;

/* Reads up to the line with the sizes. Close the reader after a failure too. */
bool market_open(market_reader *in, const char *path);

/* Appends the entries of about a megabyte of text, with their mirror images. Call it until `is_done`. */
bool market_read_piece(market_reader *in, entry_list *entries);

void market_close(market_reader *in);

/* Complains of a line, and is false. */
PRINTF_LIKE(3) void market_report(const char *path, int64_t line, const char *format, ...);
#define market_reject(...) (market_report(__VA_ARGS__), always_false())

#endif
