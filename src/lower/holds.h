// The kinds of hold, as the file that joins them sees them. docs/contact.md has the method.
#pragma once

#include "lower/composer.h"
#include "lower/expansion.h"

// The numbers of a hold's slots in their keys.
enum { HOLD_HELD, HOLD_NUDGE, HOLD_MULTIPLIER, HOLD_OTHERS };

int hold_add_slot(System *system, int actor, const Hold *hold, int number);

// Completes a contact, and returns the direction of its force (Slope), or NULL if it has none.
GArray *contact_derive(Composer *composer, Hold *hold, int actor);

// Gives the other side of a slide its `share` in the rates, the values and the guards.
void sliding_blend(Composer *composer, const Hold *hold, Expr share);

// Gives a stick its slots.
const Heading *sticking_draft(Composer *composer, Hold *hold, int actor);

// Puts the multiplier in the place of the unit vector, while the hold is in force.
void sticking_replace(Composer *composer, const Hold *hold, const Heading *heading);

// Appends the equations of the multiplier, and returns what is not negative while it is in range.
Expr sticking_complete(Composer *composer, Expansion *expansion, const Hold *hold,
                       const Heading *heading, GArray *equations);
