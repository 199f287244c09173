// The module that holds the libraries for pictures and for serving pages. It is loaded on first
// use, because they would take longer to load than a small model takes to run.
#pragma once

#include "base/diagnostics.h"
#include "picture/figure.h"
#include "picture/scene.h"

typedef enum { FORMAT_SVG, FORMAT_PNG, FORMAT_PDF, FORMAT_GIF, FORMAT_HTML, FORMAT_COUNT } Format;

typedef struct {
    Format format;
    int width, height; // pixels
    double fps;        // of a GIF
} Canvas;

// Asked now and then, from any thread but one at a time, whether to go on.
typedef struct {
    void *context;
    bool (*goes_on)(void *context);
} Poll;

typedef struct Server Server;

typedef struct {
    int status;
    const char *type;
    GString *body;
} Reply;

// Answers a request that has shown its right to ask, on a thread of its own. `query` maps names
// to values, and lacks the token.
typedef void Answer(void *context, const char *path, GHashTable *query, Reply *reply);

typedef struct {
    // These append a file's bytes to `out`, and return NULL or what went wrong. In a format that
    // stands still, a scene shows its last frame.
    const char *(*draw_figure)(const Figure *figure, Canvas canvas, GString *out);
    const char *(*draw_scene)(const Scene *scene, Canvas canvas, Poll poll, GString *out);

    // Listens on the loopback address, at any free port if `*port` is 0, and sets `*port`.
    // Returns NULL if it cannot. Borrows the texts and the context. The first request whose token
    // is the ticket is sent on to the address with the true token.
    Server *(*serve)(int *port, const char *token, const char *ticket, Answer *answer,
                     void *context);
    void (*stop)(Server *server);
} Media;

// The module, or NULL with an error.
const Media *media_load(Diagnostics *diagnostics);

// The path of a file that is installed beside the module, whether or not it is there.
char *media_path(const char *name);
