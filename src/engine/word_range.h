// Compares a whole row of 32-bit words with a range at once, which is how a simple breakpoint condition is tried first.
#pragma once

#include <stdint.h>

// The words whose keys are from `low` to `high`. A key puts signed numbers and floats in the order of unsigned numbers.
struct word_range {
    uint32_t flip;             // The bits to invert in every word.
    uint32_t flip_if_negative; // The bits to invert as well if its top bit is set.
    uint32_t low, high;
};

static inline uint32_t word_range_key(struct word_range range, uint32_t word)
{
    uint32_t sign_in_every_bit = (uint32_t)((int32_t)word >> 31);
    return word ^ range.flip ^ (sign_in_every_bit & range.flip_if_negative);
}

// Gives the lanes whose words are in the range.
uint32_t words_in_range(const uint32_t *words, const struct word_range *range);
