/* Finds what no compiler refuses and yet differs between devices, with clang-query on the text that the CPU compiles.
 */
#include <stdlib.h>
#include <string.h>

#include "external.h"
#include "findings.h"

/* A path is a name and up to three members or indices, and a phase the loop that declares weft_phase. The runtime's own
 * names start with weft_. Each match is bound to the number of its rule. */
#define LONGER(path, longer)                                                                                     \
  "let " longer " ignoringParenImpCasts(anyOf(" path ", memberExpr(unless(isArrow()), hasObjectExpression(" path \
  ")), arraySubscriptExpr(hasBase(expr(isArray, " path ")))))\n"
#define PATHS_FROM(root, paths) LONGER(root, paths "1") LONGER(paths "1", paths "2") LONGER(paths "2", paths)
#define CHANGES(target)                                         \
  "anyOf(binaryOperator(isAssignmentOperator(), hasLHS(" target \
  ")), unaryOperator(hasAnyOperatorName(\"++\", \"--\"), hasUnaryOperand(" target ")))"
#define POINTED_TO(pointer)                                                                           \
  "ignoringParenImpCasts(anyOf(unaryOperator(hasOperatorName(\"*\"), hasUnaryOperand(" pointer ")), " \
  "arraySubscriptExpr(hasBase(" pointer ")), memberExpr(isArrow(), hasObjectExpression(" pointer "))))"
#define OFFSET_FROM(pointer)                                                                                         \
  "ignoringParenCasts(anyOf(" pointer ", binaryOperator(hasAnyOperatorName(\"+\", \"-\"), hasEitherOperand(" pointer \
  ")), unaryOperator(hasOperatorName(\"&\"), hasUnaryOperand(" POINTED_TO(pointer) "))))"
#define CALL_THAT_CHANGES(argument) \
  "callExpr(forEachArgumentWithParam(" argument ", parmVarDecl().bind(\"given\")), callee(changer))"

/* clang-format off */
static const char SCRIPT[] =
    "set bind-root false\n"
    "let phase forStmt(hasLoopInit(declStmt(has(varDecl(hasName(\"weft_phase\"))))))\n"
    "let inPhase hasAncestor(phase)\n"
    "let inBody hasAncestor(functionDecl(matchesName(\"::body_weft_entry_\")))\n"
    "let isArray ignoringParenImpCasts(hasType(hasCanonicalType(arrayType())))\n"

    /* A helper with no phases that stores through the parameter in question. */
    "let given ignoringParenImpCasts(declRefExpr(to(parmVarDecl(equalsBoundNode(\"given\")))))\n"
    "let givenElement " POINTED_TO("given") "\n"
    PATHS_FROM("givenElement", "givenMemory")
    "let changer functionDecl(unless(hasDescendant(phase)), hasDescendant(expr(" CHANGES("givenMemory") ")))\n"

    "let groupsName ignoringParenImpCasts(declRefExpr(to(varDecl(hasLocalStorage(), unless(inPhase), "
        "unless(isExpandedFromMacro(\"PRIVATE\"))))))\n"
    PATHS_FROM("groupsName", "groupsOwn")
    "let groupsAddress ignoringParenImpCasts(anyOf(expr(isArray, groupsOwn), "
        "unaryOperator(hasOperatorName(\"&\"), hasUnaryOperand(groupsOwn))))\n"
    "match expr(anyOf(" CHANGES("groupsOwn") ", " CALL_THAT_CHANGES("groupsAddress") "), inPhase).bind(\"0\")\n"

    "let pointer ignoringParenImpCasts(declRefExpr(to(varDecl(hasType(hasCanonicalType(pointerType())), "
        "unless(matchesName(\"::weft_\"))))))\n"
    "let address " OFFSET_FROM("pointer") "\n"
    "let element anyOf(" POINTED_TO("address") ", ignoringParens(unaryOperator(hasOperatorName(\"*\"))))\n"
    PATHS_FROM("element", "memory")
    "match expr(anyOf(" CHANGES("memory") ", " CALL_THAT_CHANGES("address") "), inBody, unless(inPhase)).bind(\"1\")\n"

    "let load callExpr(callee(functionDecl(matchesName(\"::weft_load_\"))))\n"
    "let polls expr(anyOf(load, hasDescendant(load)))\n"
    "match stmt(anyOf(whileStmt(hasCondition(polls)), doStmt(hasCondition(polls)), forStmt(hasCondition(polls))), "
        "inPhase).bind(\"2\")\n";
/* clang-format on */

enum { WAITING = 2 };
static const char *const RULES[] = {
    "a phase changes a variable of the group's; make it PRIVATE, and combine it with a collective",
    "a store outside a phase; put it in EACH_FIRST(1)",
    [WAITING] = "an item waits inside a phase; poll between phases, with group_any"};

/* Each match is a line of "file:line:column: note: "RULE" binds here". */
static bool read_matches(findings *found, FILE *output) {
  static const char NOTE[] = ": note: \"";
  char *line = NULL;
  size_t room = 0;
  bool added = true;
  for (rewind(output); added && getline(&line, &room, output) > 0;) {
    const char *end = strstr(line, "\" binds here") ? strstr(line, NOTE) : NULL;
    const char *column = end ? memrchr(line, ':', (size_t)(end - line)) : NULL;
    const size_t rule = column ? (size_t)(end[strlen(NOTE)] - '0') : SIZE_MAX;
    if (rule >= COUNT_OF(RULES)) continue;
    found->may_hang |= rule == WAITING;
    added = findings_add(found, format_text("%.*s", (int)(column - line), line), format_text("%s", RULES[rule]));
  }
  free(line);
  return added && read_to_end(output);
}

bool inspect_source(findings *found, const char *path, const char *options) {
  setenv("WEFT_DEBUG", "1", 1); /* only the text is wanted, and this compile is the quickest */
  weft_report *report = weft_compile("cpu", path, options);
  if (!report) return complain_weft();
  found->groups_talk = strstr(strstr(report->source, "\"<options>\""), "load_acquire");
  nameless_file source = {0}, script = {0}, output = {0};
  const char *const words[] = {"clang-query", "-f",         script.path, source.path, "--",     "-x",
                               "c",           "-std=gnu11", "-w",        "-Ulinux",   "-Uunix", NULL};
  const bool done = nameless_open(&source, report->source, strlen(report->source)) &&
                    nameless_open(&script, SCRIPT, strlen(SCRIPT)) && nameless_open(&output, "", 0) &&
                    run_external("check", words, output.stream) && read_matches(found, output.stream);
  nameless_close(&source);
  nameless_close(&script);
  nameless_close(&output);
  weft_report_destroy(report);
  return done;
}
