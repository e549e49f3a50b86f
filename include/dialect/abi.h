/* The records that pass between the runtime and a kernel. Both the host and every device compile this file. */
#ifndef WEFT_ABI_H
#define WEFT_ABI_H

#define WEFT_STRUCT_TYPES 256 /* a struct's type code is this plus its size */
#define WEFT_SIGNATURE_MARK "\177WEFT SIGNATURE"
#define WEFT_FLAT_GROUP_SIZE 256      /* the most items that a GPU runs together in a flat kernel */
#define WEFT_FIXED_SHARED_BYTES 40960 /* CUDA and HIP get more shared memory than this at the launch */
#define WEFT_SLOT_BYTES(bytes) (((bytes) + 15) / 16 * 16) /* what an argument takes in a launch's block */

/* Each kernel leaves this in its binary, followed by `count` weft_parameter_record and by `text_bytes` of names: the
 * entry point's and the parameters', with spaces between. The runtime finds it by the mark. */
typedef struct {
  char mark[16];
  unsigned line, group[3], shared_bytes, count, text_bytes;
} weft_signature_record;

typedef struct {
  unsigned access, type, alignment;
} weft_parameter_record;

/* What one launch on a GPU covers of a range. `first` counts groups, or items in a flat kernel; `count` items. */
typedef struct {
  long range[3], first[3];
  int count[3];
} weft_piece;

/* A range cut into groups. In a flat kernel the backend chooses their size. */
typedef struct {
  long range[3], groups[3];
  int size[3];
} weft_grid;

/* The first failed ASSERT of a stream. The text is the file, a newline and the condition. */
typedef struct {
  int raised, line;
  long item[3];
  char text[480];
} weft_fault;

#endif
