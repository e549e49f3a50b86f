/* Reads the records that KERNEL leaves in a binary. */
#include "core.h"

#define ENTRY_PREFIX "weft_entry_"

static int by_line(const void *a, const void *b) {
  const weft_kernel *first = a, *second = b;
  if (first->line != second->line) return first->line < second->line ? -1 : 1;
  return strcmp(first->symbol, second->symbol);
}

/* One allocation holds the parameters, the symbol and the names. */
static weft_status read_signature(const weft_signature_record *head, const char *rest, weft_kernel *kernel) {
  weft_parameter *parameters = weft_allocate(head->count * sizeof *parameters + 2 * (size_t)head->text_bytes, 1);
  if (!parameters) return WEFT_NO_MEMORY;
  const char *text = rest + (head->count + 1) * sizeof(weft_parameter_record);
  char *symbol = memcpy(parameters + head->count, text, head->text_bytes - 1);
  char *names = memcpy(symbol + head->text_bytes, text, head->text_bytes - 1);
  weft_restore_names(names);
  *kernel = (weft_kernel){.symbol = strsep(&symbol, " "), .line = head->line};
  kernel->signature = (weft_signature){strsep(&names, " ") + strlen(ENTRY_PREFIX),
                                       {(int)head->group[0], (int)head->group[1], (int)head->group[2]},
                                       head->shared_bytes,
                                       head->count,
                                       parameters};
  for (size_t i = 0; i < head->count; i++) {
    weft_parameter_record record;
    memcpy(&record, rest + i * sizeof record, sizeof record);
    parameters[i] = (weft_parameter){strsep(&names, " "), (weft_access)record.access, record.type, record.alignment};
    kernel->slots[i] = (uint16_t)kernel->block_bytes;
    kernel->block_bytes +=
        WEFT_SLOT_BYTES(record.access == WEFT_VALUE ? weft_type_size(record.type) : sizeof(weft_address));
  }
  return WEFT_OK;
}

/* The next whole record at or after `*at`, which then points past its head. */
static bool next_record(const weft_binary *binary, const char **at, weft_signature_record *head) {
  const char *end = binary->bytes + binary->size;
  while ((*at = memmem(*at, (size_t)(end - *at), WEFT_SIGNATURE_MARK, sizeof WEFT_SIGNATURE_MARK))) {
    if ((size_t)(end - *at) < sizeof *head) return false;
    memcpy(head, *at, sizeof *head);
    *at += sizeof *head;
    const size_t list_bytes = ((size_t)head->count + 1) * sizeof(weft_parameter_record);
    if (head->count <= WEFT_MAX_PARAMETERS && list_bytes + head->text_bytes <= (size_t)(end - *at) &&
        head->text_bytes > strlen(ENTRY_PREFIX) && memcmp(*at + list_bytes, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0)
      return true;
  }
  return false;
}

weft_status weft_read_signatures(const weft_binary *binary, weft_kernel **kernels, size_t *count) {
  weft_signature_record head;
  size_t records = 0;
  for (const char *at = binary->bytes; next_record(binary, &at, &head);) records++;
  weft_kernel *list = *kernels = weft_allocate(records, sizeof *list);
  *count = 0;
  if (!list) return WEFT_NO_MEMORY;
  for (const char *at = binary->bytes; next_record(binary, &at, &head);) {
    WEFT_TRY(read_signature(&head, at, &list[*count]));
    /* Some binaries hold their data twice. */
    size_t twin = 0;
    while (strcmp(list[twin].symbol, list[*count].symbol) != 0) twin++;
    if (twin == *count)
      ++*count;
    else
      free((void *)list[*count].signature.parameters);
  }
  qsort(list, *count, sizeof *list, by_line);
  return WEFT_OK;
}

void weft_free_signatures(weft_kernel *kernels, size_t count) {
  for (size_t i = 0; i < count; i++) free((void *)kernels[i].signature.parameters);
  free(kernels);
}
