/* The sections and keys of an INI file, each with its line. Letter case does not matter in a key, a section's kind or a
 * word, and a space or hyphen there stands for an underscore.
 *
 * The first failure is reported and remembered. After it the getters do nothing, so one check at the end is enough. */
#ifndef MPM_SETTINGS_H
#define MPM_SETTINGS_H

#include "common/program.h"

typedef struct {
  char *key, *value;
  char *path; /* if get_path has read it as one */
  int line;
  bool used;
} setting;

typedef struct settings settings;

/* "[material sand]" has the kind "material" and the name "sand". */
typedef struct {
  settings *file;
  char *kind, *name;
  int line;
  setting *items;
  size_t count, capacity;
} section;

struct settings {
  const char *path;
  section *sections;
  size_t count, capacity;
  section absent;
  bool failed;
};

/* A kind of section and its keys, separated by spaces. A table ends with {0}. */
typedef struct {
  const char *kind, *keys;
  bool is_named; /* there may be several, with different names */
} section_rule;

/* Refuses a section or key that the rules lack, and names the nearest that they have. It takes over `text`, which is
 * NULL if that could not be read. Free `file` either way. */
bool settings_parse(settings *file, const char *path, char *text, const section_rule *rules);
void settings_free(settings *file);

/* The first section of a kind, or an empty one on line 0. */
section *settings_section(settings *file, const char *kind);

/* Fails on a key that no getter asked for, as it would change nothing. */
bool settings_all_used(settings *file);

/* Fails if writing `path` would replace a file that a key names. NULL passes. */
bool settings_spare_inputs(settings *file, const char *path);

/* Says "FILE, line 7: message" at the key's line, or at the section's if the key is NULL or absent. Returns false. */
PRINTF_LIKE(3) bool refuse(section *from, const char *key, const char *format, ...);

/* The key's line, or 0 if it is absent. */
int line_of(const section *from, const char *key);
bool require(section *from, const char *key);

/* Each getter returns whether it set its result; an absent key leaves that as it was. */
bool get_text(section *from, const char *key, const char **text);

/* A path relative to the INI file's folder. It lasts as long as the settings. */
bool get_path(section *from, const char *key, const char **path);

/* `range` is as in "(0, 1]"; either end may be "inf" or "-inf". */
bool get_number(section *from, const char *key, const char *range, double *value);

/* From `least` to `most` numbers, separated by spaces or commas. Returns how many. */
int get_numbers(section *from, const char *key, int least, int most, double *values);

/* An index into `words`, which are separated by spaces. With `rest`, text may follow the word. */
bool get_word(section *from, const char *key, const char *words, int *index, const char **rest);
bool get_switch(section *from, const char *key, bool *on);

#endif
