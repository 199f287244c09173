// Scenes as animated GIFs.
#pragma once

#include "picture/media.h"

const char *gif_draw(const Scene *scene, Canvas canvas, Poll poll, GString *out);
