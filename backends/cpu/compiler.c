/* Runs the system's C compiler, with no shell, in a folder of its own. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"

#define WORKSHOP "weft-compiling-"
enum { ABANDONED_SECONDS = 3600 };

static bool is_program(const char *path, struct stat *status) {
  return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool find_program(const char *name, char path[PATH_MAX], struct stat *status) {
  if (strchr(name, '/')) return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, status);
  const char *folders = getenv("PATH");
  for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += strspn(at, ":")) {
    const int length = (int)strcspn(at, ":");
    if (length && snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX && is_program(path, status))
      return true;
    at += length;
  }
  return false;
}

/* The identity is the file's size, time and path, so no process runs to learn it. */
void weft_cpu_find_compiler(weft_target *target) {
  const char *chosen = secure_getenv("WEFT_CC");
  const bool is_chosen = chosen && *chosen;
  char path[PATH_MAX];
  struct stat status;
  for (const char *const *name = is_chosen ? (const char *[]){chosen, NULL}
                                           : (const char *[]){"cc", "gcc", "clang", NULL};
       *name; name++) {
    if (!find_program(*name, path, &status)) continue;
    if (snprintf(target->program, sizeof target->program, "%s", path) >= (int)sizeof target->program) continue;
    snprintf(target->compiler, sizeof target->compiler, "%ld.%ld.%ld %.440s", (long)status.st_size,
             (long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, path);
    return;
  }
  weft_device_info *info = &target->traits.info;
  if (is_chosen)
    snprintf(info->problem, sizeof info->problem, "the C compiler that WEFT_CC names, %s, is not there", chosen);
  else
    snprintf(info->problem, sizeof info->problem, "no C compiler is on the PATH: install gcc or clang, or set WEFT_CC");
}

typedef struct {
  char folder[PATH_MAX - 32];
  char source[PATH_MAX], object[PATH_MAX], log[PATH_MAX], dump[PATH_MAX];
  bool is_clang, mistakes_masks; /* what the compiler is */
} workshop;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(path);
  return 0;
}

static void remove_folder(const char *folder) { nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

/* A process that is killed while it compiles leaves its workshop, for a later compile of the same user to remove. */
static void remove_abandoned(const char *parent) {
  char pattern[PATH_MAX];
  glob_t found;
  snprintf(pattern, sizeof pattern, "%s/" WORKSHOP "??????", parent);
  if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0) return;
  for (char **folder = found.gl_pathv; *folder; folder++) {
    struct stat status;
    if (lstat(*folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        time(NULL) - status.st_mtime > ABANDONED_SECONDS)
      remove_folder(*folder);
  }
  globfree(&found);
}

static bool open_workshop(workshop *shop, const char *parent, const weft_source *source) {
  remove_abandoned(parent);
  if (snprintf(shop->folder, sizeof shop->folder, "%s/" WORKSHOP "XXXXXX", parent) >= (int)sizeof shop->folder ||
      !mkdtemp(shop->folder))
    return false;
  snprintf(shop->source, sizeof shop->source, "%s/module.c", shop->folder);
  snprintf(shop->object, sizeof shop->object, "%s/module", shop->folder);
  snprintf(shop->log, sizeof shop->log, "%s/log", shop->folder);
  snprintf(shop->dump, sizeof shop->dump, "%s/dump", shop->folder);
  FILE *file = fopen(shop->source, "we");
  const bool written = file && fputs(source->prelude, file) >= 0 && fputs(source->text, file) >= 0;
  if (file && fclose(file) == 0 && written) return true;
  const int error = errno;
  remove_folder(shop->folder);
  errno = error;
  return false;
}

/* clang-format off */
static const char *const common_flags[] = {
    "-std=gnu11", "-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-fsigned-char", "-nostdinc",
#if defined __x86_64__
    "-march=native", "-mprefer-vector-width=512", "-fcf-protection=none",
#else
    "-mcpu=native",
#endif
    "-fPIC", "-shared", "-pipe", "-fvisibility=hidden", "-fno-plt", "-fno-stack-protector", "-fstack-usage",
    "-Ulinux", "-Uunix", "-Wno-psabi", "-Werror=implicit-function-declaration", "-Werror=implicit-int",
    "-Werror=incompatible-pointer-types", "-Werror=int-conversion", "-Werror=return-type", "-Wl,--no-undefined", NULL};
static const char *const gcc_flags[] = {
    "-ftrack-macro-expansion=0", "-fno-diagnostics-show-caret", "-fmax-errors=8", "-Werror=discarded-qualifiers",
    "-Wno-builtin-declaration-mismatch",
    /* These two would move a phase's x loop from its innermost place, where it becomes SIMD. */
    "-fno-loop-interchange", "-fno-loop-unroll-and-jam",
    /* A short row of items is unrolled whole, which keeps shared tiles in registers. */
    "--param=max-completely-peeled-insns=400", NULL};
static const char *const clang_flags[] = {
#if defined __x86_64__ && defined __GLIBC__
    "-fveclib=libmvec",
#endif
    "-fno-caret-diagnostics", "-fmacro-backtrace-limit=1", "-ferror-limit=8", "-Wno-everything", NULL};
/* clang-format on */

static const char **add_words(const char **to, const char *const *words) {
  while (*words) *to++ = *words++;
  return to;
}

/* The compiler's own temporary files go to the workshop too, and its messages are in English, as they are parsed. */
static int spawn(pid_t *child, const workshop *shop, const char *const *words) {
  size_t count = 0;
  while (environ && environ[count]) count++;
  const char **variables = calloc(count + 3, sizeof *variables);
  if (!variables) return ENOMEM;
  char temporary[PATH_MAX];
  snprintf(temporary, sizeof temporary, "TMPDIR=%s", shop->folder);
  const char **next = add_words(variables, (const char *[]){temporary, "LC_ALL=C", NULL});
  for (size_t i = 0; i < count; i++)
    if (strncmp(environ[i], "TMPDIR=", 7) != 0 && strncmp(environ[i], "LC_ALL=", 7) != 0) *next++ = environ[i];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!error)
    error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, shop->log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawn(child, words[0], &actions, NULL, (char *const *)words, (char *const *)variables);
  posix_spawn_file_actions_destroy(&actions);
  free(variables);
  return error;
}

static char *read_product(const workshop *shop, const char *name, size_t *size) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", shop->folder, name);
  return weft_read_file(open(path, O_RDONLY | O_CLOEXEC), INT_MAX, size);
}

/* The notes are the compiler's table of each function's stack. */
static weft_status collect(const workshop *shop, weft_binary *binary) {
  size_t size = 0;
  char *notes = read_product(shop, "module.su", &size);
  if (!notes && errno == ENOMEM) return weft_out_of_memory();
  char *whole = realloc(binary->bytes, binary->code_size + size + 1);
  if (whole) {
    memcpy(whole + binary->code_size, notes ? notes : "", size + 1);
    binary->bytes = whole;
    binary->size = binary->code_size + size;
  }
  free(notes);
  return whole ? WEFT_OK : weft_out_of_memory();
}

/* Leaves the compiler's messages in the binary's log. A program that ignores SIGCHLD gets an outcome of 0. */
static weft_status run(const workshop *shop, const char *const *words, const weft_source *source, weft_binary *binary,
                       int *outcome) {
  pid_t child;
  *outcome = 0;
  const int error = spawn(&child, shop, words);
  if (error) return weft_fail(WEFT_UNAVAILABLE, "the C compiler %s does not start: %s", words[0], strerror(error));
  while (waitpid(child, outcome, 0) < 0 && errno == EINTR) continue;
  size_t size;
  free(binary->log);
  binary->log = read_product(shop, "log", &size);
  if (!WIFSIGNALED(*outcome)) return binary->log ? WEFT_OK : weft_out_of_memory();
  return weft_fail(WEFT_UNAVAILABLE, "the C compiler was killed while compiling %s: %s", source->name,
                   strsignal(WTERMSIG(*outcome)));
}

/* Its name tells nothing of a link or a script. */
static weft_status ask_version(workshop *shop, const weft_target *target, const weft_source *source,
                               weft_binary *binary) {
  int outcome;
  WEFT_TRY(run(shop, (const char *[]){target->program, "-v", NULL}, source, binary, &outcome));
  const char *gcc = strstr(binary->log, "\ngcc version ");
  shop->is_clang = strstr(binary->log, "clang version ");
  shop->mistakes_masks = !shop->is_clang && (!gcc || strtol(gcc + strlen("\ngcc version "), NULL, 10) < 14);
  return WEFT_OK;
}

static weft_status run_compiler(const workshop *shop, const weft_target *target, const weft_source *source,
                                const char *extra, weft_binary *binary) {
  const char *words[64] = {target->program};
  const bool is_clang = shop->is_clang;
  const char **next = add_words(add_words(words + 1, is_clang ? clang_flags : gcc_flags), common_flags);
  /* -ffast-math itself would link code that changes the rounding of the whole process. */
  if (source->fast_math)
    next = add_words(next, (const char *[]){"-fassociative-math", "-freciprocal-math", "-fno-signed-zeros", NULL});
  if (source->for_report && is_clang)
    next = add_words(next, (const char *[]){"-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                                            "-Rpass-analysis=loop-vectorize", "-gline-tables-only",
                                            "-fdebug-compilation-dir=/", NULL});
  if (source->for_report && !is_clang)
    next = add_words(
        next, (const char *[]){"-fopt-info-vec-optimized-missed-internals", "-fdump-tree-pre-lineno=stderr", NULL});
  if (strstr(target->defines, CPU_DEBUGGING)) next = add_words(next, (const char *[]){"-O0", "-g", NULL});
  char dump[PATH_MAX + 32];
  snprintf(dump, sizeof dump, "-fdump-tree-vect-details=%s", shop->dump);
  if (shop->mistakes_masks) *next++ = dump;
  add_words(next, (const char *[]){shop->source, "-o", shop->object, "-lm", extra, NULL});
  int outcome;
  WEFT_TRY(run(shop, words, source, binary, &outcome));
  return outcome == 0 && access(shop->object, R_OK) == 0 ? WEFT_OK : weft_fail_compile(source, target, binary->log);
}

/* GCC 12 and 13 apply the wrong mask when they join neighbouring conditional loads into one vector. No option turns off
 * that step alone, but the vectoriser's dump tells when it was taken. */
static bool joined_masked_loads(const workshop *shop) {
  FILE *dump = fopen(shop->dump, "re");
  if (!dump) return errno != ENOENT;
  char line[PATH_MAX + 256];
  bool found = false;
  while (!found && fgets(line, sizeof line, dump))
    found = strstr(line, "= .MASK_LOAD") && strstr(line, "vectorizing SLP node");
  fclose(dump);
  unlink(shop->dump);
  return found;
}

/* The second try keeps the items' loops rolled, which is the usual cure; the third leaves conditional code scalar. */
static weft_status compile_in(workshop *shop, const weft_target *target, const weft_source *source,
                              weft_binary *binary) {
  WEFT_TRY(ask_version(shop, target, source, binary));
  const char *const tries[] = {NULL, "-DWEFT_ROLLED_ITEMS", "-fno-tree-loop-if-convert"};
  for (size_t i = 0; i == 0 || (i < WEFT_LENGTH(tries) && joined_masked_loads(shop)); i++)
    WEFT_TRY(run_compiler(shop, target, source, tries[i], binary));
  return (binary->bytes = read_product(shop, "module", &binary->code_size)) ? collect(shop, binary)
                                                                            : weft_out_of_memory();
}

weft_status weft_cpu_compile(const weft_target *target, const weft_source *source, weft_binary *binary) {
  const char *const parents[] = {secure_getenv("TMPDIR"), "/tmp", "/dev/shm"};
  for (size_t i = 0; i < WEFT_LENGTH(parents); i++) {
    workshop shop;
    if (!parents[i] || *parents[i] != '/' || !open_workshop(&shop, parents[i], source)) continue;
    const weft_status status = compile_in(&shop, target, source, binary);
    remove_folder(shop.folder);
    if (status == WEFT_OK || !binary->log || !strstr(binary->log, "No space left on device")) return status;
    free(binary->log);
    binary->log = NULL;
    errno = ENOSPC;
  }
  return weft_fail(WEFT_UNAVAILABLE, "the C compiler has no folder to work in (%s); set TMPDIR", strerror(errno));
}
