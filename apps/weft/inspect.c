/* Finds what no compiler refuses and yet differs between devices, with clang-query on the text that the CPU compiles.
 */
#include <stdlib.h>
#include <string.h>

#include "external.h"
#include "findings.h"

/* A phase is the loop that declares weft_phase. */
#define PHASE "forStmt(hasLoopInit(declStmt(has(varDecl(hasName(\"weft_phase\"))))))"
#define IN_PHASE "hasAncestor(" PHASE ")"
#define IN_BODY "hasAncestor(functionDecl(matchesName(\"::body_weft_entry_\")))"
#define NAMES(variable) "ignoringParenImpCasts(declRefExpr(to(varDecl(" variable "))))"
#define IS_MINE "hasIndex(hasDescendant(declRefExpr(to(varDecl(hasName(\"weft_x\"))))))"
#define GROUPS_OWN NAMES("hasLocalStorage(), unless(" IN_PHASE ")")
#define IS_ARRAY "ignoringParenImpCasts(hasType(hasCanonicalType(arrayType())))"
#define A_PARAMETER \
  "declRefExpr(to(varDecl(hasType(hasCanonicalType(pointerType())), unless(matchesName(\"::weft_\")))))"

/* An assignment, increment or decrement of a target. */
#define CHANGES(target)                                         \
  "anyOf(binaryOperator(isAssignmentOperator(), hasLHS(" target \
  ")), unaryOperator(hasAnyOperatorName(\"++\", \"--\"), hasUnaryOperand(" target ")))"
#define PLAIN_VARIABLE                                                                                               \
  "ignoringParenImpCasts(anyOf(" GROUPS_OWN ", memberExpr(unless(isArrow()), hasObjectExpression(" GROUPS_OWN ")), " \
  "arraySubscriptExpr(unless(" IS_MINE "), hasBase(expr(" IS_ARRAY ", " GROUPS_OWN ")))))"
#define ELEMENT \
  "anyOf(unaryOperator(hasOperatorName(\"*\")), arraySubscriptExpr(hasBase(ignoringParenImpCasts(" A_PARAMETER "))))"
#define MEMORY                           \
  "ignoringParenImpCasts(anyOf(" ELEMENT \
  ", memberExpr(anyOf(isArrow(), hasObjectExpression(ignoringParenImpCasts(" ELEMENT "))))))"
#define POLLS "hasCondition(expr(anyOf(hasDescendant(" LOADS "), " LOADS ")))"
#define LOADS "callExpr(callee(functionDecl(matchesName(\"::weft_load_\"))))"

static const struct {
  const char *matcher, *text;
  bool hangs;
} RULES[] = {{"match expr(" CHANGES(PLAIN_VARIABLE) ", " IN_PHASE ")",
              "a phase changes a variable of the group's; make it PRIVATE, and combine it with a collective", false},
             {"match expr(" CHANGES(MEMORY) ", " IN_BODY ", unless(" IN_PHASE "))",
              "a store outside a phase; put it in EACH_FIRST(1)", false},
             {"match stmt(anyOf(whileStmt(" POLLS "), doStmt(" POLLS "), forStmt(" POLLS ")), " IN_PHASE ")",
              "an item waits inside a phase; poll between phases, with group_any", true}};

/* Each match is a line of "file:line:column: note: "root" binds here". */
static bool read_matches(findings *found, FILE *output, size_t rule) {
  char *line = NULL;
  size_t room = 0;
  bool added = true;
  for (rewind(output); added && getline(&line, &room, output) > 0;) {
    const char *end = strstr(line, ": note: \"root\" binds here");
    const char *column = end ? memrchr(line, ':', (size_t)(end - line)) : NULL;
    if (!column) continue;
    found->may_hang |= RULES[rule].hangs;
    added = findings_add(found, format_text("%.*s", (int)(column - line), line), format_text("%s", RULES[rule].text));
  }
  free(line);
  return added && read_to_end(output);
}

static bool apply_rule(findings *found, const nameless_file *source, size_t rule) {
  nameless_file output;
  if (!nameless_open(&output, "", 0)) return false;
  const char *const words[] = {"clang-query", "-c", RULES[rule].matcher, source->path, "--", "-x", "c",
                               "-std=gnu11",  "-w", "-Ulinux",           "-Uunix",     NULL};
  const bool done = run_external("check", words, output.stream) && read_matches(found, output.stream, rule);
  fclose(output.stream);
  return done;
}

bool inspect_source(findings *found, const char *path, const char *options) {
  weft_report *report = weft_compile("cpu", path, options);
  if (!report) return complain_weft();
  found->groups_talk = strstr(strstr(report->source, "\"<options>\""), "load_acquire");
  nameless_file source;
  bool done = nameless_open(&source, report->source, strlen(report->source));
  for (size_t rule = 0; done && rule < COUNT_OF(RULES); rule++) done = apply_rule(found, &source, rule);
  if (source.stream) fclose(source.stream);
  weft_report_destroy(report);
  return done;
}
