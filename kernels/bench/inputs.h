/* The benchmarks' inputs, as functions of the index, for the kernel that makes them and the host that checks. */
#pragma once

enum { SECOND_INPUT = 1 << 30 };        /* is added to the index */
enum { CHAINS = 12, CHAIN_LINKS = 16 }; /* of multiply_add */

FUNCTION uint32_t scramble(uint32_t index) {
  const uint32_t mixed = (index + 1) * 0x9e3779b1U;
  return (mixed ^ mixed >> 15) * 0x85ebca6bU;
}

/* Halves around 0. Their sums and products are exact in f32 and in any order, so most checks need no tolerance. */
FUNCTION float input_at(long index) { return (float)(scramble((uint32_t)index) >> 28) - 7.5F; }

FUNCTION uint32_t flag_at(long index) { return scramble((uint32_t)index) >> 27 & 1; }

/* A whole number that f32 holds exactly. */
FUNCTION int32_t key_at(long index) { return (int32_t)scramble((uint32_t)index) / 256; }
