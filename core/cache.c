/* The disk cache of binaries. An entry is one file, named by its key: the binary, then a trailer that vouches for it.
 * It appears by a rename, so there are no locks and no half-written entries. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core.h"

#define SUFFIX ".weftbin"
enum { FORMAT_VERSION = 1, KEY_DIGITS = 32, DEFAULT_MEGABYTES = 256, HOUR = 3600 };

typedef struct {
  weft_hash key, compiler;
  uint64_t code_size, version;
  weft_hash checksum; /* of all before it */
} trailer;

static uint64_t fold(uint64_t a, uint64_t b) {
  const unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Each block of 16 bytes goes through three Feistel rounds. This guards against accidents; the folder's permissions
 * guard against other people. */
weft_hash weft_hash_bytes(weft_hash before, const void *bytes, size_t size) {
  uint64_t left = before.words[0] + size, right = before.words[1] + 0x243F6A8885A308D3;
  for (size_t done = 0; done < size + 32; done += 16) {
    uint64_t block[2] = {0, 0};
    if (done + 16 <= size)
      memcpy(block, (const char *)bytes + done, 16);
    else if (done < size)
      memcpy(block, (const char *)bytes + done, size - done);
    left ^= block[0];
    right ^= block[1];
    left += fold(right ^ 0x13198A2E03707344, 0x9E3779B97F4A7C15);
    right += fold(left ^ 0xA4093822299F31D0, 0xD6E8FEB86659FD93);
    left += fold(right ^ 0x082EFA98EC4E6C89, 0xBF58476D1CE4E5B9);
  }
  return (weft_hash){{left, right}};
}

static weft_hash hash_alone(const void *bytes, size_t size) { return weft_hash_bytes((weft_hash){{0}}, bytes, size); }
static bool same(weft_hash a, weft_hash b) { return memcmp(&a, &b, sizeof a) == 0; }

static weft_hash checksum(const char *bytes, size_t size, const trailer *end) {
  return weft_hash_bytes(hash_alone(bytes, size), end, offsetof(trailer, checksum));
}

static bool is_private(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Whether nobody else can put something in the folder's place. */
static bool has_safe_parents(char *path) {
  bool safe = true;
  for (char *slash = path; safe && (slash = strchr(slash + 1, '/'));) {
    struct stat status;
    *slash = 0;
    safe = stat(path, &status) == 0 && (!(status.st_mode & S_IWOTH) || status.st_mode & S_ISVTX);
    *slash = '/';
  }
  return safe;
}

/* Writes the folder's real path, and tells whether it can be trusted. */
static bool find_folder(char folder[PATH_MAX], bool create) {
  const char *own = secure_getenv("WEFT_CACHE"), *xdg = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  char path[PATH_MAX];
  const int length = own && *own          ? snprintf(path, sizeof path, "%s/", own)
                     : xdg && *xdg == '/' ? snprintf(path, sizeof path, "%s/weft/", xdg)
                     : home && *home      ? snprintf(path, sizeof path, "%s/.cache/weft/", home)
                                          : PATH_MAX;
  if (length >= PATH_MAX) return false;
  for (char *slash = path; create && (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
  struct stat status;
  return realpath(path, folder) && stat(folder, &status) == 0 && is_private(&status) && has_safe_parents(folder);
}

static char *entry_path(const char *folder, weft_hash key, const char *ending) {
  char *path;
  return asprintf(&path, "%s/%016lx%016lx" SUFFIX "%s", folder, key.words[0], key.words[1], ending) < 0 ? NULL : path;
}

void weft_binary_free(weft_binary *binary) {
  free(binary->bytes);
  free(binary->log);
  free(binary->path);
  *binary = (weft_binary){0};
}

static bool read_entry(weft_hash key, const char *compiler, weft_binary *binary) {
  struct stat status;
  trailer end;
  if (lstat(binary->path, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status)) return false;
  binary->bytes = weft_read_file(open(binary->path, O_RDONLY | O_CLOEXEC), INT_MAX, &binary->size);
  if (!binary->bytes || binary->size < sizeof end) return false;
  binary->size -= sizeof end;
  memcpy(&end, binary->bytes + binary->size, sizeof end);
  binary->bytes[binary->size] = 0;
  binary->code_size = end.code_size;
  /* The time of the last use decides what is dropped first. */
  if (time(NULL) - status.st_mtime > HOUR) utimensat(AT_FDCWD, binary->path, NULL, 0);
  return end.version == FORMAT_VERSION && same(end.key, key) &&
         (!*compiler || same(end.compiler, hash_alone(compiler, strlen(compiler)))) &&
         same(end.checksum, checksum(binary->bytes, binary->size, &end));
}

bool weft_cache_read(weft_hash key, const char *compiler, weft_binary *binary) {
  char folder[PATH_MAX];
  if (find_folder(folder, false) && (binary->path = entry_path(folder, key, "")) && read_entry(key, compiler, binary))
    return true;
  weft_binary_free(binary);
  return false;
}

typedef struct {
  const char *name;
  double used;
  size_t bytes;
} entry;

/* The folder may hold files of the user's. Ours, finished or left by a killed process, start with a key and the suffix.
 */
static int is_ours(const struct dirent *file) {
  return strspn(file->d_name, "0123456789abcdef") == KEY_DIGITS &&
         strncmp(file->d_name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0;
}

static int newest_first(const void *a, const void *b) {
  const double first = ((const entry *)a)->used, second = ((const entry *)b)->used;
  return (first < second) - (first > second);
}

/* Drops the entries that were used longest ago, until the rest fit the limit. */
static void trim(const char *path) {
  const char *setting = secure_getenv("WEFT_CACHE_MB");
  const double limit = (setting && *setting ? strtod(setting, NULL) : DEFAULT_MEGABYTES) * (1 << 20);
  struct dirent **files = NULL;
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), count = scandir(path, &files, is_ours, NULL);
  entry *entries = count > 0 ? calloc((size_t)count, sizeof *entries) : NULL;
  for (int i = 0; entries && i < count; i++) {
    struct stat status = {0};
    fstatat(folder, files[i]->d_name, &status, AT_SYMLINK_NOFOLLOW);
    entries[i] =
        (entry){files[i]->d_name, status.st_mtim.tv_sec + 1e-9 * status.st_mtim.tv_nsec, (size_t)status.st_size};
  }
  if (entries) qsort(entries, (size_t)count, sizeof *entries, newest_first);
  size_t total = 0;
  for (int i = 0; entries && i < count; i++)
    if ((total += entries[i].bytes) > limit) unlinkat(folder, entries[i].name, 0);
  for (int i = 0; i < count; i++) free(files[i]);
  free(files);
  free(entries);
  if (folder >= 0) close(folder);
}

void weft_cache_write(weft_hash key, const char *compiler, weft_binary *binary) {
  char folder[PATH_MAX];
  if (!find_folder(folder, true)) return;
  trailer end = {key, hash_alone(compiler, strlen(compiler)), binary->code_size, FORMAT_VERSION, {{0}}};
  end.checksum = checksum(binary->bytes, binary->size, &end);
  char *path = entry_path(folder, key, ""), *draft = entry_path(folder, key, ".XXXXXX");
  const int file = path && draft ? mkostemp(draft, O_CLOEXEC) : -1;
  if (file >= 0) {
    const bool written = write(file, binary->bytes, binary->size) == (ssize_t)binary->size &&
                         write(file, &end, sizeof end) == sizeof end;
    if (close(file) == 0 && written && rename(draft, path) == 0) {
      binary->path = path;
      path = NULL;
    } else {
      unlink(draft);
    }
    trim(folder);
  }
  free(path);
  free(draft);
}
