#include "media/pen.h"

#include "picture/palette.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <string.h>

static const cairo_user_data_key_t PNG_OUT;
static const double POINTS_PER_PIXEL = 0.75;

static cairo_status_t append_bytes(void *out, const unsigned char *bytes, unsigned int count)
{
    g_string_append_len(out, (const char *)bytes, count);
    return CAIRO_STATUS_SUCCESS;
}

cairo_t *pen_open(Canvas canvas, GString *out)
{
    double scale = canvas.format == FORMAT_PNG ? 1 : POINTS_PER_PIXEL;
    double width = canvas.width * scale;
    double height = canvas.height * scale;
    cairo_surface_t *surface = NULL;
    if (canvas.format == FORMAT_SVG) {
        surface = cairo_svg_surface_create_for_stream(append_bytes, out, width, height);
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    } else if (canvas.format == FORMAT_PDF) {
        surface = cairo_pdf_surface_create_for_stream(append_bytes, out, width, height);
    } else {
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, canvas.width, canvas.height);
        cairo_surface_set_user_data(surface, &PNG_OUT, out, NULL);
    }
    cairo_t *pen = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(pen, scale, scale);
    cairo_set_source_rgb(pen, 1, 1, 1);
    cairo_paint(pen);
    return pen;
}

const char *pen_close(cairo_t *pen)
{
    cairo_surface_t *surface = cairo_get_target(pen);
    GString *png = cairo_surface_get_user_data(surface, &PNG_OUT);
    cairo_status_t status = cairo_status(pen);
    if (png && !status) {
        status = cairo_surface_write_to_png_stream(surface, append_bytes, png);
    }
    cairo_surface_finish(surface);
    status = status ? status : cairo_surface_status(surface);
    cairo_destroy(pen);
    return status ? cairo_status_to_string(status) : NULL;
}

void pen_colour(cairo_t *pen, uint32_t colour, double opacity)
{
    cairo_set_source_rgba(pen, colour_part(colour, 0), colour_part(colour, 1),
                          colour_part(colour, 2), opacity);
}

void pen_font(cairo_t *pen, double size, bool bold)
{
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(pen, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen, size);
}

void pen_line(cairo_t *pen, Point from, Point to)
{
    cairo_move_to(pen, from.x, from.y);
    cairo_line_to(pen, to.x, to.y);
    cairo_stroke(pen);
}

double pen_text_width(cairo_t *pen, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(pen, text, &extents);
    return extents.x_advance;
}

void pen_text(cairo_t *pen, const char *text, Point at, double align)
{
    cairo_matrix_t font;
    cairo_get_font_matrix(pen, &font);
    cairo_move_to(pen, at.x - align * pen_text_width(pen, text), at.y + 0.36 * font.yy);
    cairo_show_text(pen, text);
    cairo_new_path(pen);
}

char *tick_typeset(const Tick *tick)
{
    static const char *const RAISED[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    const char *label = tick->label;
    GString *text = g_string_new(label[0] == '-' ? "−" : "");
    label += label[0] == '-';
    size_t lead = strcspn(label, "e");
    if (label[lead] == 'e' && g_str_has_prefix(label, "1e")) {
        g_string_append(text, "10");
    } else {
        g_string_append_printf(text, "%.*s%s", (int)lead, label, label[lead] ? "×10" : "");
    }
    for (const char *at = label + lead + (label[lead] != '\0'); *at; at++) {
        g_string_append(text, *at == '-' ? "⁻" : RAISED[*at - '0']);
    }
    return g_string_free(text, false);
}

double pen_labels_width(cairo_t *pen, const Scale *scale)
{
    double width = 0;
    for (int i = 0; i < scale->count; i++) {
        g_autofree char *label = tick_typeset(&scale->ticks[i]);
        width = fmax(width, pen_text_width(pen, label));
    }
    return width;
}

void pen_clip(cairo_t *pen, Box box)
{
    cairo_rectangle(pen, box.left, box.top, box.width, box.height);
    cairo_clip(pen);
}

static double tick_x(Box box, const Scale *x, int index)
{
    return box.left + scale_share(x, x->ticks[index].value) * box.width;
}

static double tick_y(Box box, const Scale *y, int index)
{
    return box.top + (1 - scale_share(y, y->ticks[index].value)) * box.height;
}

void pen_grid(cairo_t *pen, Box box, const Scale *x, const Scale *y, double unit)
{
    cairo_set_line_width(pen, unit);
    for (int i = 0; i < x->count; i++) {
        pen_colour(pen, INK, x->ticks[i].label[0] ? 0.12 : 0.05);
        double at = tick_x(box, x, i);
        pen_line(pen, (Point){at, box.top}, (Point){at, box.top + box.height});
    }
    for (int i = 0; i < y->count; i++) {
        pen_colour(pen, INK, y->ticks[i].label[0] ? 0.12 : 0.05);
        double at = tick_y(box, y, i);
        pen_line(pen, (Point){box.left, at}, (Point){box.left + box.width, at});
    }
}

void pen_axes(cairo_t *pen, Box box, const Scale *x, const Scale *y, bool label_x, double unit)
{
    double bottom = box.top + box.height;
    pen_colour(pen, INK, 1);
    cairo_set_line_width(pen, unit);
    cairo_rectangle(pen, box.left, box.top, box.width, box.height);
    cairo_stroke(pen);

    double taken = -INFINITY; // labels that would touch the one before are left out
    for (int i = 0; i < x->count; i++) {
        g_autofree char *label = tick_typeset(&x->ticks[i]);
        double at = tick_x(box, x, i);
        double half = pen_text_width(pen, label) / 2;
        pen_line(pen, (Point){at, bottom}, (Point){at, bottom + (*label ? 4 : 2) * unit});
        if (label_x && *label && at - half > taken) {
            pen_text(pen, label, (Point){at, bottom + 15 * unit}, 0.5);
            taken = at + half + 4 * unit;
        }
    }
    for (int i = 0; i < y->count; i++) {
        g_autofree char *label = tick_typeset(&y->ticks[i]);
        double at = tick_y(box, y, i);
        pen_line(pen, (Point){box.left - (*label ? 4 : 2) * unit, at}, (Point){box.left, at});
        pen_text(pen, label, (Point){box.left - 8 * unit, at}, 1);
    }
}
