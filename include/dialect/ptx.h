/* Waves and ordered memory accesses on NVIDIA's GPUs since Volta. They are in PTX, which CUDA and OpenCL both accept.
 * What the assembler must be kept from doing is in backends/unrolling.h. */

#define WEFT_WAVE 32

FUNCTION uint weft_wave_shuffle(uint word, int lane) {
  __asm__ __volatile__("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(lane));
  return word;
}

FUNCTION ulong weft_wave_ballot(int holds) {
  uint lanes;
  __asm__ __volatile__("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                       : "=r"(lanes)
                       : "r"(holds));
  return lanes;
}

#define WEFT_PREFETCH weft_prefetch
FUNCTION void weft_prefetch(GLOBAL const void *pointer) {
  __asm__ __volatile__("prefetch.global.L2 [%0];" ::"l"(pointer));
}

FUNCTION void weft_wave_barrier(void) { __asm__ __volatile__("bar.warp.sync -1;" ::: "memory"); }

FUNCTION int weft_barrier_or(int holds) {
  __asm__ __volatile__("{ .reg .pred p; setp.ne.s32 p, %0, 0; barrier.red.or.pred p, 0, p; selp.s32 %0, 1, 0, p; }"
                       : "+r"(holds)::"memory");
  return holds;
}

/* clang-format off */
#define WEFT_PTX_ACCESS(Bits, type, reg) \
  WEFT_OVERLOAD Bits weft_load(GLOBAL const Bits *p, bool acquire) { \
    Bits value; \
    if (acquire) __asm__ __volatile__("ld.acquire.gpu." type " %0, [%1];" : "=" reg(value) : "l"(p) : "memory"); \
    else __asm__ __volatile__("ld.relaxed.gpu." type " %0, [%1];" : "=" reg(value) : "l"(p) : "memory"); \
    return value; \
  } \
  WEFT_OVERLOAD void weft_store(GLOBAL Bits *p, Bits value, bool release) { \
    if (release) __asm__ __volatile__("st.release.gpu." type " [%1], %0;" :: reg(value), "l"(p) : "memory"); \
    else __asm__ __volatile__("st.relaxed.gpu." type " [%1], %0;" :: reg(value), "l"(p) : "memory"); \
  }
WEFT_PTX_ACCESS(uint, "b32", "r")
WEFT_PTX_ACCESS(ulong, "b64", "l")
/* clang-format on */
