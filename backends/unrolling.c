/* Looks through PTX for the loops that unrolling.h describes. It errs on the side of finding one. */
#include "unrolling.h"

#include <stdlib.h>
#include <string.h>

enum { SUM = 1, SIGNED = 2, SUSPECT = 4 }; /* what a register may hold; the last is a predicate */
enum { OPERANDS = 3, KINDS = 8, MARKS = KINDS * 4096 };

/* Registers are named as in %p1 and %rd12. Far apart in a huge function two share a mark, which can only add to it. */
static size_t place_of(const char *name) {
  static const char *const kinds[] = {"rd", "rs", "r", "fd", "f", "p"};
  for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
    if (strncmp(name, kinds[kind], strlen(kinds[kind])) == 0)
      return (strtoul(name + strlen(kinds[kind]), NULL, 10) * KINDS + kind + 1) % MARKS;
  return 0;
}

static bool is(const char *instruction, const char *start) { return strncmp(instruction, start, strlen(start)) == 0; }

static unsigned result_mark(const char *instruction, unsigned left, unsigned right) {
  if (is(instruction, "add.") || is(instruction, "sub.")) return SUM;
  if (is(instruction, "neg.") || is(instruction, "abs.")) return SIGNED;
  if (is(instruction, "mov.") || is(instruction, "not.pred")) return left;
  const bool is_suspect = (left & SUM && right & SIGNED) || (left & SIGNED && right & SUM);
  return is(instruction, "setp.") && is_suspect ? SUSPECT : 0;
}

/* A register can be used above the line that sets it, so the passes go on until one learns nothing. */
static bool function_has_signed_bound(const char *start, const char *end) {
  unsigned char marks[MARKS] = {0};
  for (bool learnt = true; learnt;) {
    learnt = false;
    for (const char *line = start, *next; line < end; line = next) {
      line += strspn(line, " \t\n");
      next = strchrnul(line, '\n');
      size_t places[OPERANDS] = {0};
      const char *name = line;
      for (int k = 0; k < OPERANDS && (name = memchr(name, '%', (size_t)(next - name))); k++)
        places[k] = place_of(++name);
      if (*line == '@' && marks[places[0]] & SUSPECT) return true;
      const unsigned added = places[0] ? result_mark(line, marks[places[1]], marks[places[2]]) & ~marks[places[0]] : 0;
      marks[places[0]] |= added;
      learnt |= added != 0;
    }
  }
  return false;
}

bool weft_ptx_has_signed_bound(const char *ptx) {
  for (const char *end; (end = strstr(ptx, "\n}\n")); ptx = end + 1)
    if (function_has_signed_bound(ptx, end)) return true;
  return false;
}
