// The commands that make pictures.
#pragma once

#include "cli/command.h"

// The options that shape a plot, which a page has too.
#define FIGURE_OPTIONS "vars x overlay log equal title xlabel ylabel xlim ylim bands marks"

CommandFunction command_plot, command_animate, command_view;

// Appends the options of a picture as the arguments (Argument) that `look_read` takes. Their values
// are in the session's pool. False, with an error, if one is wrong.
bool picture_arguments(Console *console, const Options *options, Session *session,
                       GArray *arguments);
