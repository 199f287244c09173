#include "media/plot.h"

#include "media/pen.h"
#include "picture/palette.h"
#include "picture/thin.h"

// Lengths are in the pixels of a figure that is DESIGN_WIDTH wide; a larger one is magnified.
enum {
    DESIGN_WIDTH = 800,
    MIN_PANEL_HEIGHT = 90,
    FONT = 13,
    ROW = 20,
    SWATCH = 22,
    MAX_LEGEND_ROWS = 3,
    MAX_MARK_LINES = 40,
    MAX_DOTS = 200,
    STROKE_POINTS = 64, // Cairo is slow on a long path that crosses itself
};

typedef struct {
    cairo_t *pen;
    const Figure *figure;
    double dots; // in a unit of length, for thinning
    double left, width;
    Scale x;
} Sheet;

// Where the next entry of a legend goes.
typedef struct {
    const Sheet *sheet;
    double top;
    double used;
    int rows;
    bool inked; // false while it is only measured
} Legend;

static void set_style(cairo_t *pen, int index)
{
    static const double DASHES[] = {6, 4, 1, 4};
    int lap = index / PALETTE_SIZE % 3;
    pen_colour(pen, palette_colour(index), 1);
    cairo_set_line_width(pen, 1.6);
    cairo_set_dash(pen, lap == 2 ? DASHES + 2 : DASHES, lap ? 2 : 0, 0);
}

static void set_band_style(cairo_t *pen, int mode)
{
    pen_colour(pen, band_colour(mode), 0.16);
}

static void draw_mark(cairo_t *pen, Point tip)
{
    pen_colour(pen, INK, 0.75);
    cairo_move_to(pen, tip.x, tip.y);
    cairo_rel_line_to(pen, -3, -6);
    cairo_rel_line_to(pen, 6, 0);
    cairo_fill(pen);
}

// Writes an entry's name, and says whether to draw its swatch, which starts at `*at`.
static bool legend_add(Legend *legend, const char *name, Point *at)
{
    const Sheet *sheet = legend->sheet;
    double width = SWATCH + 6 + pen_text_width(sheet->pen, name);
    if (legend->rows == 0 || legend->used + width > sheet->width) {
        legend->rows++;
        legend->used = 0;
    }
    *at = (Point){sheet->left + legend->used, legend->top + (legend->rows - 0.5) * ROW - 2};
    legend->used += width + 18;
    if (legend->inked) {
        pen_colour(sheet->pen, INK, 1);
        pen_text(sheet->pen, name, (Point){at->x + SWATCH + 6, at->y}, 0);
    }
    return legend->inked;
}

// Ends a list with the number of entries that are left, if the legend is nearly full.
static bool legend_is_full(Legend *legend, int left)
{
    if (legend->rows < MAX_LEGEND_ROWS || left == 1) {
        return false;
    }
    g_autofree char *more = g_strdup_printf("and %d more", left);
    legend_add(legend, more, &(Point){0});
    return true;
}

// Returns its height. That of the first panel also explains the bands and marks.
static double draw_legend(const Sheet *sheet, int index, double top, bool inked)
{
    cairo_t *pen = sheet->pen;
    const Figure *figure = sheet->figure;
    const Panel *panel = figure_panel(figure, index);
    Legend legend = {.sheet = sheet, .top = top, .inked = inked};
    Point at;
    int count = figure_has_legend(figure, index) ? LENGTH(panel->series) : 0;
    for (int i = 0; i < count && !legend_is_full(&legend, count - i); i++) {
        if (legend_add(&legend, panel_series(panel, i)->name, &at)) {
            set_style(pen, i);
            pen_line(pen, at, (Point){at.x + SWATCH, at.y});
            cairo_set_dash(pen, NULL, 0, 0);
        }
    }
    count = index == 0 ? LENGTH(figure->modes) : 0;
    for (int i = 0; i < count && !legend_is_full(&legend, count - i); i++) {
        if (legend_add(&legend, g_ptr_array_index(figure->modes, i), &at)) {
            set_band_style(pen, i);
            cairo_rectangle(pen, at.x, at.y - 6, SWATCH, 12);
            cairo_fill(pen);
        }
    }
    if (index == 0 && LENGTH(figure->marks) > 0 && legend_add(&legend, "event", &at)) {
        draw_mark(pen, (Point){at.x + SWATCH - 4, at.y + 3});
    }
    return legend.rows * ROW;
}

static double x_place(const Sheet *sheet, double value)
{
    return sheet->left + CLAMP(scale_share(&sheet->x, value), -1, 2) * sheet->width;
}

static void draw_bands(const Sheet *sheet, Box box)
{
    const GArray *bands = sheet->figure->bands;
    for (int mode = 0; mode < LENGTH(sheet->figure->modes); mode++) {
        for (int i = 0; i < LENGTH(bands); i++) {
            Band band = ITEMS(bands, Band)[i];
            double from = fmax(x_place(sheet, band.span.low), box.left);
            double to = x_place(sheet, band.span.high);
            if (band.mode == mode && to > from) {
                cairo_rectangle(sheet->pen, from, box.top, to - from, box.height);
            }
        }
        set_band_style(sheet->pen, mode);
        cairo_fill(sheet->pen);
    }
}

static void draw_marks(const Sheet *sheet, Box box, bool first)
{
    const GArray *marks = sheet->figure->marks;
    double last = -INFINITY;
    for (int i = 0; i < LENGTH(marks); i++) {
        double at = x_place(sheet, ITEMS(marks, double)[i]);
        if (!(at - last >= 2)) {
            continue;
        }
        if (LENGTH(marks) <= MAX_MARK_LINES && at - last >= 6) {
            pen_colour(sheet->pen, INK, 0.3);
            cairo_set_line_width(sheet->pen, 0.7);
            cairo_set_dash(sheet->pen, (double[]){2, 3}, 2, 0);
            pen_line(sheet->pen, (Point){at, box.top}, (Point){at, box.top + box.height});
        }
        if (first) {
            draw_mark(sheet->pen, (Point){at, box.top + 6});
        }
        last = at;
    }
}

static void draw_series(const Sheet *sheet, Box box, const Scale *y, const Series *series)
{
    cairo_t *pen = sheet->pen;
    Lattice lattice = {&sheet->x, y, box.width * sheet->dots, box.height * sheet->dots,
                       sheet->dots >= 2};
    g_autoptr(GArray) placed = thin_and_place(series, lattice);
    bool dotted = series->dotted && LENGTH(series->points) <= MAX_DOTS;
    int pending = 0;
    for (int i = 0; i < LENGTH(placed); i++) {
        Point at = ITEMS(placed, Point)[i];
        if (isnan(at.x)) {
            cairo_new_sub_path(pen);
            continue;
        }
        at = (Point){box.left + at.x / sheet->dots, box.top + at.y / sheet->dots};
        cairo_line_to(pen, at.x, at.y);
        if (++pending == STROKE_POINTS && cairo_get_dash_count(pen) == 0) {
            cairo_stroke(pen);
            cairo_move_to(pen, at.x, at.y);
            pending = 0;
        }
    }
    cairo_stroke(pen);

    for (int i = 0; dotted && i < LENGTH(series->points); i++) {
        Point at = ITEMS(series->points, Point)[i];
        double share = scale_share(y, at.y);
        if (share > -1 && share < 2 && isfinite(scale_share(&sheet->x, at.x))) {
            cairo_arc(pen, x_place(sheet, at.x), box.top + (1 - share) * box.height, 3, 0,
                      2 * G_PI);
            cairo_fill(pen);
        }
    }
}

// Writes centred text, made smaller if it is longer than `room`.
static void draw_label(cairo_t *pen, const char *text, Point at, double angle, double room)
{
    double shrink = fmin(1, room / fmax(pen_text_width(pen, text), 1));
    cairo_save(pen);
    cairo_translate(pen, at.x, at.y);
    cairo_rotate(pen, angle);
    cairo_scale(pen, shrink, shrink);
    pen_colour(pen, INK, 1);
    pen_text(pen, text, (Point){0, 0}, 0.5);
    cairo_restore(pen);
}

static void draw_panel(const Sheet *sheet, int index, Box box, const Scale *y)
{
    cairo_t *pen = sheet->pen;
    const Panel *panel = figure_panel(sheet->figure, index);
    cairo_save(pen);
    pen_clip(pen, box);
    draw_bands(sheet, box);
    pen_grid(pen, box, &sheet->x, y, 1);
    draw_marks(sheet, box, index == 0);
    cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(pen, CAIRO_LINE_CAP_ROUND);
    for (int i = 0; i < LENGTH(panel->series); i++) {
        set_style(pen, i);
        draw_series(sheet, box, y, panel_series(panel, i));
    }
    cairo_restore(pen);
    pen_axes(pen, box, &sheet->x, y, index + 1 == LENGTH(sheet->figure->panels), 1);
    draw_label(pen, panel->y.label, (Point){ROW - 2, box.top + box.height / 2}, -G_PI / 2,
               box.height + 10);
}

static void draw_figure(Sheet *sheet, double width, double height)
{
    enum { GAP = 14, BELOW = 52, RIGHT = 24 };
    cairo_t *pen = sheet->pen;
    const Figure *figure = sheet->figure;
    int count = LENGTH(figure->panels);
    double top = figure->title[0] ? 2 * ROW : GAP;

    g_autofree Scale *ys = g_new0(Scale, count + 1);
    pen_font(pen, FONT, false);
    for (int i = 0; i < count; i++) {
        const Panel *panel = figure_panel(figure, i);
        int intervals = (int)CLAMP((height - top - BELOW) / count / 34, 3, 8);
        ys[i] = scale_fit(figure_y_range(figure, panel), &panel->y, ENDS_PADDED, intervals);
        sheet->left = fmax(sheet->left, pen_labels_width(pen, &ys[i]) + 2 * ROW + 4);
    }
    sheet->left += figure->equal ? FONT : 0; // for labels that grow below
    sheet->width = width - sheet->left - RIGHT;
    sheet->x = scale_fit(figure_x_range(figure), &figure->x,
                         figure->timed ? ENDS_TIGHT : ENDS_PADDED, (int)(sheet->width / 65));

    double room = height - top - BELOW - GAP * (count - 1);
    for (int i = 0; i < count; i++) {
        room -= draw_legend(sheet, i, 0, false);
    }
    Box box = {sheet->left, top, sheet->width, fmax(room / count, ROW)};
    if (figure->equal) {
        scales_equalise(&sheet->x, &ys[0], box.width, box.height, 50);
    }
    for (int i = 0; i < count; i++) {
        box.top += draw_legend(sheet, i, box.top, true);
        draw_panel(sheet, i, box, &ys[i]);
        box.top += box.height + GAP;
    }

    double middle = sheet->left + sheet->width / 2;
    draw_label(pen, figure->x.label, (Point){middle, height - 16}, 0, sheet->width);
    pen_font(pen, FONT + 2, true);
    draw_label(pen, figure->title, (Point){middle, ROW}, 0, sheet->width);
}

const char *plot_draw(const Figure *figure, Canvas canvas, GString *out)
{
    double least_height = 120 + MIN_PANEL_HEIGHT * LENGTH(figure->panels);
    double zoom = fmax(canvas.width / (double)DESIGN_WIDTH, fmin(1, canvas.width / 400.0));
    zoom = fmin(zoom, canvas.height / least_height);
    Sheet sheet = {
        .pen = pen_open(canvas, out),
        .figure = figure,
        .dots = canvas.format == FORMAT_PNG ? zoom : 3, // a drawing may be magnified
    };
    cairo_scale(sheet.pen, zoom, zoom);
    draw_figure(&sheet, canvas.width / zoom, canvas.height / zoom);
    return pen_close(sheet.pen);
}
