// Lets code outside the engine use the vector comparison, whichever instruction set it was compiled for.
#include "engine/word_range.h"

#include "engine/simd/rows.h"

uint32_t words_in_range(const uint32_t *words, const struct word_range *range)
{
    return rows_accesses()->lanes_in_range(words, range);
}
