/* A sheet as one page of HTML, with no script and nothing to fetch. */
#include <math.h>
#include <string.h>

#include "sheet.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';style-src 'unsafe-inline'\">\n"
    "<title>weft bench</title>\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:15px/1.4 system-ui,sans-serif;max-width:78em;margin:2em auto;padding:0 1em}\n"
    "section{overflow-x:auto}table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "td,th{text-align:left;vertical-align:top;padding:.2em 1.2em .2em 0;overflow-wrap:anywhere}\n"
    "thead th,tr.first>*{border-top:1px solid #8885}small{opacity:.7}\n"
    ".cases{table-layout:fixed}.cases th{width:8em}.cases th:first-child{width:7em}.cases th+th.size{width:12em}\n"
    ".bar{height:6px;background:#8882}.bar div{height:100%;min-width:1px}\n"
    ".bad{color:#d43d2a;font-weight:600}.key{display:inline-block;width:.7em;height:.7em;margin-right:.4em}\n"
    "figure{display:inline-block;margin:0 1em 1em 0;width:24em;max-width:100%;vertical-align:top}\n"
    "svg{font-size:11px;fill:currentColor}svg path{fill:none}\n"
    "</style>\n<h1>weft bench</h1>\n";

/* Okabe and Ito's colours, which readers with any colour vision can tell apart. */
static const char *colour_of(size_t index) {
  static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"};
  return colours[index % COUNT_OF(colours)];
}

/* Writes markup in which each % stands for the next of `texts`, which can never become markup itself. */
#define PUT(stream, markup, ...) put(stream, markup, (const char *[]){__VA_ARGS__})
static void put(FILE *stream, const char *markup, const char *const *texts) {
  for (; *markup; markup++) {
    if (*markup != '%') fputc(*markup, stream);
    for (const char *c = *markup == '%' ? *texts++ : ""; *c; c++)
      fprintf(stream, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
  }
}

static void put_label(FILE *stream, const sheet *all, size_t index) {
  const column *device = &all->columns[index];
  PUT(stream, "<span class=key style=background:%></span>% <small>%%</small>", colour_of(index), device->spec,
      device->machine, device->portable ? ", portable" : "");
}

static figure_text show_peak(double rate, const char *unit) {
  return rate ? show_rate(rate, unit) : (figure_text){"-"};
}

static void put_devices(FILE *stream, const sheet *all) {
  fputs("<section><table><thead><tr><th>Device<th>Name<th>Units<th>Bandwidth<th>f32<th>f64<th>Date</thead>\n", stream);
  for (size_t i = 0; i < all->column_count; i++) {
    const column *device = &all->columns[i];
    fputs("<tr><td>", stream);
    put_label(stream, all, i);
    PUT(stream, "<td>%<td>", device->name);
    if (device->units) fprintf(stream, "%d", device->units);
    PUT(stream, "<td>%<td>%<td>%<td>%\n", show_peak(device->bandwidth, "B").text,
        show_peak(device->peak_f32, "FLOP").text, show_peak(device->peak_f64, "FLOP").text, device->date);
  }
  fputs("</table></section>\n", stream);
}

/* ---- Rooflines: operations a second against operations a byte, both by powers of ten ---- */

enum { LEFT = 78, TOP = 8, WIDTH = 290, HEIGHT = 200, LEAST_POWER = -2, POWERS_ACROSS = 6, POWERS_UP = 5 };

static double x_of(double intensity) {
  return LEFT + WIDTH * fmin(fmax((log10(intensity) - LEAST_POWER) / POWERS_ACROSS, 0), 1);
}
static double y_of(double rate, double top) { return TOP + HEIGHT * fmin(fmax(log10(top / rate) / POWERS_UP, 0), 1); }

static void put_axes(FILE *stream, double top) {
  for (int i = 0; i <= POWERS_ACROSS; i++) {
    const double intensity = pow(10, LEAST_POWER + i), x = x_of(intensity);
    fprintf(stream, "<path d='M%.1f %dv%d' stroke='#8884'/><text x=%.1f y=%d text-anchor=middle>%g</text>\n", x, TOP,
            HEIGHT, x, TOP + HEIGHT + 14, intensity);
  }
  for (int i = 0; i <= POWERS_UP; i++) {
    const double rate = top / pow(10, i), y = y_of(rate, top);
    fprintf(stream, "<path d='M%d %.1fh%d' stroke='#8884'/><text x=%d y=%.1f text-anchor=end>%s</text>\n", LEFT, y,
            WIDTH, LEFT - 4, y + 4, show_rate(rate, "FLOP").text);
  }
  fprintf(stream, "<text x=%d y=%d text-anchor=middle>operations a byte</text>\n", LEFT + WIDTH / 2, TOP + HEIGHT + 30);
}

static void put_roof(FILE *stream, const column *device, double peak, double top, const char *colour,
                     const char *dashes) {
  if (!peak) return;
  const double start = fmax(pow(10, LEAST_POWER), top / pow(10, POWERS_UP) / device->bandwidth);
  fprintf(stream, "<path d='M%.1f %.1fL%.1f %.1fH%d' stroke='%s' stroke-width=2 stroke-dasharray='%s'/>\n", x_of(start),
          y_of(start * device->bandwidth, top), x_of(peak / device->bandwidth), y_of(peak, top), LEFT + WIDTH, colour,
          dashes);
}

/* What lies beyond the axes has been moved onto their ends. */
static bool is_inside(double place, int start, int length) { return place > start && place < start + length; }

static void put_point(FILE *stream, const result *it, double top, const char *colour) {
  const double rate = it->operations / it->seconds, intensity = it->operations / it->bytes;
  if (!is_inside(x_of(intensity), LEFT, WIDTH) || !is_inside(y_of(rate, top), TOP, HEIGHT)) return;
  fprintf(stream, "<circle cx=%.1f cy=%.1f r=%d stroke='%s' fill='%s' fill-opacity=%s>", x_of(intensity),
          y_of(rate, top), strcmp(it->size, "large") == 0 ? 4 : 2, colour, colour,
          strcmp(it->precision, "f32") == 0 ? ".7" : "0");
  PUT(stream, "<title>% %, % %: %</title></circle>\n", it->program, it->name, it->precision, it->size,
      show_rate(rate, "FLOP").text);
}

static void put_roofline(FILE *stream, const sheet *all, size_t index) {
  const column *device = &all->columns[index];
  const double peak = fmax(device->peak_f32, device->peak_f64), top = pow(10, ceil(log10(1.2 * peak)));
  if (!device->bandwidth || !peak) return;
  fputs("<figure><figcaption>", stream);
  put_label(stream, all, index);
  fprintf(stream, "</figcaption><svg viewBox='0 0 %d %d' role=img aria-label=roofline>\n", LEFT + WIDTH + 20,
          TOP + HEIGHT + 36);
  put_axes(stream, top);
  put_roof(stream, device, device->peak_f32, top, colour_of(index), "none");
  put_roof(stream, device, device->peak_f64, top, colour_of(index), "5 3");
  for (const result *it = device->results; it < device->results + device->count; it++)
    if (is_timed(it) && it->bytes && it->operations) put_point(stream, it, top, colour_of(index));
  fputs("</svg></figure>\n", stream);
}

/* ---- Cases ---- */

static void put_cell(FILE *stream, const column *device, const result *it, double fastest, const char *colour) {
  fputs("<td>", stream);
  if (!it) return;
  if (!is_timed(it)) {
    PUT(stream, "<span class=%>%</span> <small>%</small>",
        it->status == RIGHT || it->status == SKIPPED ? "plain" : "bad", outcome_names[it->status], it->reason);
    return;
  }
  fprintf(stream, "%s <small>&plusmn;%.0f%%</small>", show_time(it->seconds).text, 100 * it->spread);
  fprintf(stream, "<div class=bar><div style='width:%.1f%%;background:%s'></div></div>", 100 * fastest / it->seconds,
          colour);
  PUT(stream, "<small>%", show_main_rate(device, it).text);
  if (!isnan(roofline_share(device, it))) fprintf(stream, " (%.0f%%)", 100 * roofline_share(device, it));
  PUT(stream, "%%</small>", *it->variant ? "; " : "", it->variant);
}

static void put_row(FILE *stream, const sheet *all, const sheet_row *row, bool is_first) {
  const result *key = row->key;
  PUT(stream, "<tr%><th>%<td>% % <small>%</small>", is_first ? " class=first" : "", is_first ? key->name : "",
      key->precision, key->size, key->problem);
  double fastest = INFINITY;
  for (size_t i = 0; i < all->column_count; i++)
    if (is_timed(row->cells[i])) fastest = fmin(fastest, row->cells[i]->seconds);
  for (size_t i = 0; i < all->column_count; i++)
    put_cell(stream, &all->columns[i], row->cells[i], fastest, colour_of(i));
  fputc('\n', stream);
}

/* Gives the first row of the next program. */
static const sheet_row *put_program(FILE *stream, const sheet *all, const sheet_row *first) {
  PUT(stream, "<h3>%</h3>\n<section><table class=cases><thead><tr><th>Case<th class=size>Size", first->key->program);
  for (size_t i = 0; i < all->column_count; i++) {
    fputs("<th>", stream);
    put_label(stream, all, i);
  }
  fputs("</thead>\n", stream);
  const sheet_row *row = first;
  for (; row < all->rows + all->row_count && strcmp(row->key->program, first->key->program) == 0; row++)
    put_row(stream, all, row, row == first || strcmp(row->key->name, row[-1].key->name) != 0);
  fputs("</table></section>\n", stream);
  return row;
}

void sheet_write_html(const sheet *all, FILE *stream) {
  fputs(HEAD, stream);
  if (!sheet_all_right(all)) fputs("<p class=bad>Some cases went wrong; the tables say how.\n", stream);
  put_devices(stream, all);
  fputs("<h2>Rooflines</h2>\n<p>The lines are the measured bandwidth and arithmetic: solid for f32, dashed for f64. "
        "Each point is a case, whose name shows under the pointer: filled for f32, and larger for the large size. One "
        "that fits a cache can lie above its line.</p>\n",
        stream);
  for (size_t i = 0; i < all->column_count; i++) put_roofline(stream, all, i);
  fputs("<h2>Cases</h2>\n<p>Each cell has the median time and its spread. The bar is the speed, as a part of the "
        "fastest device's, and the share in brackets is of the device's own roofline. Only a result that was checked "
        "has a time.</p>\n",
        stream);
  for (const sheet_row *row = all->rows; row && row < all->rows + all->row_count;) row = put_program(stream, all, row);
  fputs("</html>\n", stream);
}
