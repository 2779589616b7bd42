// Looks a few statements back, breadth first, for an earlier run of the same one. It looks within the block first,
// since that runs nothing again.
#include "debugger/why/cycles.h"

#include "debugger/state.h"
#include "debugger/why/definitions.h"
#include "engine/loading.h"

enum { MOST_CYCLE_STEPS = 96, LONGEST_CYCLE = 8, MOST_CYCLE_CROSSINGS = 12, MOST_ENTRIES_LOOKED_AT = 4096 };

struct cycle_step {
    const struct why_statement *statement;
    const struct why_value *value; // What led here. Null for the first.
    size_t parent;
    unsigned depth;
};

struct cycle_search {
    struct explanation *why;
    struct cycle_step steps[MOST_CYCLE_STEPS];
    size_t count;
    unsigned crossings_left;
    bool was_launched_before;

    // A statement that is in a cycle of its own is a fold of its own, and not a part of this one.
    struct number_map inner_keys;
};

static bool was_launched_before(const struct explanation *why, const struct why_record *record)
{
    if (record->entry == NO_ENTRY)
        return false;

    struct device *device = why->debugger->device;
    size_t first = MAX(timeline_status(device).first_known, record->entry - MIN(record->entry, MOST_ENTRIES_LOOKED_AT));
    for (size_t i = record->entry; i-- > first;) {
        const struct timeline_entry *entry = timeline_entry(device, i);
        if (entry->kind == ENTRY_LAUNCH && string_equal(entry->name, record->kernel->function->name))
            return true;
    }
    return false;
}

static struct error *look_up(struct cycle_search *search, struct why_value *operand)
{
    TRY(define_value_in_block(search->why, operand));
    if (operand->definition || !search->crossings_left)
        return NULL;

    // Another block of the same launch may have updated the same place, as with an atomic.
    const struct why_statement *first = search->steps[0].statement;
    bool is_in_place = first->is_store && first->place.address == operand->outside.address;
    if (!is_in_place && !search->was_launched_before)
        return NULL;

    search->crossings_left--;
    return define_value(search->why, operand);
}

static bool repeats_on_way(const struct cycle_search *search, size_t parent, uint64_t key)
{
    for (size_t i = parent; i > 0; i = search->steps[i].parent)
        if (search->steps[i].statement->key == key)
            return true;
    return false;
}

static struct error *take_step(struct cycle_search *search, size_t index)
{
    struct cycle_step step = search->steps[index];
    for (size_t i = 0; i < step.statement->operand_count && search->count < MOST_CYCLE_STEPS; i++) {
        struct why_value *operand = &step.statement->operands[i];
        if (operand->is_tested)
            continue;

        TRY(look_up(search, operand));
        const struct why_statement *definition = operand->definition;
        if (!definition || definition->kind != WHY_COMPUTED)
            continue;

        if (repeats_on_way(search, index, definition->key))
            number_map_put(&search->inner_keys, definition->key, search);
        else
            search->steps[search->count++] = (struct cycle_step){definition, operand, index, step.depth + 1};
    }
    return NULL;
}

static void add_way(const struct cycle_search *search, size_t last, struct why_cycle *cycle)
{
    for (size_t i = last; i > 0; i = search->steps[i].parent)
        if (number_map_get(&search->inner_keys, search->steps[i].statement->key))
            return;

    for (size_t i = last; i > 0; i = search->steps[i].parent) {
        number_map_put(&cycle->keys, search->steps[i].statement->key, cycle);
        number_map_put(&cycle->carriers, (uintptr_t)search->steps[i].value->site, cycle);
    }
}

static struct error *search_for_cycle(struct cycle_search *search, struct why_cycle *cycle)
{
    uint64_t key = search->steps[0].statement->key;
    search->count = 1;
    for (size_t i = 0; i < search->count; i++) {
        const struct cycle_step *step = &search->steps[i];
        bool is_end = step->statement->key == key || number_map_get(&search->inner_keys, step->statement->key);
        if (i == 0 || (!is_end && step->depth < LONGEST_CYCLE))
            TRY(take_step(search, i));
    }

    for (size_t i = 1; i < search->count; i++)
        if (search->steps[i].statement->key == key)
            add_way(search, i, cycle);
    return NULL;
}

struct error *find_cycle(struct explanation *why, struct why_statement *statement, struct why_cycle *cycle)
{
    struct cycle_search search = {why, {{statement}}};
    struct error *error = search_for_cycle(&search, cycle);
    if (!error && !cycle->keys.count) {
        search.crossings_left = MOST_CYCLE_CROSSINGS;
        search.was_launched_before = was_launched_before(why, statement->record);
        error = search_for_cycle(&search, cycle);
    }

    number_map_release(&search.inner_keys);
    return error;
}

void cycle_release(struct why_cycle *cycle)
{
    number_map_release(&cycle->keys);
    number_map_release(&cycle->carriers);
}
