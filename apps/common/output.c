/* Builds a file in a private folder beside its destination, and renames it into place. */
#include "output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "interrupt.h"
#include "program.h"

enum { MAX_LINKS = 40 };

struct output {
  char *name;        /* as the user gave it */
  char *target;      /* the file to replace, with links followed; NULL if the output is written in place */
  FILE *stream;      /* the temporary file, or the destination that is written in place */
  scratch temporary; /* its folder is NULL if there is none */
  int lock;          /* a descriptor of the usual folder, or -1 */
};

static bool cannot_write(const char *name) { return complain("cannot write %s: %s", name, strerror(errno)); }

static bool is_open_as(const char *path, int descriptor) {
  struct stat named, open;
  return stat(path, &named) == 0 && fstat(descriptor, &open) == 0 && named.st_dev == open.st_dev &&
         named.st_ino == open.st_ino;
}

bool output_is_stdout(const char *path) { return path && (strcmp(path, "-") == 0 || is_open_as(path, STDOUT_FILENO)); }

static bool is_written_in_place(const char *path) {
  struct stat status;
  if (output_is_stdout(path) || is_open_as(path, STDERR_FILENO)) return true;
  if (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0) return true;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static FILE *open_in_place(const char *path) {
  if (output_is_stdout(path)) return stdout;
  return is_open_as(path, STDERR_FILENO) ? stderr : fopen(path, "ae");
}

/* The length of a path's folder, with its slash. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath, this also finds where a link to a missing file leads. */
static char *follow_links(const char *path) {
  char *current = format_text("%s", path);
  for (int i = 0; current && i < MAX_LINKS; i++) {
    char link[PATH_MAX];
    const int length = (int)readlink(current, link, sizeof link);
    if (length <= 0) break;
    char *next = format_text("%.*s%.*s", link[0] == '/' ? 0 : folder_length(current), current, length, link);
    free(current);
    current = next;
  }
  return current;
}

/* A rename would replace a file that the user has made read-only. Sets errno. */
static bool is_replaceable(const char *target) {
  struct stat status;
  if (stat(target, &status) != 0) return errno == ENOENT && *target;
  errno = EISDIR;
  return !S_ISDIR(status.st_mode) && access(target, W_OK) == 0;
}

static void empty_folder(const char *path) {
  DIR *folder = opendir(path);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) unlinkat(dirfd(folder), entry->d_name, 0);
  if (folder) closedir(folder);
}

/* A destination has one usual folder, so what a killed run left there is cleared by the next. A live run locks it. */
static char *claim_usual_folder(output *file) {
  const int length = folder_length(file->target);
  char *folder = format_text("%.*s.weft-for-%.200s", length, file->target, file->target + length);
  if (folder) mkdir(folder, 0700);
  struct stat opened;
  file->lock = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
  const bool is_locked = file->lock >= 0 && flock(file->lock, LOCK_EX | LOCK_NB) == 0;
  if (file->lock >= 0 && !is_locked && errno != EWOULDBLOCK) rmdir(folder); /* a file system without locks */
  if (is_locked && fstat(file->lock, &opened) == 0 && opened.st_uid == geteuid() &&
      !(opened.st_mode & (S_IWGRP | S_IWOTH)) && is_open_as(folder, file->lock)) {
    empty_folder(folder);
    return folder;
  }
  free(folder);
  return NULL;
}

static char *make_unique_folder(const output *file) {
  const char *shared = getenv("TMPDIR");
  char *folder = file->target ? format_text("%.*s.weft-XXXXXX", folder_length(file->target), file->target)
                              : format_text("%s/weft-XXXXXX", shared && *shared ? shared : "/tmp");
  if (folder && mkdtemp(folder)) return folder;
  free(folder);
  return NULL;
}

static bool make_and_list(output *file) {
  char *folder = file->target ? claim_usual_folder(file) : NULL;
  if (!folder) folder = make_unique_folder(file);
  /* Where locks hold on one node only, the name keeps a run from committing another's file. */
  char *path = folder ? format_text("%s/unfinished-%.0f", folder, 1e9 * seconds_now()) : NULL;
  if (!path) {
    if (folder) rmdir(folder);
    free(folder);
    return false;
  }
  file->temporary = (scratch){.folder = folder, .file = path};
  scratch_list(&file->temporary);
  return true;
}

/* A signal that came before the folder was listed would leave it behind. */
static bool make_temporary(output *file) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const bool made = make_and_list(file);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return made;
}

static bool prepare(output *file, bool by_name) {
  if (is_written_in_place(file->name)) {
    file->stream = open_in_place(file->name);
    return file->stream && (!by_name || make_temporary(file));
  }
  file->target = follow_links(file->name);
  if (!file->target || !is_replaceable(file->target) || !make_temporary(file)) return false;
  if (!by_name) file->stream = fopen(file->temporary.file, "wxe");
  return by_name || file->stream;
}

static output *open_output(const char *path, bool by_name) {
  output *file = allocate(1, sizeof *file);
  if (file) *file = (output){.name = format_text("%s", path), .lock = -1};
  if (file && file->name && (prepare(file, by_name) || cannot_write(path))) return file;
  output_discard(file);
  return NULL;
}

output *output_open(const char *path) { return open_output(path, false); }

output *output_open_by_name(const char *path) { return open_output(path, true); }

FILE *output_stream(const output *file) { return file->stream; }

const char *output_path(const output *file) { return file->temporary.file; }

bool output_is_sound(const output *file) { return !file || !ferror(file->stream) || cannot_write(file->name); }

static bool copy_to_stream(const char *path, FILE *stream) {
  FILE *from = fopen(path, "re");
  if (!from) return false;
  char block[1 << 16];
  for (size_t size; (size = fread(block, 1, sizeof block, from)) > 0;) fwrite(block, 1, size, stream);
  const bool whole = !ferror(from);
  fclose(from);
  return whole;
}

/* The bytes reach the disk before the name does, so a power cut cannot leave an empty file in the old one's place. */
static bool move_into_place(const output *file) {
  const int descriptor = open(file->temporary.file, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct stat old;
  if (stat(file->target, &old) == 0) fchmod(descriptor, old.st_mode & ACCESSPERMS);
  const bool stored = fsync(descriptor) == 0 || errno == EINVAL;
  close(descriptor);
  return stored && rename(file->temporary.file, file->target) == 0;
}

bool output_commit(output *file) {
  if (!file) return false;
  bool done = file->target || !file->temporary.file || copy_to_stream(file->temporary.file, file->stream);
  if (done && file->stream) done = fflush(file->stream) == 0 && !ferror(file->stream);
  if (done && file->target) done = move_into_place(file);
  if (!done) cannot_write(file->name);
  output_discard(file);
  return done;
}

void output_discard(output *file) {
  if (!file) return;
  if (file->stream && file->stream != stdout && file->stream != stderr) fclose(file->stream);
  if (file->temporary.folder) scratch_remove(&file->temporary);
  if (file->lock >= 0) close(file->lock);
  free(file->temporary.folder);
  free(file->temporary.file);
  free(file->target);
  free(file->name);
  free(file);
}

bool output_possible(const char *path) {
  if (!path || is_written_in_place(path)) return true; /* to open and close a pipe would end its reader */
  output *trial = output_open(path);
  const bool possible = trial != NULL;
  output_discard(trial);
  return possible;
}

/* Whether two paths of files that do not exist yet have one name in one folder. */
static bool is_same_place(const char *path, const char *other) {
  const char *name = strrchr(path, '/'), *other_name = strrchr(other, '/');
  name = name ? name + 1 : path;
  other_name = other_name ? other_name + 1 : other;
  char *folder = format_text("%.*s.", (int)(name - path), path),
       *other_folder = format_text("%.*s.", (int)(other_name - other), other);
  struct stat first, second;
  const bool same = strcmp(name, other_name) == 0 && folder && other_folder && stat(folder, &first) == 0 &&
                    stat(other_folder, &second) == 0 && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  free(folder);
  free(other_folder);
  return same;
}

bool output_is_file(const char *path, const char *other) {
  struct stat first, second;
  if (!path || !other || strcmp(path, "-") == 0) return false;
  if (stat(path, &first) != 0 || stat(other, &second) != 0) return is_same_place(path, other);
  return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, extension) == 0;
}
