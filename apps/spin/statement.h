/* The lines of `input` and `.mat` files, "category[i]:keyword[j] = value !unit", and their values. */
#ifndef SPIN_STATEMENT_H
#define SPIN_STATEMENT_H

#include "common/program.h"
#include "settings.h"

typedef struct {
  const char *path;
  int line;
  char name[128];                 /* "category[i]:keyword[j]", for messages */
  const char *category, *keyword; /* in lower case, without indices */
  int64_t index[2];               /* from 1; 0 where there is none */
  const char *value, *unit;       /* without white space; "" where there is none */
  const char *text;               /* the value with its inner spaces */
} statement;

/* Calls `take` for each statement of a file, until that fails. */
bool statements_read(const char *path, bool (*take)(const statement *line, void *context), void *context);

/* Say "FILE, line 7: sim:temperature message". */
PRINTF_LIKE(3) void statement_say(bool fails, const statement *line, const char *format, ...);
#define statement_notify(...) statement_say(false, __VA_ARGS__)
#define statement_complain(...) (statement_say(true, __VA_ARGS__), always_false())

typedef enum { NO_UNIT, LENGTH, ENERGY, MOMENT, FIELD, TIME, TEMPERATURE, ANGLE } quantity;

/* One keyword. Set one target. A table ends with {0}. */
typedef struct {
  const char *name;
  bool *flag;
  int64_t *integer;
  double *real;
  double *triple; /* three reals, or one for all three */
  direction *direction;
  int *choice; /* an index into `choices`, which ends with NULL */
  char **text;
  bool label; /* in place of a target: any value will do */

  const char *const *choices;
  quantity unit;
  double min, max; /* inclusive, in the first unit of the quantity; for a direction, `max` is the last kind allowed */
  bool *given;
} keyword;

/* The table's entry of that name, or NULL. */
const keyword *keyword_find(const keyword *table, const char *name);

/* Checks the statement's value and stores it. Given NULL it refuses the statement by name. */
bool keyword_apply(const keyword *entry, const statement *line);

#endif
