// Pictures as the JSON that the page reads (page/data.ts).
#pragma once

#include "picture/figure.h"
#include "picture/scene.h"

// What a page shows.
typedef struct {
    const char *title;
    Extent span;          // of time
    double speed;         // of that time in a second
    const Scene *scene;   // or NULL
    const Figure *figure; // or NULL
} Picture;

// Each appends a value; the text can stand within an HTML script element.
void json_append_picture(GString *out, const Picture *picture);
void json_append_text(GString *out, const char *text);
void json_append_number(GString *out, double number); // null if it is not finite

// Appends `"name":`, after a comma unless it is the first of its object. Returns `out`.
GString *json_key(GString *out, const char *name);

// Appends the comma that the next item of an array needs, if any. Returns `out`.
GString *json_item(GString *out);

static inline void json_append_truth(GString *out, bool truth)
{
    g_string_append(out, truth ? "true" : "false");
}
