/* weft-mpm's reader of ESRI ASCII grids. */
#include "mpm/raster.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  raster map;
  if (raster_read(fuzz_file("input.asc", data, size), (double[]){1, 2}, (double[]){50, size % 2 ? 40 : 2}, &map)) {
    for (long i = 0; i < map.kept[0] * map.kept[1]; i++) REQUIRE(!isinf(map.heights[i]));
    for (long i = -1; i <= 2 * map.size[0]; i++)
      for (long j = -1; j <= 2 * map.size[1]; j++)
        raster_height(&map, map.first[0] + i * map.spacing[0] / 2, map.first[1] + j * map.spacing[1] / 2);
  }
  free(map.heights);
  return 0;
}
