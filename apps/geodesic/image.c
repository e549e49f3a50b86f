/* weft-geodesic image: the shadow, a thin disc or a glowing medium, as PNG and FITS. */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "common/image.h"
#include "common/json.h"
#include "common/numbers.h"
#include "common/output.h"
#include "picture.h"

enum { LONGEST_SIDE = 1 << 16, MOST_PIXELS = 1 << 28, SCALE_AUTO = 0, SCALE_LOG = 2 };
static const char *const SCALES[] = {"auto", "linear", "log", NULL};
static const double LOG_DEPTH = 1e-5; /* the least value shown, as a part of the greatest */

typedef struct {
  text_list paths;
  int plane, scale;
  double range[2];
  bool plane_given, emissivity_given;
} display;

static bool parse_size(const char *text, void *target) {
  int64_t *size = target;
  const int count = parse_integers(text, 'x', size, 2);
  if (count == 1) size[1] = size[0];
  return count && size[0] >= 1 && size[1] >= 1 && size[0] <= LONGEST_SIDE && size[1] <= LONGEST_SIDE;
}

static bool parse_centre(const char *text, void *target) { return parse_reals(text, ',', target, 2) == 2; }

static bool parse_range(const char *text, void *target) {
  double *range = target;
  return parse_reals(text, ':', range, 2) == 2 && range[0] < range[1];
}

static bool is_fits(const char *path) { return has_extension(path, ".fits") || has_extension(path, ".fit"); }

static bool is_logarithmic(const picture *image, const display *show) {
  return show->scale == SCALE_LOG || (show->scale == SCALE_AUTO && show->plane == PLANE_INTENSITY && !image->gas.name);
}

/* Settles what depends on other options. */
static void complete(picture *image, display *show, world *place, bool json) {
  place->has_medium = image->gas.name;
  if (image->gas.name && !place->disc.given) place->disc.present = false;
  const bool empty = !place->disc.present && !image->gas.name;
  if (picture_pixels(image) > MOST_PIXELS)
    usage_error("--size: an image has at most %d pixels; render it in tiles, by --centre and --field", MOST_PIXELS);
  if (image->gas.scaled && !image->gas.name) usage_error("--mass, --parsecs and --gigahertz need a --medium");
  if (show->emissivity_given && (empty || image->gas.name))
    usage_error("--emissivity is for a disc without a --medium");
  if (empty && !show->plane_given) show->plane = PLANE_SHADOW;
  if (!place->disc.present && show->plane != PLANE_SHADOW && (empty || show->plane != PLANE_INTENSITY))
    usage_error("without a disc there is no %s to show", PLANE_NAMES[show->plane]);
  if (isnan(image->field)) image->field = image->gas.name ? 30 : empty ? 20 : 2.1 * place->disc.outer + 6;
  if (show->range[0] < show->range[1] && show->range[0] <= 0 && is_logarithmic(image, show))
    usage_error("a logarithmic --range starts above 0; or use --scale linear");
  if (!show->paths.count && !json) usage_error("give --output FILE.png or FILE.fits, or --json for a summary");
  for (size_t i = 0; i < show->paths.count; i++) {
    const char *path = show->paths.items[i];
    if (!is_fits(path) && !has_extension(path, ".png"))
      usage_error("--output %s is neither a .png nor a .fits file", path);
    for (int plane = 0; plane < PLANES; plane++) image->wanted[plane] |= is_fits(path) || plane == show->plane;
  }
}

static bool write_png(const picture *image, const display *show, const char *path) {
  const double least = image->whole.least[show->plane], greatest = image->whole.greatest[show->plane];
  image_style style = {.logarithmic = is_logarithmic(image, show), .bottom_up = true, .high = greatest};
  if (style.logarithmic) style.low = fmax(least, greatest * LOG_DEPTH);
  if (show->plane == PLANE_SHADOW) style.high = 1;
  if (show->plane == PLANE_REDSHIFT) {
    /* White is no shift. */
    const double widest = fmax(1 - least, greatest - 1);
    style.map = COLOURS_DIVERGING;
    style.low = style.logarithmic ? fmin(least, 1 / greatest) : 1 - widest;
    style.high = style.logarithmic ? 1 / style.low : 1 + widest;
  }
  if (show->range[0] < show->range[1]) {
    style.low = show->range[0];
    style.high = show->range[1];
  }
  return image_write(path, image->planes[show->plane], image->size[0], image->size[1], style);
}

static bool report(const picture *image, const tracer *rays, bool json) {
  json_t *document = json ? tracer_json(rays, world_json(rays->place, &image->view)) : NULL;
  if (!rank_is_first()) json_decref(document);
  if (!rank_is_first() || (!json && !image->gas.name)) return true;
  const double light = image->whole.light, area = pow(picture_pixel(image), 2);
  if (!json) return printf("flux %.6g Jy\n", light) > 0;
  json_object_update_new(document, json_pack("{s:[I I] s:f s:[f f] s:o s:[o o]}", "size", (json_int_t)image->size[0],
                                             (json_int_t)image->size[1], "field", image->field, "centre",
                                             image->centre[0], image->centre[1], image->gas.name ? "flux_jy" : "flux",
                                             json_from_real(image->gas.name ? light : light * area), "g_range",
                                             json_from_real(image->whole.least[PLANE_REDSHIFT]),
                                             json_from_real(image->whole.greatest[PLANE_REDSHIFT])));
  return print_json(document);
}

int image_command(int argc, char **argv) {
  world place;
  picture image = {.size = {512, 512}, .field = NAN, .emissivity_index = 3, .view = {.spin = NAN, .inclination = 60}};
  display show = {0};
  const option_spec options[] = {
      {"output", "FILE", "a .png of one quantity, or a .fits of all; may be repeated", .texts = &show.paths,
       .letter = 'o'},
      VIEW_OPTIONS(&image.view),
      {"size", "N|WxH", "pixels, at most 65536 a side (default 512)", .parse = parse_size, .target = image.size},
      {"field", "WIDTH", "the image's width in GM/c^2; by default the disc fits", .real = &image.field,
       .positive = true},
      {"centre", "ALPHA,BETA", "the image's centre on the screen", .parse = parse_centre, .target = image.centre},
      {"quantity", NULL, "what to show", .choice = &show.plane, .choices = PLANE_NAMES, .given = &show.plane_given},
      {"scale", NULL, "of the colours", .choice = &show.scale, .choices = SCALES},
      {"range", "LOW:HIGH", "the values at the ends of the colour map", .parse = parse_range, .target = show.range},
      {"emissivity", "Q", "the disc emits as r^-Q", .real = &image.emissivity_index, .given = &show.emissivity_given,
       .min = -10, .max = 10},
      {.table = medium_options(&image.gas)},
      {.table = world_options(&place)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.summary = "Renders a black hole's shadow, its thin disc, or a medium around it.",
                      .example = "weft-geodesic image --spin 0.998 --inclination 80 --size 1024 -o hole.png\n"
                                 "weft-geodesic image --medium eht3 --size 128 -o eht3.fits",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  complete(&image, &show, &place, line.json);
  check_files((path_list){show.paths.items, show.paths.count}, PATHS(place.metric, image.gas.name));

  tracer rays = {.place = &place};
  const size_t files = rank_is_first() ? show.paths.count : 0;
  bool done = true;
  for (size_t i = 0; done && i < files; i++) done = output_possible(show.paths.items[i]);
  done = done && medium_choose(&image.gas, &rays, &image.view) && world_open(&place, &line) &&
         view_prepare(&place, &image.view) && picture_render(&image, &rays);
  for (size_t i = 0; done && i < files; i++) {
    const char *path = show.paths.items[i];
    done = is_fits(path) ? picture_write_fits(&image, &place, show.plane, path) : write_png(&image, &show, path);
  }
  done = done && report(&image, &rays, line.json) &&
         tracer_succeeded(&rays, "their pixels are NaN in FITS, and black in PNG");
  picture_free(&image);
  free(show.paths.items);
  world_close(&place);
  return finish(done);
}
