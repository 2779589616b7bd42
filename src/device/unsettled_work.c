#include "device/unsettled_work.h"

#include <limits.h>

enum {
    MOST_PER_STRAND = 1024,
    MOST_UNSETTLED = 4096,
    MOST_BITMAP_BYTES = 256 << 20,
    REPETITION_REACH = 32, // How far back in a strand to look for work that the latest repeats.
};

struct unsettled_work *unsettled_work_create(footprint *touches)
{
    struct unsettled_work *work = NEW(struct unsettled_work);
    work->touches = *touches;
    *touches = (footprint){0};

    VEC_EACH(touch, work->touches)
        work->region_classes |= region_class(&(struct region){.serial = touch->serial});
    return work;
}

void unsettled_work_destroy(struct unsettled_work *work)
{
    footprint_release(&work->touches);
    VEC_FREE(work->clock);
    VEC_FREE(work->at_trigger);
    free(work);
}

// The rest of a bitmap has never been written, and so takes no memory.
static uint64_t bitmap_bytes(const struct unsettled_work *work)
{
    uint64_t bytes = 0;
    VEC_EACH(touch, work->touches)
        if (touch->bits)
            bytes += (touch->high - touch->low) / CHAR_BIT;
    return bytes;
}

static void discard(struct unsettled_list *list, struct unsettled_work *work)
{
    list->bitmap_bytes -= bitmap_bytes(work);
    unsettled_work_destroy(work);
}

static void forget(struct unsettled_list *list, size_t index)
{
    discard(list, list->works.items[index]);
    VEC_REMOVE(list->works, index);
}

static bool is_same_sort(const struct unsettled_work *one, const struct unsettled_work *other)
{
    return one->summary.sort == other->summary.sort && one->summary.kernel == other->summary.kernel &&
           one->conduct.releases == other->conduct.releases;
}

static bool is_repeated(const struct touch *touch, const struct unsettled_work *later)
{
    VEC_EACH(again, later->touches)
        if (touch_repeats(again, touch))
            return true;
    return false;
}

// Whatever would race with a touch also races with a later one in its strand that repeats it.
static void drop_repeated(struct unsettled_list *list, size_t index, const struct unsettled_work *later)
{
    struct unsettled_work *earlier = list->works.items[index];
    list->bitmap_bytes -= bitmap_bytes(earlier);
    for (size_t i = earlier->touches.count; i-- > 0;) {
        if (is_repeated(&earlier->touches.items[i], later)) {
            free(earlier->touches.items[i].bits);
            VEC_REMOVE(earlier->touches, i);
        }
    }

    list->bitmap_bytes += bitmap_bytes(earlier);
    if (!earlier->touches.count)
        forget(list, index);
}

static void make_room_in_strand(struct unsettled_list *list, const struct unsettled_work *work)
{
    size_t seen = 0;
    for (size_t i = list->works.count; i-- > 0;) {
        const struct unsettled_work *earlier = list->works.items[i];
        if (earlier->tick.strand != work->tick.strand)
            continue;

        seen++;
        if (seen >= MOST_PER_STRAND)
            forget(list, i);
        else if (seen <= REPETITION_REACH && is_same_sort(earlier, work))
            drop_repeated(list, i, work);
    }
}

void unsettled_add(struct unsettled_list *list, struct unsettled_work *work)
{
    make_room_in_strand(list, work);

    list->bitmap_bytes += bitmap_bytes(work);
    while (list->works.count && (list->works.count >= MOST_UNSETTLED || list->bitmap_bytes > MOST_BITMAP_BYTES))
        forget(list, 0);
    VEC_PUSH(list->works, work);
}

const struct unsettled_work *unsettled_find_launch(const struct unsettled_list *list, uint64_t serial)
{
    VEC_EACH(work, list->works)
        if ((*work)->tick.serial == serial)
            return *work;
    return NULL;
}

void unsettled_forget_ended(struct unsettled_list *list, const stream_clock *ended)
{
    stream_clock clock = {0};
    stream_clock_set(&clock, ended);

    size_t kept = 0;
    VEC_EACH(work, list->works) {
        if (stream_clock_includes(&clock, (*work)->tick)) {
            discard(list, *work);
        } else {
            list->works.items[kept] = *work;
            kept++;
        }
    }
    list->works.count = kept;
    VEC_FREE(clock);
}

void unsettled_release(struct unsettled_list *list)
{
    VEC_EACH(work, list->works)
        discard(list, *work);
    VEC_FREE(list->works);
}
