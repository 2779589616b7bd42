// Saves and restores pages, and thins checkpoints out as they age.
//
// Going back to a time costs a replay from the checkpoint before it. People mostly go back a little, so the recent past
// needs many checkpoints and the distant past few. A checkpoint is dropped when the gap that this leaves, between its
// two neighbours, is at most a quarter of its age. At time 100, with checkpoints at 0, 10, 20, 80, 90 and 100:
//
//     checkpoint   gap if dropped   age
//         10          20 - 0         90     20 is at most 90 / 4, so it goes.
//         90         100 - 80        10     20 is more than 10 / 4, so it stays.
//
// Gaps thus grow in proportion to age, and the number of checkpoints with the logarithm of the time.
//
// A checkpoint that is dropped passes its pages to the one before it. If that one already has a page, its own copy is
// the older and is the one to keep. If it lacks the page, nothing wrote the page between the two, so the later copy is
// right for both.
#include "engine/checkpoints.h"

#include "base/assert.h"
#include "engine/cluster.h"

enum { AGE_PER_GAP = 4 };

// The part of a page that belongs to one region, or to its shadow.
struct saved_page {
    uint8_t *home;
    uint64_t address; // On the device. It is zero for a shadow.
    size_t size;
    uint8_t bytes[];
};

// Gives the bytes that this adds, which are none if the checkpoint already has the page.
static size_t keep_page(struct checkpoint *checkpoint, uint8_t *home, uint64_t address, size_t size)
{
    if (number_map_get(&checkpoint->pages, (uintptr_t)home))
        return 0;

    struct saved_page *saved = reallocate(NULL, sizeof *saved + size);
    *saved = (struct saved_page){.home = home, .address = address, .size = size};
    memcpy(saved->bytes, home, size);

    number_map_put(&checkpoint->pages, (uintptr_t)home, saved);
    checkpoint->bytes += size;
    return size;
}

void history_save_page(struct history *history, const struct region *region, uint8_t *home)
{
    bool is_shadow = (uintptr_t)(home - region->bytes) >= region->size;
    uintptr_t first = (uintptr_t)(is_shadow ? region->defined : region->bytes);

    uintptr_t page = (uintptr_t)home / HISTORY_PAGE * HISTORY_PAGE;
    uintptr_t start = MAX(page, first);
    uintptr_t end = MIN(page + HISTORY_PAGE, first + region->size);
    uint64_t address = is_shadow ? 0 : region->start + (start - first);

    size_t added = keep_page(VEC_LAST(history->checkpoints), (uint8_t *)start, address, end - start);
    history->bytes += added;
    if (added && !is_shadow && history->gpu->before_write)
        history->gpu->before_write(history->gpu->context, region, start - first, added);
    *history_recent_page(history, home) = (struct recent_page){page, region};
}

bool checkpoint_has_pages(const struct checkpoint *checkpoint, const struct region *region, uint64_t offset,
                          uint64_t size)
{
    uintptr_t first = (uintptr_t)region->bytes;
    uintptr_t end = first + offset + size;

    for (uintptr_t page = (first + offset) / HISTORY_PAGE * HISTORY_PAGE; page < end; page += HISTORY_PAGE)
        if (number_map_get(&checkpoint->pages, MAX(page, first)))
            return true;
    return false;
}

void checkpoint_restore_pages(const struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->pages.capacity; i++) {
        const struct saved_page *saved = checkpoint->pages.entries[i].value;
        if (saved)
            memcpy(saved->home, saved->bytes, saved->size);
    }
}

// Gives the bytes that this frees.
static size_t release_pages(struct checkpoint *checkpoint)
{
    size_t freed = 0;
    for (size_t i = 0; i < checkpoint->pages.capacity; i++) {
        struct saved_page *saved = checkpoint->pages.entries[i].value;
        if (saved)
            freed += saved->size;
        free(saved);
    }

    number_map_release(&checkpoint->pages);
    checkpoint->bytes -= freed;
    return freed;
}

void checkpoint_destroy(struct checkpoint *checkpoint)
{
    release_pages(checkpoint);
    VEC_EACH(cluster, checkpoint->resident)
        cluster_destroy(*cluster);
    VEC_FREE(checkpoint->resident);
    free(checkpoint);
}

static void forget_recent_pages(struct history *history)
{
    memset(history->saved, 0, sizeof history->saved);
}

void history_append(struct history *history, struct checkpoint *checkpoint)
{
    ASSERT(!history->checkpoints.count || VEC_LAST(history->checkpoints)->time < checkpoint->time);

    VEC_PUSH(history->checkpoints, checkpoint);
    history->bytes += checkpoint->bytes;
    forget_recent_pages(history);
}

static void remove_checkpoint(struct history *history, size_t index)
{
    struct checkpoint *checkpoint = history->checkpoints.items[index];
    ASSERT(checkpoint->bytes <= history->bytes);

    VEC_REMOVE(history->checkpoints, index);
    history->bytes -= checkpoint->bytes;
    checkpoint_destroy(checkpoint);
}

void history_forget_oldest(struct history *history)
{
    const struct gpu *gpu = history->gpu;
    const struct number_map *pages = &history->checkpoints.items[0]->pages;
    for (size_t i = 0; gpu->note_write && i < pages->capacity; i++) {
        const struct saved_page *saved = pages->entries[i].value;
        if (saved && saved->address)
            gpu->note_write(gpu->context, saved->address, saved->bytes, saved->home, saved->size);
    }

    remove_checkpoint(history, 0);
}

static void merge_into_previous(struct history *history, size_t index)
{
    struct checkpoint *from = history->checkpoints.items[index];
    struct checkpoint *into = history->checkpoints.items[index - 1];

    for (size_t i = 0; i < from->pages.capacity; i++) {
        struct number_entry *entry = &from->pages.entries[i];
        struct saved_page *saved = entry->value;
        if (!saved || number_map_get(&into->pages, entry->key))
            continue;

        number_map_put(&into->pages, entry->key, saved);
        entry->value = NULL;
        into->bytes += saved->size;
        from->bytes -= saved->size;
    }

    remove_checkpoint(history, index);
}

// The gap that dropping a checkpoint would leave, as a fraction of its age. It must have two neighbours.
static double gap_per_age(const struct history *history, size_t index, uint64_t now)
{
    struct checkpoint *const *all = history->checkpoints.items;
    return (double)(all[index + 1]->time - all[index - 1]->time) / (double)(now - all[index]->time);
}

// There must be at least three checkpoints, since neither end is a candidate.
static size_t find_least_needed(const struct history *history, uint64_t now)
{
    size_t least = 1;
    for (size_t i = 2; i + 1 < history->checkpoints.count; i++)
        if (gap_per_age(history, i, now) < gap_per_age(history, least, now))
            least = i;
    return least;
}

bool history_is_over_budget(const struct history *history)
{
    return history->bytes + history->gpu->other_history_bytes > history->budget;
}

void history_thin(struct history *history, uint64_t now)
{
    while (history->checkpoints.count > 2) {
        size_t index = find_least_needed(history, now);
        bool is_needed = gap_per_age(history, index, now) * AGE_PER_GAP > 1;
        if (is_needed && !history_is_over_budget(history))
            return;
        merge_into_previous(history, index);
    }
}

// The latest checkpoint's pages go back first, so that where several have a page, the oldest copy is what remains.
const struct checkpoint *history_roll_back(struct history *history, uint64_t time)
{
    ASSERT(history->checkpoints.count > 0);

    while (history->checkpoints.count > 1 && VEC_LAST(history->checkpoints)->time > time) {
        checkpoint_restore_pages(VEC_LAST(history->checkpoints));
        remove_checkpoint(history, history->checkpoints.count - 1);
    }

    struct checkpoint *checkpoint = VEC_LAST(history->checkpoints);
    checkpoint_restore_pages(checkpoint);
    history->bytes -= release_pages(checkpoint);
    forget_recent_pages(history);
    return checkpoint;
}

void history_peek_back(const struct history *history, size_t index, struct checkpoint *present)
{
    for (size_t end = history->checkpoints.count; end > index; end--) {
        const struct checkpoint *checkpoint = history->checkpoints.items[end - 1];

        for (size_t i = 0; i < checkpoint->pages.capacity; i++) {
            const struct saved_page *saved = checkpoint->pages.entries[i].value;
            if (saved)
                keep_page(present, saved->home, saved->address, saved->size);
        }
        checkpoint_restore_pages(checkpoint);
    }
}
