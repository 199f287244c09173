// The HTTP server of the live page. It answers the browser that was given its address, and no
// other site or user.
#pragma once

#include "picture/media.h"

Server *server_start(int *port, const char *token, const char *ticket, Answer *answer,
                     void *context);
void server_stop(Server *server);
