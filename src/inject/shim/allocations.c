// The table of notes about allocations.
#include "inject/shim/allocations.h"

#include "base/map.h"
#include "inject/shim/contexts.h"
#include "inject/shim/pools.h"
#include "inject/shim/threads.h"

static struct number_map all_notes; // By the allocation's address.

struct allocation_notes *allocation_begin(struct memory_info memory)
{
    static uint64_t count;
    SHIM_LOCKED;
    allocation_forget(memory.address);
    count++;

    struct allocation_notes *notes = NEW(struct allocation_notes);
    *notes = (struct allocation_notes){
        .id = count, .size = memory.size, .device = memory.device, .context = current_context()};
    number_map_put(&all_notes, memory.address, notes);
    return notes;
}

struct allocation_notes *allocation_find(uint64_t address)
{
    return number_map_get(&all_notes, address);
}

struct allocation_notes *allocation_notes_of(struct memory_info memory)
{
    struct allocation_notes *notes = allocation_find(memory.address);
    if (notes && notes->size == memory.size)
        return notes;

    notes = allocation_begin(memory);
    if (!notes->context || notes->context->device != memory.device)
        notes->context = primary_context(memory.device);
    return notes;
}

void allocations_visit(void (*visit)(uint64_t address, struct allocation_notes *notes, const void *context),
                       const void *context)
{
    SHIM_LOCKED;
    for (size_t i = 0; i < all_notes.capacity; i++)
        if (all_notes.entries[i].value)
            visit(all_notes.entries[i].key, all_notes.entries[i].value, context);
}

void allocation_forget(uint64_t address)
{
    SHIM_LOCKED;
    struct allocation_notes *notes = number_map_remove(&all_notes, address);
    if (!notes)
        return;

    if (notes->pool)
        pool_give_back(notes->pool, notes->size);
    free(notes->pages);
    free(notes);
}

void allocations_forget_device(unsigned device)
{
    SHIM_LOCKED;

    // Removing an entry may move others, so the addresses are collected first.
    VEC(uint64_t) addresses = {0};
    for (size_t i = 0; i < all_notes.capacity; i++) {
        const struct allocation_notes *notes = all_notes.entries[i].value;
        if (notes && notes->device == device)
            VEC_PUSH(addresses, all_notes.entries[i].key);
    }

    VEC_EACH(address, addresses)
        allocation_forget(*address);
    VEC_FREE(addresses);
}
