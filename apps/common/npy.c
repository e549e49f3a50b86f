/* Reads and writes .npy: a magic string, a version, the header's length, a Python dict, and the elements. */
#include "npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "program.h"
#include "text.h"

static const char MAGIC[] = "\x93NUMPY";
static const char NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char FOREIGN_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
enum { MAGIC_SIZE = sizeof MAGIC - 1, HEADER_ALIGNMENT = 64 };

/* An element type in NumPy's terms: 'i', 'u', 'f', 'V' for records, and others that kernels do not have. */
typedef struct {
  char kind;
  size_t size;
  bool swapped;
} dtype;

typedef struct {
  dtype element;
  bool fortran_order;
  size_t data_offset;
} npy_header;

static dtype dtype_of(weft_type type) {
  return (dtype){.kind = (char)(type > WEFT_F64 ? 'V' : weft_type_name(type)[0]), .size = weft_type_size(type)};
}

size_t npy_count(const npy_array *array) {
  size_t count = 1;
  for (int axis = 0; axis < array->rank; axis++) count *= array->shape[axis];
  return count;
}

/* ---- The header. Each function moves the cursor past what it recognises. ---- */

static bool take(const char **cursor, const char *word) {
  *cursor += strspn(*cursor, " \t\r\n");
  const bool found = strncmp(*cursor, word, strlen(word)) == 0;
  if (found) *cursor += strlen(word);
  return found;
}

/* Gives the first character inside the quotes, or NULL. */
static const char *take_string(const char **cursor) {
  if (!take(cursor, "'") && !take(cursor, "\"")) return NULL;
  const char *start = *cursor, *end = strchr(start, start[-1]);
  if (end) *cursor = end + 1;
  return end ? start : NULL;
}

static bool is_key(const char *string, const char *key) {
  return strncmp(string, key, strlen(key)) == 0 && string[strlen(key)] == string[-1];
}

/* Also multiplies `bytes` by the number of elements, and fails if that overflows. */
static bool take_shape(const char **cursor, npy_array *array, size_t *bytes) {
  if (!take(cursor, "(")) return false;
  for (array->rank = 0; !take(cursor, ")"); array->rank++) {
    if (array->rank == NPY_MAX_RANK || !isdigit((unsigned char)**cursor)) return false;
    char *end;
    errno = 0;
    array->shape[array->rank] = strtoull(*cursor, &end, 10);
    if (errno || __builtin_mul_overflow(*bytes, array->shape[array->rank], bytes)) return false;
    *cursor = end + (*end == 'L'); /* Python 2 wrote its longs so */
    take(cursor, ",");
  }
  return true;
}

/* '<f4', or a record: [('name', TYPE), ('name', TYPE, SHAPE), ...]. */
static bool take_dtype(const char **cursor, dtype *type, int depth) {
  if (!take(cursor, "[")) {
    const char *code = take_string(cursor);
    if (!code) return false;
    const bool foreign = *code == FOREIGN_ORDER;
    if (strchr("<>|=", *code)) code++;
    *type = (dtype){.kind = *code, .size = isalpha((unsigned char)*code) ? strtoul(code + 1, NULL, 10) : 0};
    type->swapped = foreign && type->size > 1;
    return isalpha((unsigned char)*code);
  }
  *type = (dtype){.kind = 'V'};
  while (!take(cursor, "]")) {
    dtype field;
    if (depth == NPY_MAX_RANK || !take(cursor, "(") || !take_string(cursor) || !take(cursor, ",")) return false;
    if (!take_dtype(cursor, &field, depth + 1)) return false;
    if (take(cursor, ",") && !take_shape(cursor, &(npy_array){0}, &field.size)) return false;
    if (!take(cursor, ")") || __builtin_add_overflow(type->size, field.size, &type->size)) return false;
    take(cursor, ",");
    type->swapped |= field.swapped;
    if (field.kind == 'O') type->kind = 'O';
  }
  return true;
}

static bool parse_dictionary(const char *cursor, npy_header *header, npy_array *array) {
  bool has_type = false, has_order = false, has_shape = false;
  size_t count = 1;
  if (!take(&cursor, "{")) return false;
  while (!take(&cursor, "}")) {
    const char *key = take_string(&cursor);
    if (!key || !take(&cursor, ":")) return false;
    bool valid = false;
    if (is_key(key, "descr")) valid = has_type = take_dtype(&cursor, &header->element, 0);
    if (is_key(key, "shape")) valid = has_shape = take_shape(&cursor, array, &count);
    if (is_key(key, "fortran_order")) {
      header->fortran_order = take(&cursor, "True");
      valid = has_order = header->fortran_order || take(&cursor, "False");
    }
    if (!valid) return false;
    take(&cursor, ",");
  }
  return has_type && has_order && has_shape;
}

static bool parse_header(const char *path, char *bytes, size_t size, npy_header *header, npy_array *array) {
  const unsigned char *start = (const unsigned char *)bytes;
  if (strncmp(bytes, "PK\x03\x04", 4) == 0)
    return complain("%s is an .npz archive: save the one array with numpy.save", path);
  if (strncmp(bytes, MAGIC, MAGIC_SIZE) != 0) return complain("%s is not a .npy file", path);
  const int version = start[MAGIC_SIZE];
  const size_t text_offset = MAGIC_SIZE + (version == 1 ? 4 : 6);
  if (size < text_offset) return complain("%s is damaged: it ends inside its header", path);
  if (version < 1 || version > 3) return complain("%s has .npy version %d; 1 to 3 can be read", path, version);

  size_t length = 0;
  for (size_t i = text_offset; i > MAGIC_SIZE + 2; i--) length = length << 8 | start[i - 1];
  if (length > size - text_offset) return complain("%s is damaged: it ends inside its header", path);
  header->data_offset = text_offset + length;
  char *text = format_text("%.*s", (int)(length & INT32_MAX), bytes + text_offset);
  const bool valid = text && parse_dictionary(text, header, array);
  free(text);
  return valid || complain("%s is damaged: its header gives no valid type, order and shape", path);
}

/* ---- The elements ---- */

typedef struct {
  char text[64];
} type_name;

static type_name name_of(dtype type) {
  type_name name;
  if (strchr("iuf", type.kind))
    snprintf(name.text, sizeof name.text, "%c%zu", type.kind, 8 * type.size);
  else if (type.kind == 'c')
    snprintf(name.text, sizeof name.text, "complex%zu", 8 * type.size);
  else if (type.kind == 'V')
    snprintf(name.text, sizeof name.text, "structs of %zu bytes", type.size);
  else if (type.kind == 'b' || type.kind == 'O')
    snprintf(name.text, sizeof name.text, "%s", type.kind == 'b' ? "bool" : "Python objects");
  else
    snprintf(name.text, sizeof name.text, "NumPy's type %c%zu", type.kind, type.size);
  return name;
}

static bool check_elements(const char *path, const char *what, const npy_header *header, const npy_array *array,
                           size_t bytes) {
  const dtype wanted = dtype_of(array->type), found = header->element;
  const bool is_mask = found.kind == 'b' && strchr("iu", wanted.kind);
  if ((found.kind != wanted.kind && !is_mask) || found.size != wanted.size)
    return complain("%s takes %s, but %s holds %s", what, name_of(wanted).text, path, name_of(found).text);
  if (found.kind == 'V' && found.swapped) return complain("%s holds records in the other byte order", path);
  size_t needed;
  if (__builtin_mul_overflow(npy_count(array), found.size, &needed) || needed != bytes)
    return complain("%s is damaged: its header promises %zu elements of %zu bytes, but %zu bytes follow", path,
                    npy_count(array), found.size, bytes);
  return true;
}

static void swap_bytes(char *data, size_t count, size_t size) {
  for (char *element = data; element < data + count * size; element += size) {
    for (size_t i = 0; i < size / 2; i++) {
      const char byte = element[i];
      element[i] = element[size - 1 - i];
      element[size - 1 - i] = byte;
    }
  }
}

/* A new copy in which the last axis runs fastest, of data in which the first does. */
static char *to_c_order(const char *data, const npy_array *array, size_t size) {
  const size_t count = npy_count(array);
  char *copy = allocate(count, size);
  for (size_t from = 0; copy && from < count; from++) {
    size_t rest = from, to = 0;
    for (int axis = 0; axis < array->rank; axis++) {
      to = to * array->shape[axis] + rest % array->shape[axis];
      rest /= array->shape[axis];
    }
    memcpy(copy + to * size, data + from * size, size);
  }
  return copy;
}

bool npy_read(const char *path, weft_type type, const char *what, npy_array *array) {
  *array = (npy_array){.type = type};
  npy_header header = {0};
  size_t size;
  char *bytes = read_bytes(path, &size);
  if (bytes && parse_header(path, bytes, size, &header, array) &&
      check_elements(path, what, &header, array, size - header.data_offset)) {
    memmove(bytes, bytes + header.data_offset, size - header.data_offset);
    if (header.element.swapped) swap_bytes(bytes, npy_count(array), header.element.size);
    array->data = header.fortran_order ? to_c_order(bytes, array, header.element.size) : bytes;
  }
  if (array->data != bytes) free(bytes);
  return array->data != NULL;
}

void npy_write_header(FILE *stream, const npy_array *array) {
  const dtype type = dtype_of(array->type);
  char text[128 + 24 * NPY_MAX_RANK];
  int length = snprintf(text, sizeof text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                        type.kind == 'V' || type.size == 1 ? '|' : NATIVE_ORDER, type.kind, type.size);
  for (int axis = 0; axis < array->rank; axis++)
    length += snprintf(text + length, sizeof text - (size_t)length, "%zu, ", array->shape[axis]);
  length += snprintf(text + length, sizeof text - (size_t)length, ")}");
  const int before = MAGIC_SIZE + 4;
  const int padded = (before + length + HEADER_ALIGNMENT) / HEADER_ALIGNMENT * HEADER_ALIGNMENT - before;
  fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, padded & 0xff, padded >> 8, padded - 1, text);
}

bool npy_write(const char *path, const npy_array *array) {
  output *file = output_open(path);
  if (!file) return false;
  npy_write_header(output_stream(file), array);
  if (npy_count(array)) fwrite(array->data, weft_type_size(array->type), npy_count(array), output_stream(file));
  return output_commit(file);
}
