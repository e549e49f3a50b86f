/* JSON output on Jansson, for the values that it refuses: print_json(json_pack("{s:o}", "mean", json_from_real(x))). */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include <jansson.h>
#include <stdbool.h>

/* JSON has no NaN or infinity, so those become null. */
json_t *json_from_real(double value);
json_t *json_from_reals(const double *values, size_t count);

/* NULL becomes null. In a text that is not UTF-8, as a file's name may be, the bytes beyond ASCII become '?'. */
json_t *json_from_text(const char *text);

/* False, with a complaint, for NULL and once memory has run short. So the calls that build a document need no checks.
 */
bool json_is_whole(const json_t *document);

/* Prints a whole document on standard output, at full precision, and frees it. */
bool print_json(json_t *document);

#endif
