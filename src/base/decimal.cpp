#include "base/decimal.h"

#include <dragonbox/dragonbox.h>

Decimal decimal_shortest(double value)
{
    const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}
