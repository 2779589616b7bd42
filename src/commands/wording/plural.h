// Picks a noun's ending for a count, as in printf("%u launch%s", count, plural(count, "es")).
#pragma once

#include <stdint.h>

static inline const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}
