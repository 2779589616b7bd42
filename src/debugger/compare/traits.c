// Chooses one trait after another, each time the one that rules out most of the threads that wrote right numbers.
#include "debugger/compare/traits.h"

enum {
    HIGHEST_TRAIT = 1 << 24,     // A block with a higher index is not told apart.
    LEAST_PERCENT_RULED_OUT = 20 // Any few threads have something in common by chance.
};

struct writing_thread writing_thread_of(const struct last_write *write, const struct launch_config *config)
{
    uint32_t index = (uint32_t)dim3_index(config->block, write->thread);
    uint64_t block = dim3_index(config->grid, write->block);
    return (struct writing_thread){{
        [TRAIT_BLOCK_X] = write->block.x,
        [TRAIT_BLOCK_Y] = write->block.y,
        [TRAIT_BLOCK_Z] = write->block.z,
        [TRAIT_BLOCK] = (uint32_t)MIN(block, UINT32_MAX),
        [TRAIT_THREAD_X] = write->thread.x,
        [TRAIT_THREAD_Y] = write->thread.y,
        [TRAIT_THREAD_Z] = write->thread.z,
        [TRAIT_WARP] = index / WARP_SIZE,
        [TRAIT_LANE] = index % WARP_SIZE,
    }};
}

static uint32_t highest_value(const writing_thread_list *threads, enum trait_kind kind)
{
    uint32_t highest = 0;
    VEC_EACH(thread, *threads)
        highest = MAX(highest, thread->traits[kind]);
    return highest;
}

// Gives false if the trait is of no use, because it has too many values or they cannot be named.
static bool cover_values(const writing_thread_list *differing, const writing_thread_list *agreeing,
                         const struct writer_group *group, struct writer_trait *trait)
{
    uint64_t limit = (uint64_t)MAX(highest_value(differing, trait->kind), highest_value(agreeing, trait->kind)) + 1;
    if (limit > HIGHEST_TRAIT)
        return false;

    AUTO_FREE bool *marks = NEW_ARRAY(bool, limit);
    VEC_EACH(thread, *differing)
        marks[thread->traits[trait->kind]] = true;
    trait->values = index_set_cover(marks, limit);

    // Blocks are named one by one, by their place in the grid.
    return trait->kind != TRAIT_BLOCK || (group->grid.x && index_set_count(&trait->values) <= MOST_INDEX_RANGES);
}

static bool has_trait(const struct writing_thread *thread, const struct writer_trait *trait)
{
    return index_set_has(&trait->values, thread->traits[trait->kind]);
}

// Of two that rule out as many, the one with fewer values is better, as "lane 31" is than "threadIdx.x 31, 63...".
static const struct writer_trait *choose_trait(const struct writer_trait *traits, size_t count,
                                               const writing_thread_list *agreeing)
{
    const struct writer_trait *best = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t ruled_out = 0;
        VEC_EACH(thread, *agreeing)
            ruled_out += !has_trait(thread, &traits[i]);

        bool is_shorter = best && index_set_count(&traits[i].values) < index_set_count(&best->values);
        if (ruled_out > most || (ruled_out == most && is_shorter)) {
            best = &traits[i];
            most = ruled_out;
        }
    }
    return most * 100 >= agreeing->count * LEAST_PERCENT_RULED_OUT ? best : NULL;
}

static void keep_threads_with(const struct writer_trait *trait, writing_thread_list *threads)
{
    size_t kept = 0;
    for (size_t i = 0; i < threads->count; i++)
        if (has_trait(&threads->items[i], trait))
            threads->items[kept++] = threads->items[i];
    threads->count = kept;
}

static void note_only_thread(const writing_thread_list *differing, struct writer_group *group)
{
    const uint32_t *first = differing->items[0].traits;
    VEC_EACH(thread, *differing)
        if (memcmp(thread->traits, first, sizeof thread->traits) != 0)
            return;

    group->is_one_thread = true;
    group->only_block = (struct dim3){first[TRAIT_BLOCK_X], first[TRAIT_BLOCK_Y], first[TRAIT_BLOCK_Z]};
    group->only_thread = (struct dim3){first[TRAIT_THREAD_X], first[TRAIT_THREAD_Y], first[TRAIT_THREAD_Z]};
}

static int compare_trait_kinds(const void *a, const void *b)
{
    return (int)((const struct writer_trait *)a)->kind - (int)((const struct writer_trait *)b)->kind;
}

void find_traits(const writing_thread_list *differing, writing_thread_list *agreeing, struct writer_group *group)
{
    note_only_thread(differing, group);

    struct writer_trait candidates[TRAIT_COUNT];
    size_t count = 0;
    for (enum trait_kind kind = 0; kind < TRAIT_COUNT; kind++) {
        candidates[count].kind = kind;
        count += cover_values(differing, agreeing, group, &candidates[count]);
    }

    // A trait that has been chosen rules out nothing more, so none is chosen twice.
    for (const struct writer_trait *trait; (trait = choose_trait(candidates, count, agreeing));) {
        group->traits[group->trait_count++] = *trait;
        keep_threads_with(trait, agreeing);
    }

    group->agreeing_alike = agreeing->count;
    qsort(group->traits, group->trait_count, sizeof *group->traits, compare_trait_kinds);
}
