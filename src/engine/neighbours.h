// A loop over pairs with a reach has instances only for the pairs that may come near.
#pragma once

#include "engine/world.h"

Field *field_new(Run *run, Loop *loop);
void field_free(Run *run, Field *field);
void field_add(Run *run, Field *field, Instance *member);
void presences_free(Run *run, Instance *member);

// Notes that a state has changed, which may be part of a radius.
void fields_note_write(Run *run, Instance *instance, int variable);

// Notes that a member has a new piece, or has wandered from where it was last placed.
void presences_move(Run *run, Instance *member);
void presence_wandered(Run *run, Alarm *alarm);

// Gives the pairs that may come near an instance of their loop.
void fields_update(Run *run);
