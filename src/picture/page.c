#include "picture/page.h"

#include "picture/media.h"

char *page_load_script(Diagnostics *diagnostics)
{
    g_autofree char *path = media_path("page.js");
    char *script = NULL;
    if (!g_file_get_contents(path, &script, NULL, NULL)) {
        diagnostics_error(diagnostics, (Span){0}, "this hyb was built without the browser page");
        diagnostics_hint(diagnostics, "install npm (on Debian: apt install npm), then build again "
                                      "after `meson configure -Dpage=enabled`");
    }
    return script;
}

void page_append(GString *out, const char *script, const Picture *picture)
{
    // The policy lets the page load nothing, and ask nothing but its own server.
    g_string_append(out,
                    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                    "connect-src 'self'; img-src data:\">\n"
                    "<link rel=\"icon\" href=\"data:,\">\n<title>hyb</title>\n<body>\n"
                    "<script type=\"application/json\" id=\"picture\">");
    if (picture) {
        json_append_picture(out, picture);
    } else {
        g_string_append(out, "null");
    }
    g_string_append_printf(out, "</script>\n<script>%s</script>\n", script);
}
