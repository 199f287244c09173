// The one symbol that the module shows.
#include "media/gif.h"
#include "media/painter.h"
#include "media/plot.h"
#include "media/server.h"

static const char *draw_scene(const Scene *scene, Canvas canvas, Poll poll, GString *out)
{
    if (canvas.format == FORMAT_GIF) {
        return gif_draw(scene, canvas, poll, out);
    }
    cairo_t *pen = pen_open(canvas, out);
    Painter *painter = painter_new(scene, canvas);
    painter_draw(painter, pen, LENGTH(scene->times) - 1);
    const char *problem = pen_close(pen);
    painter_free(painter);
    return problem;
}

__attribute__((visibility("default")))
const Media HYB_MEDIA = {plot_draw, draw_scene, server_start, server_stop};
