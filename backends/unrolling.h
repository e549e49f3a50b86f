/* Guards against a fault of NVIDIA's assembler, which CUDA and OpenCL both meet.
 *
 * In CUDA 13.0 to 13.2, and in 12.9 for sm_100 and later, it takes a loop's bound of -x or abs(x) for a constant even
 * where the loop computes x. It then unrolls the loop by a register that holds no value yet. The compiler before it may
 * move x into the loop by itself, so a kernel's text does not show which loops are in danger. Only the PTX does. */
#ifndef WEFT_UNROLLING_H
#define WEFT_UNROLLING_H

#include <stdbool.h>

/* Whether a branch depends on comparing what could be a counter with a negated or absolute value. */
bool weft_ptx_has_signed_bound(const char *ptx);

/* Between two functions of a module, this keeps the assembler from unrolling any loop. Some would be slower for that,
 * so other modules go without. The compiler's own unrolling, and UNROLL, stay. */
#define WEFT_PTX_ROLLED_LOOPS ".pragma \"nounroll\";"

/* CUDA C that comes to the same. It has no `asm` outside of functions, so this one closes its own. */
#define WEFT_PTX_QUOTED(text) #text
#define WEFT_PTX_AS_LITERAL(text) WEFT_PTX_QUOTED(text)
#define WEFT_CUDA_ROLLED_LOOPS                                                              \
  "extern \"C\" __global__ void weft_rolled_loops() { asm(\"ret; }\" " WEFT_PTX_AS_LITERAL( \
      WEFT_PTX_ROLLED_LOOPS) " \".func weft_after_rolled_loops() {\"); }\n"

#endif
