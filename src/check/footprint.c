#include "check/footprint.h"

enum { MOST_TOUCHES = 256 };

struct touch *footprint_touch(footprint *touches, const struct region *region, uint32_t site, enum touch_kind kind)
{
    VEC_EACH(touch, *touches)
        if (touch->site == site && touch->serial == region->serial && touch->kind == kind)
            return touch;
    if (touches->count == MOST_TOUCHES)
        return NULL;
    VEC_PUSH(*touches, {region->start, region->size, region->serial, site, kind});
    return &VEC_LAST(*touches);
}

// The bits of one word that lie in a range.
static uint64_t part_of_word(uint64_t word, uint64_t low, uint64_t high)
{
    return low_bits(UINT64_MAX << (low > word * 64 ? low % 64 : 0), (unsigned)MIN(high - word * 64, 64));
}

static void set_bits(uint64_t *bits, uint64_t low, uint64_t high)
{
    for (uint64_t word = low / 64; word * 64 < high; word++)
        bits[word] |= part_of_word(word, low, high);
}

void touch_add(struct touch *touch, uint64_t offset, uint64_t size)
{
    if (touch->low == touch->high)
        touch->low = touch->high = offset;
    if (!touch->bits && (offset > touch->high || offset + size < touch->low)) {
        touch->bits = NEW_ARRAY(uint64_t, touch->size / 64 + 1);
        set_bits(touch->bits, touch->low, touch->high);
    }
    if (touch->bits)
        set_bits(touch->bits, offset, offset + size);
    touch->low = MIN(touch->low, offset);
    touch->high = MAX(touch->high, offset + size);
}

void touch_add_all(struct touch *touch, const struct touch *other)
{
    if (!other->bits) {
        touch_add(touch, other->low, other->high - other->low);
        return;
    }
    if (touch->low == touch->high)
        touch->low = touch->high = other->low;
    if (!touch->bits) {
        touch->bits = NEW_ARRAY(uint64_t, touch->size / 64 + 1);
        set_bits(touch->bits, touch->low, touch->high);
    }
    for (uint64_t word = other->low / 64; word * 64 < other->high; word++)
        touch->bits[word] |= other->bits[word];
    touch->low = MIN(touch->low, other->low);
    touch->high = MAX(touch->high, other->high);
}

bool touch_covers(const struct touch *touch, uint64_t low, uint64_t high)
{
    for (uint64_t word = low / 64; touch->bits && word * 64 < high; word++)
        if (part_of_word(word, low, high) & ~touch->bits[word])
            return false;
    return low >= touch->low && high <= touch->high;
}

static bool kinds_clash(enum touch_kind earlier, enum touch_kind later)
{
    if (later == TOUCH_REWRITE)
        return earlier == TOUCH_READ || earlier == TOUCH_ATOMIC;
    return earlier != later || later == TOUCH_WRITE;
}

bool touches_clash(const struct touch *earlier, const struct touch *later, uint64_t *address)
{
    if (earlier->serial != later->serial || !kinds_clash(earlier->kind, later->kind))
        return false;
    uint64_t low = MAX(earlier->low, later->low), high = MIN(earlier->high, later->high);
    for (uint64_t word = low / 64; low < high && word * 64 < high; word++) {
        uint64_t shared = part_of_word(word, low, high) & (earlier->bits ? earlier->bits[word] : UINT64_MAX) &
                          (later->bits ? later->bits[word] : UINT64_MAX);
        if (shared) {
            *address = later->start + word * 64 + (uint64_t)__builtin_ctzll(shared);
            return true;
        }
    }
    return false;
}

void footprint_release(footprint *touches)
{
    VEC_EACH(touch, *touches)
        free(touch->bits);
    VEC_FREE(*touches);
}
