// Keeps each touch as one range of bytes for as long as it can, and then as a bitmap.
#include "check/footprint.h"

enum { MOST_TOUCHES = 384, MOST_TOUCHES_WITH_SITES = 256, WORD_BITS = 64 };

static bool are_alike(const struct touch *one, const struct touch *other)
{
    return one->site == other->site && one->serial == other->serial && one->kind == other->kind &&
           one->phase == other->phase;
}

static struct touch *find_alike(const footprint *touches, const struct touch *wanted)
{
    VEC_EACH(touch, *touches)
        if (are_alike(touch, wanted))
            return touch;
    return NULL;
}

bool footprint_is_full(const footprint *touches)
{
    return touches->count >= MOST_TOUCHES;
}

struct touch *footprint_touch_in_phase(footprint *touches, const struct region *region, uint32_t site,
                                       enum touch_kind kind, unsigned phase)
{
    struct touch wanted = {.start = region->start,
                           .size = region->size,
                           .serial = region->serial,
                           .site = site,
                           .kind = kind,
                           .phase = phase,
                           .only_polls = kind == TOUCH_ATOMIC};
    struct touch *found = find_alike(touches, &wanted);

    // A helper that is called in many places would fill the footprint, so the last touches are of no site.
    if (!found && touches->count >= MOST_TOUCHES_WITH_SITES) {
        wanted.site = 0;
        found = find_alike(touches, &wanted);
    }
    if (found || footprint_is_full(touches))
        return found;

    VEC_PUSH(*touches, wanted);
    return &VEC_LAST(*touches);
}

void footprint_absorb(footprint *touches, footprint *other)
{
    VEC_EACH(touch, *other) {
        struct touch *alike = find_alike(touches, touch);
        if (alike) {
            touch_add_all(alike, touch);
            alike->only_polls &= touch->only_polls;
            free(touch->bits);
        } else {
            VEC_PUSH(*touches, *touch);
        }
    }
    VEC_FREE(*other);
}

void footprint_release(footprint *touches)
{
    VEC_EACH(touch, *touches)
        free(touch->bits);
    VEC_FREE(*touches);
}

// The bits of one word of a bitmap that lie in a range.
static uint64_t part_of_word(uint64_t word, uint64_t low, uint64_t high)
{
    uint64_t first = word * WORD_BITS;
    uint64_t from_low = low > first ? UINT64_MAX << low % WORD_BITS : UINT64_MAX;
    return low_bits(from_low, (unsigned)MIN(high - first, WORD_BITS));
}

static void set_bits(uint64_t *bits, uint64_t low, uint64_t high)
{
    for (uint64_t word = low / WORD_BITS; word * WORD_BITS < high; word++)
        bits[word] |= part_of_word(word, low, high);
}

// An empty touch has no place yet, so it takes that of what is first added.
static void place_if_empty(struct touch *touch, uint64_t offset)
{
    if (touch->low == touch->high) {
        touch->low = offset;
        touch->high = offset;
    }
}

static void make_bitmap(struct touch *touch)
{
    touch->bits = NEW_ARRAY(uint64_t, touch->size / WORD_BITS + 1);
    set_bits(touch->bits, touch->low, touch->high);
}

static void widen(struct touch *touch, uint64_t low, uint64_t high)
{
    touch->low = MIN(touch->low, low);
    touch->high = MAX(touch->high, high);
}

void touch_add(struct touch *touch, uint64_t offset, uint64_t size)
{
    place_if_empty(touch, offset);

    bool leaves_gap = offset > touch->high || offset + size < touch->low;
    if (leaves_gap && !touch->bits)
        make_bitmap(touch);
    if (touch->bits)
        set_bits(touch->bits, offset, offset + size);
    widen(touch, offset, offset + size);
}

void touch_add_all(struct touch *touch, const struct touch *other)
{
    if (!other->bits) {
        touch_add(touch, other->low, other->high - other->low);
        return;
    }

    place_if_empty(touch, other->low);
    if (!touch->bits)
        make_bitmap(touch);
    for (uint64_t word = other->low / WORD_BITS; word * WORD_BITS < other->high; word++)
        touch->bits[word] |= other->bits[word];
    widen(touch, other->low, other->high);
}

static bool kinds_clash(enum touch_kind earlier, enum touch_kind later)
{
    // Writing the value that an earlier write left gives the same result in either order.
    if (later == TOUCH_REWRITE)
        return earlier == TOUCH_READ || earlier == TOUCH_ATOMIC;
    return earlier != later || later == TOUCH_WRITE;
}

// One word of the bitmap, for a part of the region that is within the touch's bounds.
static uint64_t touched_bits(const struct touch *touch, uint64_t word)
{
    return touch->bits ? touch->bits[word] : UINT64_MAX;
}

bool touch_repeats(const struct touch *touch, const struct touch *other)
{
    if (!are_alike(touch, other) || touch->only_polls != other->only_polls)
        return false;
    if (other->low < touch->low || other->high > touch->high)
        return false;
    if (!touch->bits)
        return true;

    for (uint64_t word = other->low / WORD_BITS; word * WORD_BITS < other->high; word++)
        if (part_of_word(word, other->low, other->high) & touched_bits(other, word) & ~touch->bits[word])
            return false;
    return true;
}

bool touches_overlap(const struct touch *one, const struct touch *other, uint64_t *address)
{
    uint64_t low = MAX(one->low, other->low);
    uint64_t high = MIN(one->high, other->high);
    if (one->serial != other->serial || low >= high)
        return false;

    for (uint64_t word = low / WORD_BITS; word * WORD_BITS < high; word++) {
        uint64_t both = part_of_word(word, low, high) & touched_bits(one, word) & touched_bits(other, word);
        if (both) {
            *address = one->start + word * WORD_BITS + (uint64_t)__builtin_ctzll(both);
            return true;
        }
    }
    return false;
}

bool touches_clash(const struct touch *earlier, const struct touch *later, uint64_t *address)
{
    bool either_writes = touch_writes(earlier) || touch_writes(later);
    return either_writes && kinds_clash(earlier->kind, later->kind) && touches_overlap(earlier, later, address);
}
