// The page for the browser, as one file that needs no other.
#pragma once

#include "base/diagnostics.h"
#include "picture/json.h"

// The page's script, to be freed. NULL, with an error that says what to install, if this build
// lacks it.
char *page_load_script(Diagnostics *diagnostics);

// Appends the page with a picture in it, or the live page if that is NULL.
void page_append(GString *out, const char *script, const Picture *picture);
