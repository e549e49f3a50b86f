/* What weft-spin --keep-header gives for a two-material bcc particle on a GPU, to compile its kernels with. */
#pragma once
#define TILE 32
#define TILES 8
#define STAGED 0
#define RUNS 0
#define REVERSES 1
#define AHEAD 0
#ifndef MARCHES
#define MARCHES 0
#endif
#define JOINED !MARCHES
#define LISTED 1
#define FORMAT 1
#define CSR_ROWS 0
#define UNROLLED 1
#define CLASSED 1
#define LONGEST_ROW 8
#define BATCH 4
#define WIDTH 1
#define PAIRS 4
#define CELLS_X 10
#define CELLS_Y 10
#define CELLS_Z 10
#define SPLIT 1
#define CELL_SITES 2
#define PITCH_X 10
#define PITCH_Y 10
#define BASES 2
#define BASIS_SLOTS 1056
#define MARGIN 0
#define SLOTS 2144
#define WRAPPED_AXES 7
#define TOTAL_GROUP 256
#define HAS_TILES 1
#define HAS_BONDS 0
#define HAS_IMAGES 0
#define SPECIES 2
#define MAPPED 1
#define HAS_UNIAXIAL 1
#define HAS_FOURTH_ORDER 0
#define HAS_CUBIC 0
#define AXIS_IS_Z 0
#define HAS_AXES 0
#define HAS_SELF_BONDS 0
#define USES_HEUN 1
#define USES_METROPOLIS 1
#define HOT 1
#define KEEPS_NOISE 0
#define MOVE 0
typedef double real;
typedef double wide;
typedef uchar species_index;
CONSTANT real properties[] = {
    0x1p+1,
    0x1p-1,
    -0x1p-1,
    0x1p+0,
    0x1.b9aa1854dab24p-4,
    0x0p+0,
    0x0p+0,
    0x0p+0,
    0x0p+0,
    0x1p+0,
    0x1.8p+0,
    0x1.5555555555555p-1,
    -0x1.999999999999ap-1,
    0x1p-1,
    0x1.590ce3024adb5p+2,
    0x0p+0,
    0x0p+0,
    0x1.6a09e667f3bccp-1,
    0x1.6a09e667f3bccp-1,
    0x0p+0,
};
CONSTANT uchar basis_species[] = {
    0,
    0,
};
#define EACH_BASIS(f, ...) f(0, __VA_ARGS__) f(1, __VA_ARGS__)
CONSTANT int stencil_rows[] = {
    0,
    8,
    16,
};
typedef struct {
  int offset, coupling, x, y, z;
} stencil_bond;
CONSTANT stencil_bond stencil[] = {{945, 0, -1, -1, -1}, {946, 0, 0, -1, -1}, {955, 0, -1, 0, -1}, {956, 0, 0, 0, -1},
                                   {1045, 0, -1, -1, 0}, {1046, 0, 0, -1, 0}, {1055, 0, -1, 0, 0}, {1056, 0, 0, 0, 0},
                                   {-1056, 0, 0, 0, 0},  {-1055, 0, 1, 0, 0}, {-1046, 0, 0, 1, 0}, {-1045, 0, 1, 1, 0},
                                   {-956, 0, 0, 0, 1},   {-955, 0, 1, 0, 1},  {-946, 0, 0, 1, 1},  {-945, 0, 1, 1, 1},
                                   {0, 0, 0, 0, 0}};
CONSTANT real stencil_couplings[] = {
    0x1.7966184a81dfep+9,
    0x1.437c14d2262d9p+8,
    0x1.437c14d2262d9p+8,
    0x1.0d921159ca7b4p+9,
    0x0p+0,
    0x0p+0,
    0x0p+0,
    0x0p+0,
};
