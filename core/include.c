/* Expands #include, so that one text decides a binary, and keeps #line right.
 * Conditions are left to the compiler. So every #include is followed, and one that cannot be becomes an #error, which
 * counts only where the #include would have. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "core.h"

enum { MAX_DEPTH = 64, MAX_BYTES = 64 << 20 };

typedef struct {
  FILE *out;
  const char *const *folders;
  const weft_file *files;
  size_t bytes; /* read so far */
} expansion;

/* A file whose lines are being written. */
typedef struct frame {
  const struct frame *outer;
  int depth;
  char name[PATH_MAX];
  const weft_file *table; /* where its neighbours are; NULL on the disk */
  const char *text;
  char *owned;
  int directives; /* seen so far */
  bool guarded;   /* including it within itself does nothing */
  bool once;
} frame;

static void write_string(FILE *out, const char *text) {
  fputc('"', out);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c < ' ' || *c == '?')
      fprintf(out, "\\%03o", *c);
    else
      fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
  }
  fputs("\"\n", out);
}

static void write_line_mark(FILE *out, const frame *file, int line) {
  fprintf(out, "#line %d ", line);
  write_string(out, file->name);
}

static weft_status write_error(FILE *out, const char *format, const char *name) {
  char text[PATH_MAX + 256];
  snprintf(text, sizeof text, format, name);
  fputs("#error ", out);
  write_string(out, text);
  return WEFT_OK;
}

/* Opens a file of the disk, or gives false with errno set. */
static bool open_path(frame *file, const char *path) {
  size_t size;
  file->text = file->owned = weft_read_file(open(path, O_RDONLY | O_CLOEXEC), MAX_BYTES, &size);
  if (!file->text) return false;
  file->table = NULL;
  memmove(file->name, path, strlen(path) + 1);
  if (strlen(file->text) != size) errno = EILSEQ;
  return strlen(file->text) == size;
}

static weft_status fail_reading(const char *path) {
  const char *reason = errno == EILSEQ  ? "it holds zero bytes; save it as UTF-8 text"
                       : errno == EFBIG ? "it is larger than 64 MiB"
                                        : strerror(errno);
  return weft_fail(errno == ENOMEM ? WEFT_NO_MEMORY : WEFT_UNAVAILABLE, "%s cannot be read: %s", path, reason);
}

static weft_status open_entry(frame *file, const weft_file *entry, const weft_file *table) {
  if (!entry->text && !entry->path) return weft_fail(WEFT_INVALID, "%s has neither a text nor a path", entry->name);
  if (!entry->text) return open_path(file, entry->path) ? WEFT_OK : fail_reading(entry->path);
  snprintf(file->name, sizeof file->name, "%s", entry->name);
  file->text = entry->text;
  file->table = table;
  return WEFT_OK;
}

/* Each of the two leaves the text NULL if the file is not there. */
static weft_status look_in_table(frame *file, const weft_file *table, const char *folder, size_t length,
                                 const char *name) {
  for (; strncmp(name, "../", 3) == 0 && length; name += 3)
    for (length--; length && folder[length - 1] != '/';) length--;
  for (const weft_file *entry = table; entry && entry->name; entry++)
    if (strncmp(entry->name, folder, length) == 0 && strcmp(entry->name + length, name) == 0)
      return open_entry(file, entry, table);
  return WEFT_OK;
}

static weft_status look_on_disk(frame *file, const char *folder, size_t length, const char *name) {
  char path[PATH_MAX];
  if (*name == '/') length = 0;
  const char *slash = length && folder[length - 1] != '/' ? "/" : "";
  if (snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder, slash, name) >= PATH_MAX) return WEFT_OK;
  return open_path(file, path) || errno == ENOENT || errno == ENOTDIR ? WEFT_OK : fail_reading(path);
}

/* Looks beside the including file, in the -I folders, in the program's table, and in the kernel library. */
static weft_status find(const expansion *job, const frame *outer, const char *name, bool quoted, frame *file) {
  const char *slash = strrchr(outer->name, '/');
  const size_t length = slash ? (size_t)(slash + 1 - outer->name) : 0;
  if (quoted && outer->table) WEFT_TRY(look_in_table(file, outer->table, outer->name, length, name));
  if (quoted && !outer->table) WEFT_TRY(look_on_disk(file, outer->name, length, name));
  for (const char *const *folder = job->folders; folder && *folder && !file->text; folder++)
    WEFT_TRY(look_on_disk(file, *folder, strlen(*folder), name));
  if (!file->text) WEFT_TRY(look_in_table(file, job->files, "", 0, name));
  if (!file->text && strncmp(name, "weft/", 5) == 0) WEFT_TRY(look_in_table(file, weft_library_files, "", 0, name + 5));
  return WEFT_OK;
}

static weft_status write_file(expansion *job, frame *file);

static weft_status write_found(expansion *job, frame *file, const char *name, bool quoted) {
  if (!file->text)
    return write_error(job->out,
                       quoted || strncmp(name, "weft/", 5) == 0
                           ? "the included file %s is not there"
                           : "<%s> is not there: a kernel needs no system headers, and cannot include them",
                       name);
  for (const frame *open = file->outer; open; open = open->outer)
    if (strcmp(open->text, file->text) == 0)
      return open->guarded ? WEFT_OK : write_error(job->out, "%s includes itself, and has no include guard", name);
  if (file->depth > MAX_DEPTH) return write_error(job->out, "%s is included more than 64 files deep", name);
  return write_file(job, file);
}

static weft_status write_include(expansion *job, const frame *outer, const char *operand) {
  const bool quoted = *operand == '"';
  const size_t length = quoted || *operand == '<' ? strcspn(operand + 1, quoted ? "\"\n" : ">\n") : 0;
  if (!length || operand[length + 1] != (quoted ? '"' : '>'))
    return write_error(job->out, "%s takes a file's name in quotes or <>, and no macro", "#include");
  char *name = weft_format("%.*s", (int)length, operand + 1);
  frame *file = weft_allocate(1, sizeof *file);
  weft_status status = WEFT_NO_MEMORY;
  if (name && file) {
    file->outer = outer;
    file->depth = outer->depth + 1;
    status = find(job, outer, name, quoted, file);
    if (status == WEFT_OK) status = write_found(job, file, name, quoted);
    free(file->owned);
  }
  free(file);
  free(name);
  return status;
}

static size_t splice_length(const char *c) {
  return *c != '\\' ? 0 : c[1] == '\n' ? 2 : c[1] == '\r' && c[2] == '\n' ? 3 : 0;
}

static const char *skip_comment(const char *c) {
  const char *end = strstr(c + 2, "*/");
  return end ? end + 2 : c + strlen(c);
}

static const char *skip_blanks(const char *c) {
  for (;;) {
    if (*c == ' ' || *c == '\t' || splice_length(c))
      c += *c == '\\' ? splice_length(c) : 1;
    else if (c[0] == '/' && c[1] == '*')
      c = skip_comment(c);
    else
      return c;
  }
}

/* The start of the next line, where a comment or a backslash can join several. */
static const char *skip_line(const char *c) {
  char within = 0; /* a quote, or '/' in a comment that ends with the line */
  while (*c && *c != '\n') {
    if (splice_length(c)) {
      c += splice_length(c);
    } else if (!within && c[0] == '/' && c[1] == '*') {
      c = skip_comment(c);
    } else {
      if (!within && (*c == '"' || *c == '\'' || (c[0] == '/' && c[1] == '/')))
        within = *c;
      else if (within && within != '/' && *c == '\\' && c[1])
        c++;
      else if (*c == within && within != '/')
        within = 0;
      c++;
    }
  }
  return *c ? c + 1 : c;
}

/* What follows a word at `c`, or NULL if another stands there. */
static const char *after(const char *c, const char *word) {
  const size_t length = strlen(word);
  if (!c || strncmp(c, word, length) != 0 || isalnum((unsigned char)c[length]) || c[length] == '_') return NULL;
  return skip_blanks(c + length);
}

static weft_status write_file(expansion *job, frame *file) {
  const char *start = file->text + (strncmp(file->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  if ((job->bytes += strlen(start) + 256) > MAX_BYTES)
    return weft_fail(WEFT_INVALID, "with %s, the included files come to more than 64 MiB", file->name);
  write_line_mark(job->out, file, 1);
  for (int line = 1; *start;) {
    const char *first = skip_blanks(start), *end = skip_line(start);
    const char *directive = *first == '#' ? skip_blanks(first + 1) : NULL;
    const char *operand = after(directive, "include");
    const bool once = after(after(directive, "pragma"), "once");
    if (directive && file->directives++ == 0 && after(directive, "ifndef")) file->guarded = true;
    if (operand) {
      WEFT_TRY(write_include(job, file, operand));
    } else if (once && !file->once) {
      const uint64_t id = weft_hash_bytes((weft_hash){{0}}, file->text, strlen(file->text)).words[0];
      fprintf(job->out, "#ifndef WEFT_ONCE_%lx\n#define WEFT_ONCE_%lx\n", id, id);
      file->once = file->guarded = true;
    } else {
      fwrite(start, 1, (size_t)(end - start), job->out);
      if (!*end) fputs("\n\n", job->out);
    }
    while ((start = memchr(start, '\n', (size_t)(end - start)))) {
      start++;
      line++;
    }
    start = end;
    /* A branch that is left out hides its #line, and still counts its lines. */
    if (operand || once || after(directive, "else") || after(directive, "elif") || after(directive, "endif"))
      write_line_mark(job->out, file, line);
  }
  if (file->once) fputs("#endif\n", job->out);
  return WEFT_OK;
}

const weft_file *weft_find_file(const weft_file *files, const char *name) {
  for (const weft_file *file = files; file && name && file->name; file++)
    if (strcmp(file->name, name) == 0) return file;
  weft_fail(WEFT_UNAVAILABLE, "the table of files has no entry %s", name ? name : "NULL");
  return NULL;
}

weft_status weft_expand(FILE *out, const weft_file *entry, const weft_file *files, const char *const *folders) {
  expansion job = {out, folders, files, 0};
  frame file = {0};
  weft_status status = open_entry(&file, entry, files);
  if (status == WEFT_OK && file.text) status = write_file(&job, &file);
  free(file.owned);
  return status;
}
