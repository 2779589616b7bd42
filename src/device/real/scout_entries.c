#include "device/real/scout_entries.h"

#include "device/real/discovery.h"
#include "device/real/state.h"

enum { WIDEST_ACCESS = 16 };

// With no annotations, a whole region is one stretch.
static struct memory_stretch stretch_at(const struct real_gpu *real, const struct region *region, uint64_t address)
{
    const struct launch_rules *rules = launch_get_rules(real->hold.launch);
    if (rules && region->size)
        return rules_stretch_at(rules, region, address);
    return (struct memory_stretch){region->start, region->start + region->size, .is_usable = true,
                                   .grant = {ALL_RIGHTS}};
}

// Gives an entry for the table. In a dry run, only what has a copy is writable.
static struct scout_entry entry_of_stretch(const struct real_gpu *real, const struct region *region,
                                           struct memory_stretch stretch, enum run_kind kind)
{
    struct scout_entry entry = {.start = stretch.start,
                                .readable = stretch.end - stretch.start,
                                .forbidden = ALL_RIGHTS & ~stretch.grant.rights};
    if (kind == REAL_RUN) {
        entry.has_room = region->kind != REGION_CONSTANT;
        return entry;
    }

    const struct region_copy *copy = scouting_find_copy(real, region);
    if (copy) {
        entry.has_room = true;
        entry.shift = scouting_copy_start(copy) - region->start;
    }
    return entry;
}

// Gives zero if the slot is for a variable.
static uint64_t pointer_of_slot(const struct real_gpu *real, const struct scout_slot *slot)
{
    const struct launch_config *config = launch_describe(real->hold.launch);
    uint64_t address = 0;
    if (!slot->variable && slot->parameter_offset + sizeof address <= kernel_describe(config->kernel)->parameter_bytes)
        memcpy(&address, config->parameters + slot->parameter_offset, sizeof address);
    return address;
}

const struct region *scout_region_of_slot(struct real_gpu *real, const struct scout_slot *slot)
{
    if (slot->variable)
        return image_variable_region(real->hold.record->survey.image, slot->variable);

    uint64_t address = pointer_of_slot(real, slot);
    const struct region *region = memory_map_find(&real->process->gpu.memory, address);
    return region ? region : discover_region(real->process, address);
}

static bool is_watched(const struct scout_watch *watches, const struct region *region)
{
    for (size_t i = 0; i < SCOUT_WATCHES; i++)
        if (watches[i].start < region->start + region->size && watches[i].end > region->start)
            return true;
    return false;
}

// A slot is the scout's fast path, where only the start of an access is tested. So it covers only the part of a region
// in which no aligned access can overrun or meet a watchpoint. The rest is looked up in the table.
struct scout_entry scout_entry_of_slot(struct real_gpu *real, const struct scout_slot *slot,
                                       const struct scout_pass *pass, enum run_kind kind)
{
    const struct region *region = scout_region_of_slot(real, slot);
    if (!region || !region->is_remote)
        return (struct scout_entry){0};

    struct memory_stretch stretch = stretch_at(real, region, MAX(pointer_of_slot(real, slot), region->start));
    struct scout_entry entry = entry_of_stretch(real, region, stretch, kind);
    if (entry.start % WIDEST_ACCESS == 0 && !is_watched(pass->reads, region) && !(entry.forbidden & RIGHT_TO_READ))
        entry.readable -= entry.readable % WIDEST_ACCESS;
    else
        entry.readable = 0;

    bool is_writable = entry.has_room && !entry.forbidden && !is_watched(pass->writes, region);
    entry.writable = is_writable ? entry.readable : 0;
    return entry;
}

// Stretches that meet and are alike share an entry, since one access may span them.
void scout_add_entries(const struct real_gpu *real, const struct region *region, enum run_kind kind, struct text *table)
{
    struct memory_stretch stretch = stretch_at(real, region, region->start);
    for (;;) {
        bool is_last = stretch.end == region->start + region->size;
        struct memory_stretch next = is_last ? stretch : stretch_at(real, region, stretch.end);
        if (!is_last && next.grant.rights == stretch.grant.rights) {
            stretch.end = next.end;
            continue;
        }

        if (stretch.grant.rights) {
            struct scout_entry entry = entry_of_stretch(real, region, stretch, kind);
            text_append(table, (const char *)&entry, sizeof entry);
        }
        if (is_last)
            return;
        stretch = next;
    }
}
