#include "debugger/launches/folding.h"

#include "base/map.h"

static uint64_t combine(uint64_t first, uint64_t second)
{
    uint64_t both[] = {first, second};
    return hash_bytes(both, sizeof both);
}

static uint64_t shape_of_repeat(const struct folding *folding, uint64_t body_shape, size_t times)
{
    return combine(body_shape, folding->rule == FOLD_SIMILAR_ROUNDS ? 0 : times);
}

struct folding folding_begin(const uint64_t *items, size_t count, enum folding_rule rule)
{
    struct folding folding = {.rule = rule};
    for (size_t first = 0; first < count;) {
        size_t end = first + 1;
        while (rule != FOLD_NOTHING && end < count && items[end] == items[first])
            end++;

        uint64_t shape = shape_of_repeat(&folding, items[first], end - first);
        VEC_PUSH(folding.outer, {.shape = shape, .first = first, .end = end, .times = end - first});
        first = end;
    }
    return folding;
}

// Counts the parts at the end of one round that are the same in the next.
static size_t count_matching_tail(const struct folded_part *round, size_t body_size)
{
    size_t left = body_size;
    while (left && round[left - 1].shape == round[body_size + left - 1].shape)
        left--;
    return body_size - left;
}

// Gives the first place from `start` on at which two rounds follow each other, or else the number of parts.
//
// No round can begin at or before a part that differs from its twin. Comparing from the end of the round therefore
// skips most of the sequence, which is what makes it cheap to try every size of body.
static size_t find_loop(const struct folding *folding, size_t start, size_t body_size)
{
    while (start + 2 * body_size <= folding->outer.count) {
        size_t matching = count_matching_tail(&folding->outer.items[start], body_size);
        if (matching == body_size)
            return start;
        start += body_size - matching;
    }
    return folding->outer.count;
}

// Takes as many rounds as there are from `start` on, and copies their parts to `inner`.
static struct folded_part make_loop(struct folding *folding, size_t start, size_t body_size)
{
    const struct folded_part *parts = &folding->outer.items[start];
    size_t most_rounds = (folding->outer.count - start) / body_size;
    size_t rounds = 2;
    while (rounds < most_rounds && count_matching_tail(&parts[(rounds - 1) * body_size], body_size) == body_size)
        rounds++;

    uint64_t body_shape = 0;
    for (size_t i = 0; i < body_size; i++)
        body_shape = combine(body_shape, parts[i].shape);

    struct folded_part loop = {.shape = shape_of_repeat(folding, body_shape, rounds),
                               .first = parts[0].first,
                               .end = parts[rounds * body_size - 1].end,
                               .times = rounds,
                               .body_size = body_size,
                               .body = folding->inner.count};
    for (size_t i = 0; i < rounds * body_size; i++)
        VEC_PUSH(folding->inner, parts[i]);
    return loop;
}

static bool fold_bodies_of_size(struct folding *folding, size_t body_size)
{
    struct folded_part *parts = folding->outer.items;
    size_t count = folding->outer.count;
    size_t next = find_loop(folding, 0, body_size);
    if (next == count)
        return false;

    // A loop takes less room than its parts, so the result is written over what has been read.
    size_t kept = next;
    while (next < count) {
        struct folded_part loop = make_loop(folding, next, body_size);
        parts[kept++] = loop;

        size_t after = next + loop.times * body_size;
        next = find_loop(folding, after, body_size);
        memmove(&parts[kept], &parts[after], (next - after) * sizeof *parts);
        kept += next - after;
    }
    folding->outer.count = kept;
    return true;
}

bool folding_advance(struct folding *folding)
{
    if (folding->rule == FOLD_NOTHING)
        return false;

    size_t longest = MIN(folding->outer.count / 2, LONGEST_LOOP_BODY);
    for (size_t body_size = 1; body_size <= longest; body_size++)
        if (fold_bodies_of_size(folding, body_size))
            return true;
    return false;
}

void folding_release(struct folding *folding)
{
    VEC_FREE(folding->outer);
    VEC_FREE(folding->inner);
}
