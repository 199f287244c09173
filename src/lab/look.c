#include "lab/look.h"

#include "base/limits.h"
#include "base/suggest.h"
#include "lab/builtins.h"

#include <string.h>

enum { MIN_PICTURE_SIDE = 64, MAX_GIF_FPS = 50, MAX_FPS = 1000, BOTH = LOOK_PLOT | LOOK_ANIMATE };

// A page has both a scene and plots, so most options serve both purposes.
static const struct {
    const char *name;
    unsigned purposes;
} OPTIONS[] = {
    {"file", BOTH},
    {"size", BOTH},
    {"title", BOTH},
    {"vars", BOTH},
    {"x", BOTH},
    {"stack", BOTH},
    {"log", BOTH},
    {"equal", BOTH},
    {"xlabel", BOTH},
    {"ylabel", BOTH},
    {"xlim", BOTH},
    {"ylim", BOTH},
    {"bands", BOTH},
    {"marks", BOTH},
    {"labels", LOOK_PLOT},
    {"fps", LOOK_ANIMATE},
    {"speed", LOOK_ANIMATE},
    {"grid", LOOK_ANIMATE},
};

static bool check_name(Session *session, const Argument *argument, Purpose purpose)
{
    Suggestion suggestion = suggest_start(argument->name);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
        if (OPTIONS[i].purposes & purpose) {
            if (g_str_equal(OPTIONS[i].name, argument->name)) {
                return true;
            }
            suggest_consider(&suggestion, OPTIONS[i].name);
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", OPTIONS[i].name);
        }
    }
    session_error(session, argument->span, "`%s` has no option `%s`",
                  purpose == LOOK_PLOT ? "plot" : "animate", argument->name);
    if (!suggest_hint(&suggestion, session_diagnostics(session))) {
        diagnostics_hint(session_diagnostics(session), "it takes %s", list->str);
    }
    return false;
}

static bool read_file(Session *session, const Argument *argument, Look *look)
{
    static const char *const ENDINGS[FORMAT_COUNT] = {".svg", ".png", ".pdf", ".gif", ".html"};
    if (!argument_path(session, argument, &look->file)) {
        return false;
    }
    const char *ending = strrchr(look->file, '.');
    for (int format = 0; ending && format < FORMAT_COUNT; format++) {
        if (g_ascii_strcasecmp(ending, ENDINGS[format]) == 0 &&
            (format != FORMAT_GIF || look->purpose == LOOK_ANIMATE)) {
            look->canvas.format = format;
            return true;
        }
    }
    bool plot = look->purpose == LOOK_PLOT;
    session_error(session, argument->span, "cannot write %s as %s",
                  plot ? "a plot" : "an animation", text_of(argument->value));
    diagnostics_hint(session_diagnostics(session), "the file must end in %s",
                     plot ? ".svg, .png, .pdf or .html"
                          : ".gif or .html, or for the last frame alone in .png, .svg or .pdf");
    return false;
}

// Two numbers: a vector, or a text that parts them as "1280x720" or "0,5" does.
static bool read_pair(Value value, double pair[2])
{
    if (value.kind == VALUE_VECTOR && vector_length(value) == 2) {
        const Value *items = vector_items(value);
        pair[0] = items[0].number;
        pair[1] = items[1].number;
        return items[0].kind == VALUE_NUMBER && items[1].kind == VALUE_NUMBER;
    }
    g_auto(GStrv) parts = g_strsplit_set(value.kind == VALUE_TEXT ? text_of(value) : "", "xX,:", 0);
    bool sound = g_strv_length(parts) == 2;
    for (int i = 0; sound && i < 2; i++) {
        char *end = NULL;
        pair[i] = g_ascii_strtod(g_strstrip(parts[i]), &end);
        sound = end != parts[i] && !*end;
    }
    return sound;
}

static bool read_size(Session *session, const Argument *argument, Canvas *canvas)
{
    double size[2];
    bool sound = read_pair(argument->value, size);
    for (int i = 0; sound && i < 2; i++) {
        sound =
            size[i] >= MIN_PICTURE_SIDE && size[i] <= MAX_PICTURE_SIDE && size[i] == floor(size[i]);
    }
    if (!sound) {
        session_error(session, argument->span,
                      "the size is a width and a height of %d to %d pixels, such as %s",
                      MIN_PICTURE_SIDE, MAX_PICTURE_SIDE,
                      argument->span.source ? "(1280, 720)" : "1280x720");
        return false;
    }
    canvas->width = (int)size[0];
    canvas->height = (int)size[1];
    return true;
}

static bool read_limits(Session *session, const Argument *argument, bool log, Extent *limits)
{
    double ends[2];
    if (!read_pair(argument->value, ends) || !(ends[0] < ends[1])) {
        session_error(session, argument->span, "`%s` is a low end and a higher one, such as %s",
                      argument->name, argument->span.source ? "(0, 5)" : "0,5");
        return false;
    }
    *limits = (Extent){isinf(ends[0]) ? NAN : ends[0], isinf(ends[1]) ? NAN : ends[1]};
    if (log && (limits->low <= 0 || limits->high <= 0)) {
        session_error(session, argument->span, "`%s` must be above 0 on a log axis",
                      argument->name);
        return false;
    }
    return true;
}

static bool read_log(Session *session, const Argument *argument, Look *look)
{
    Value value = argument->value;
    const char *axes = value.kind == VALUE_TEXT ? text_of(value) : "";
    if (value.kind == VALUE_BOOLEAN) {
        look->y_log = value.number != 0;
        return true;
    }
    if (!g_strv_contains((const char *[]){"x", "y", "xy", NULL}, axes)) {
        session_error(session, argument->span, "`log` names the axes: \"x\", \"y\" or \"xy\"");
        return false;
    }
    look->x_log = strchr(axes, 'x');
    look->y_log = strchr(axes, 'y');
    return true;
}

static bool read_rate(Session *session, const Argument *argument, double least, double most,
                      double *rate)
{
    if (!argument_number(session, argument, rate)) {
        return false;
    }
    if (!(*rate >= least && *rate <= most)) {
        session_error(session, argument->span, "`%s` must be from %g to %g, not %g", argument->name,
                      least, most, *rate);
        return false;
    }
    return true;
}

static bool read_texts(Session *session, const Argument *argument, GPtrArray **texts)
{
    *texts = take_texts(session, *argument);
    return *texts != NULL;
}

static bool read_figure(Session *session, const Arguments *arguments, Look *look)
{
    const Argument *a = NULL;
    look->x = arguments_find(arguments, "x");
    look->bands = arguments_find(arguments, "bands");
    look->marks = arguments_find(arguments, "marks");
    if ((a = arguments_find(arguments, "stack"))) {
        if (!argument_boolean(session, a, &look->stack)) {
            return false;
        }
        look->overlay = !look->stack;
    }
#define ABSENT(name) !(a = arguments_find(arguments, name))
    return (ABSENT("title") || argument_text(session, a, &look->title)) &&
           (ABSENT("xlabel") || argument_text(session, a, &look->x_label)) &&
           (ABSENT("ylabel") || argument_text(session, a, &look->y_label)) &&
           (ABSENT("vars") || read_texts(session, a, &look->vars)) &&
           (ABSENT("labels") || read_texts(session, a, &look->labels)) &&
           (ABSENT("equal") || argument_boolean(session, a, &look->equal)) &&
           (ABSENT("log") || read_log(session, a, look)) &&
           (ABSENT("xlim") || read_limits(session, a, look->x_log, &look->x_limits)) &&
           (ABSENT("ylim") || read_limits(session, a, look->y_log, &look->y_limits));
}

static bool read_canvas(Session *session, const Arguments *arguments, Look *look)
{
    const Argument *a = NULL;
    Canvas *canvas = &look->canvas;
    return (ABSENT("file") || read_file(session, a, look)) &&
           (ABSENT("size") || read_size(session, a, canvas)) &&
           (ABSENT("grid") || argument_boolean(session, a, &look->grid)) &&
           (ABSENT("speed") || read_rate(session, a, 1e-30, 1e30, &look->speed)) &&
           // Browsers slow down a GIF whose frames are shorter than two hundredths of a second.
           (ABSENT("fps") ||
            read_rate(session, a, 0.1, canvas->format == FORMAT_GIF ? MAX_GIF_FPS : MAX_FPS,
                      &canvas->fps));
#undef ABSENT
}

bool look_read(Session *session, const Arguments *arguments, Purpose purpose, Look *look)
{
    *look = (Look){purpose, arguments, .canvas.format = FORMAT_HTML, .x_limits = {NAN, NAN},
                   .y_limits = {NAN, NAN}};
    for (int i = arguments->positional; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        if (!settings_find(argument->name) && !check_name(session, argument, purpose)) {
            return false;
        }
    }
    return read_canvas(session, arguments, look) && read_figure(session, arguments, look);
}

void look_clear(Look *look)
{
    g_clear_pointer(&look->vars, g_ptr_array_unref);
    g_clear_pointer(&look->labels, g_ptr_array_unref);
}

bool look_is_off(const Argument *argument)
{
    Value value = argument ? argument->value : NOTHING;
    return (value.kind == VALUE_BOOLEAN && value.number == 0) ||
           (value.kind == VALUE_TEXT && g_str_equal(text_of(value), "none"));
}
