/* Options, included files, the places that errors name, and what the dialect refuses. */
#include <sys/stat.h>

#include "harness.h"

#define ANSWER_KERNEL "KERNEL(k, OUT(int, x)) { EACH_INDEX(i) x[i] = ANSWER; }"

static int answer(weft_module *module) {
  weft_buffer *x = zeros(WEFT_I32, 1);
  OK(weft_launch(stream, weft_module_kernel(module, "k"), weft_range(1), x));
  weft_module_destroy(module);
  return *(int *)download(x);
}

static weft_module *from(const char *text, const char *options) {
  return weft_module_from_string(device, "mine.weft", text, options);
}

/* Each compiler writes a place in its own way. */
static void check_place(const char *file, int line) {
  if (!strstr(weft_error(), format("%s:%d:", file, line)) && !strstr(weft_error(), format("%s(%d)", file, line)) &&
      !strstr(weft_error(), format("line %d of %s", line, file)))
    FAIL("line %d of %s is not in: %s", line, file, weft_error());
}

static void defines_reach_the_kernel_and_no_shell(void) {
  EQUAL(answer(from(ANSWER_KERNEL,
                    "\t-Dreal=double -DON -D 'TWICE(x)=(2 * (x))' -DANSWER=0 \"-DANSWER=TWICE(ON + sizeof(real))\"")),
        18);
  EQUAL(answer(from(ANSWER_KERNEL, "--fast-math '-DANSWER=sizeof \"$(exit); `id`\"'")), 14);
}

static void wrong_options_are_refused(void) {
  NOT_MADE(from("", "-O3"), WEFT_INVALID, "\"-O3\" is no option");
  NOT_MADE(from("", "-D'A=1"), WEFT_INVALID, "quote");
  NOT_MADE(from("", "-D1x"), WEFT_INVALID, "macro's name");
  NOT_MADE(from("", "'-DA=1\n#include <x>'"), WEFT_INVALID, "end of its line");
  NOT_MADE(from("", "-I"), WEFT_INVALID, "nothing follows");
}

static void an_unknown_kernel_lists_those_that_exist(void) {
  weft_module *module = MADE(from("KERNEL(second) {}\nKERNEL(first) {}", NULL));
  NOT_MADE(weft_module_kernel(module, "third"), WEFT_INVALID, "mine.weft", "\"third\"", "second, first");
  CHECK(weft_module_kernel_at(module, 1) == weft_module_kernel(module, "first") && !weft_module_kernel_at(module, 2));
  NOT_MADE(weft_module_kernel(MADE(from("", NULL)), "any"), WEFT_INVALID, "it has none");
}

static void includes_are_found_and_guards_respected(void) {
  const char *top = format("%s/a b \"é\"", temporary_folder());
  CHECK(mkdir(top, 0700) == 0 && mkdir(format("%s/lib", top), 0700) == 0);
  write_text(format("%s/once.h", top), "#pragma once\n#include \"once.h\"\nenum { ONE = 1 };");
  write_text(format("%s/lib/guarded.h", top),
             "#ifndef G\n#define G\n#include \"../once.h\"\n#include <guarded.h>\nenum { TEN = 10 };\n#endif\n");
  const char *path = write_text(format("%s/main.weft", top),
                                "\xEF\xBB\xBF#include \"once.h\" // a comment\r\n  # /* */ include <guarded.h>\r\n"
                                "/*\r\n#include \"commented.h\"\r\n*/\r\n#if 0\r\n#include \"absent.h\"\r\n#endif\r\n"
                                "#define ANSWER ONE + \\\r\n TEN + 100 * __LINE__\r\n" ANSWER_KERNEL);
  EQUAL(answer(weft_module_load(device, path, format("-I'%s/lib'", top))), 1111);
}

static void a_table_can_include_a_users_file(void) {
  const char *path =
      write_text(format("%s/model.weft", temporary_folder()), "#include \"shared.h\"\n#define ANSWER (BASE + 2)");
  const weft_file files[] = {{"app/main.weft", "#include \"../model\"\n" ANSWER_KERNEL, NULL},
                             {"shared.h", "#define BASE 40", NULL},
                             {"model", NULL, path},
                             {0}};
  EQUAL(answer(weft_module_from_files(device, files, "app/main.weft", NULL)), 42);
  NOT_MADE(weft_module_from_files(device, files, "other", NULL), WEFT_UNAVAILABLE, "no entry other");
}

static void errors_name_the_users_file_and_line(void) {
  const char *folder = temporary_folder();
  write_text(format("%s/part.h", folder),
             "\n\nFUNCTION int f(int new) {\n#if BAD == 1\nreturn missing;\n#endif\nreturn new; }\n");
  const char *path =
      write_text(format("%s/main.weft", folder), "#if 0\n#include \"part.h\"\n#else\n#include \"part.h\"\n#endif\n"
                                                 "KERNEL(k, OUT(int, x)) {\n  EACH_INDEX(i)\n    x[i] = half;\n}\n");
  NOT_MADE(weft_module_load(device, path, "-DBAD=1"), WEFT_COMPILE_FAILED, "main.weft does not compile", "missing");
  check_place("part.h", 5);
  check_place("main.weft", 8);
  CHECK(strstr(weft_error(), "half") && !strstr(weft_error(), "weft_name_"));
}

static void includes_that_cannot_work_are_errors(void) {
  const char *folder = temporary_folder(), *loop = write_text(format("%s/loop.weft", folder), "#include \"loop.weft\"");
  NOT_MADE(from("\n#include \"absent.h\"", NULL), WEFT_COMPILE_FAILED, "absent.h is not there");
  check_place("mine.weft", 2);
  NOT_MADE(from("#include <math.h>", NULL), WEFT_COMPILE_FAILED, "<math.h>", "no system headers");
  NOT_MADE(from("#define F \"x.h\"\n#include F", NULL), WEFT_COMPILE_FAILED, "no macro");
  NOT_MADE(weft_module_load(device, loop, NULL), WEFT_COMPILE_FAILED, "includes itself");
  NOT_MADE(weft_module_load(device, folder, NULL), WEFT_UNAVAILABLE, "Is a directory");
  NOT_MADE(weft_module_load(device, "/proc/self/cmdline", NULL), WEFT_UNAVAILABLE, "UTF-8");
}

static void what_would_differ_between_devices_does_not_compile(void) {
  const char *const cases[][3] = {
      {"GROUP(4), ", "EACH_ITEM { return; }", "a phase cannot hold"},
      {"GROUP(4), ", "EACH_ITEM EACH_ITEM x[0] = 1;", "a phase cannot hold"},
      {"GROUP(4), ", "PRIVATE(int, v); EACH_ITEM x[0] = group_sum(v);", "a phase cannot hold"},
      {"GROUP(4), ", "const int id = local_id(0);", "inside a phase"},
      {"GROUP(4), ", "PRIVATE(int, v); MY(v) = 1;", "inside a phase"},
      {"GROUP(4), ", "atomic_add(x, 1);", "inside a phase"},
      {"GROUP(6), ", "PRIVATE(int, v); subgroup_sum(4, v, v);", "width of a subgroup"},
      {"", "EACH_ITEM x[0] = 1;", "without GROUP"},
      {"", "EACH_INDEX(i) x[i] = group_id(0);", "without GROUP"},
      {"SHARED(int, s, 4), ", "", "without GROUP"},
      {"VALUE(bool, b), ", "", "bool has no portable size"},
      {"IN(int, y), ", "EACH_INDEX(i) y[i] = 1;", "mine.weft"},
      {"", "int decltype = 1;", "mine.weft"},
      {"GROUP(128, 64), ", "", format("allows %d items", traits->max_group_size)},
      {"GROUP(4), SHARED(float, s, 1 << 23), ", "", format("allows %zu bytes", traits->shared_bytes)}};
  for (size_t i = 0; i < LENGTH(cases); i++) {
    context("%s%s", cases[i][0], cases[i][1]);
    NOT_MADE(from(format("\nKERNEL(k, %sOUT(int, x)) { %s }", cases[i][0], cases[i][1]), NULL), WEFT_COMPILE_FAILED,
             cases[i][2]);
    check_place("mine.weft", 2);
  }
}

TEST_MAIN(TEST(defines_reach_the_kernel_and_no_shell), TEST(wrong_options_are_refused),
          TEST(an_unknown_kernel_lists_those_that_exist), TEST(includes_are_found_and_guards_respected),
          TEST(a_table_can_include_a_users_file), TEST(errors_name_the_users_file_and_line),
          TEST(includes_that_cannot_work_are_errors), TEST(what_would_differ_between_devices_does_not_compile))
