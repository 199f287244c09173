#include "picture/json.h"

#include "base/number.h"
#include "picture/palette.h"
#include "picture/thin.h"

enum {
    MOST_COLUMNS = 20000, // into which a curve is thinned: enough to zoom in
    LEAST_COLUMNS = 1000,
    ALL_COLUMNS = 60000, // of all curves together
};

static const double PAGE_ASPECT = 1.5;

GString *json_item(GString *out)
{
    char last = out->str[out->len - 1];
    return last == '[' || last == '{' ? out : g_string_append_c(out, ',');
}

GString *json_key(GString *out, const char *name)
{
    g_string_append_printf(json_item(out), "\"%s\":", name);
    return out;
}

void json_append_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const unsigned char *at = (unsigned char *)valid; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\' || *at == '<') {
            g_string_append_printf(out, "\\u%04x", *at);
        } else {
            g_string_append_c(out, (char)*at);
        }
    }
    g_string_append_c(out, '"');
}

void json_append_number(GString *out, double number)
{
    if (isfinite(number)) {
        number_append(out, number, NULL);
    } else {
        g_string_append(out, "null");
    }
}

// An array of doubles or of structs of them, which may be NULL.
static void append_packed(GString *out, const GArray *array)
{
    size_t size = array ? (size_t)array->len * g_array_get_element_size((GArray *)array) : 0;
    g_autofree char *text = g_base64_encode(size ? (guchar *)array->data : NULL, size);
    g_string_append_c(g_string_append(g_string_append_c(out, '"'), text), '"');
}

static void append_vec(GString *out, Vec vec)
{
    json_append_number(g_string_append_c(out, '['), vec.x);
    json_append_number(json_item(out), vec.y);
    json_append_number(json_item(out), vec.z);
    g_string_append_c(out, ']');
}

static void append_bounds(GString *out, Bounds bounds)
{
    append_vec(json_key(out, "low"), bounds.low);
    append_vec(json_key(out, "high"), bounds.high);
}

static void append_actor(GString *out, const Actor *actor)
{
    static const char *const NAMES[FORM_COUNT] = {"sphere",  "box",  "cylinder", "cone", "mesh",
                                                  "polygon", "line", "arrow",    "text"};
    g_string_append_c(out, '{');
    json_append_text(json_key(out, "form"), NAMES[actor->form]);
    json_append_truth(json_key(out, "screen"), actor->screen);
    json_append_number(json_key(out, "first"), actor->first_frame);
    json_append_number(json_key(out, "count"), actor->frame_count);
    json_append_number(json_key(out, "trail"), actor->trail);
    append_packed(json_key(out, "footprints"), actor->footprints);
    g_string_append_c(json_key(out, "channels"), '[');
    for (int i = 0; i < POSE_CHANNELS + 3 * actor->point_count; i++) {
        if (actor->channels[i].values) {
            append_packed(json_item(out), actor->channels[i].values);
        } else {
            json_append_number(json_item(out), actor->channels[i].first);
        }
    }
    g_string_append(out, "]}");
}

static void append_scene(GString *out, const Scene *scene)
{
    g_string_append_c(out, '{');
    json_append_truth(json_key(out, "spatial"), scene->spatial);
    append_bounds(out, scene->bounds);
    g_string_append(json_key(out, "grid"), scene->grid ? "{" : "null");
    if (scene->grid) {
        double step = 0;
        append_bounds(out, scene_grid(scene, &step));
        json_append_number(json_key(out, "step"), step);
        g_string_append_c(out, '}');
    }
    append_vec(json_key(out, "sun"), vec_unit(SUN));
    json_append_number(json_key(out, "slope"), VIEW_SLOPE);
    json_append_number(json_key(out, "aspect"), PAGE_ASPECT);
    json_append_number(json_key(out, "lineShare"), LINE_SHARE);
    json_append_number(json_key(out, "trailOpacity"), TRAIL_OPACITY);
    append_packed(json_key(out, "times"), scene->times);

    g_autoptr(GArray) views = g_array_new(false, false, sizeof(View));
    for (int frame = 0; frame < LENGTH(scene->times); frame++) {
        View view = scene_view(scene, frame, PAGE_ASPECT);
        g_array_append_val(views, view);
    }
    append_packed(json_key(out, "views"), views);

    g_string_append_c(json_key(out, "texts"), '[');
    for (int i = 0; i < LENGTH(scene->texts); i++) {
        json_append_text(json_item(out), scene->texts->pdata[i]);
    }
    g_string_append_c(json_key(g_string_append_c(out, ']'), "actors"), '[');
    for (int i = 0; i < LENGTH(scene->actors); i++) {
        if (scene_actor(scene, i)->form != FORM_CAMERA) {
            append_actor(json_item(out), scene_actor(scene, i));
        }
    }
    g_string_append(out, "]}");
}

static void append_axis(GString *out, const FigureAxis *axis, const Scale *scale)
{
    json_append_text(json_key(g_string_append_c(out, '{'), "label"), axis->label);
    json_append_truth(json_key(out, "log"), axis->log);
    json_append_number(json_key(out, "low"), scale->range.low);
    json_append_number(json_key(out, "high"), scale->range.high);
    g_string_append_c(out, '}');
}

static void append_colour(GString *out, uint32_t colour)
{
    g_string_append_printf(json_key(out, "colour"), "\"#%06x\"", colour);
}

static void append_panel(GString *out, const Figure *figure, const Panel *panel, const Scale *x)
{
    Scale y = scale_fit(figure_y_range(figure, panel), &panel->y, ENDS_PADDED, 5);
    int share = ALL_COLUMNS / LENGTH(figure->panels) / MAX(LENGTH(panel->series), 1);
    Lattice lattice = {x, &y, CLAMP(share, LEAST_COLUMNS, MOST_COLUMNS), 1, false};
    append_axis(json_key(g_string_append_c(out, '{'), "y"), &panel->y, &y);
    g_string_append_c(json_key(out, "series"), '[');
    for (int i = 0; i < LENGTH(panel->series); i++) {
        const Series *series = panel_series(panel, i);
        g_autoptr(GArray) points = thin_series(series, lattice);
        json_append_text(json_key(g_string_append_c(json_item(out), '{'), "name"), series->name);
        append_colour(out, palette_colour(i));
        json_append_truth(json_key(out, "dotted"), series->dotted);
        append_packed(json_key(out, "points"), points);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

static void append_figure(GString *out, const Figure *figure)
{
    Scale x =
        scale_fit(figure_x_range(figure), &figure->x, figure->timed ? ENDS_TIGHT : ENDS_PADDED, 5);
    json_append_truth(json_key(g_string_append_c(out, '{'), "timed"), figure->timed);
    json_append_truth(json_key(out, "equal"), figure->equal);
    append_axis(json_key(out, "x"), &figure->x, &x);
    append_packed(json_key(out, "marks"), figure->marks);
    g_string_append_c(json_key(out, "panels"), '[');
    for (int i = 0; i < LENGTH(figure->panels); i++) {
        append_panel(json_item(out), figure, figure_panel(figure, i), &x);
    }
    g_string_append_c(json_key(g_string_append_c(out, ']'), "bands"), '[');
    for (int i = 0; i < LENGTH(figure->bands); i++) {
        Band band = ITEMS(figure->bands, Band)[i];
        json_append_number(json_key(g_string_append_c(json_item(out), '{'), "from"), band.span.low);
        json_append_number(json_key(out, "to"), band.span.high);
        json_append_text(json_key(out, "name"), figure->modes->pdata[band.mode]);
        append_colour(out, band_colour(band.mode));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

void json_append_picture(GString *out, const Picture *picture)
{
    json_append_text(json_key(g_string_append_c(out, '{'), "title"), picture->title);
    json_append_number(json_key(out, "start"), picture->span.low);
    json_append_number(json_key(out, "end"), picture->span.high);
    json_append_number(json_key(out, "speed"), picture->speed);
    if (picture->scene) {
        append_scene(json_key(out, "scene"), picture->scene);
    }
    if (picture->figure) {
        append_figure(json_key(out, "figure"), picture->figure);
    }
    g_string_append_c(out, '}');
}
