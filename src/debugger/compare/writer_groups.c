// Gives one group to each line of a kernel, and one to each other writer that has a name of its own.
#include "debugger/compare/writer_groups.h"

#include "base/map.h"
#include "debugger/compare/traits.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"
#include "device/reports/trails.h"
#include "symbols/names.h"

struct open_group {
    struct writer_group group;
    struct open_group *in_other_launches; // For what the same line wrote in launches that wrote nothing wrong.
    struct number_map launches;           // Its keys are their numbers.
    size_t copy_entry;                    // Of the copy that carried its first number, or NO_ENTRY.
    writing_thread_list differing, agreeing;
};

struct grouping {
    struct debugger *debugger;
    struct arena *arena;
    VEC(struct open_group *) groups;
    struct name_map by_name;

    // These spare naming the writer of each number.
    struct number_map by_site, by_entry;
};

static struct open_group *add_group(struct grouping *grouping, struct writer_group group)
{
    struct open_group *added = ARENA_NEW(grouping->arena, struct open_group);
    added->group = group;
    VEC_PUSH(grouping->groups, added);
    return added;
}

static struct open_group *find_named_group(struct grouping *grouping, struct writer_group group)
{
    const char *file = group.position.file ? group.position.file : "";
    const char *key = arena_format(grouping->arena, "%d %s %s:%u", group.kind, group.name, file, group.position.line);
    struct open_group *found = name_map_find(&grouping->by_name, key);
    if (!found) {
        found = add_group(grouping, group);
        name_map_put(&grouping->by_name, key, strlen(key), found);
    }
    return found;
}

static struct writer_group name_writer(const struct grouping *grouping, const struct last_write *write)
{
    struct writer_group group = {.kind = write->kind};
    if (write->kind != WRITE_BY_THREAD) {
        AUTO_TEXT struct text name = {0};
        describe_write_briefly(grouping->debugger->device, write, &name);
        group.name = arena_format(grouping->arena, "%s", text_string(&name));
        return group;
    }

    const struct write_site *outermost = write->site;
    while (outermost->caller)
        outermost = outermost->caller;
    AUTO_FREE char *kernel = demangle_shortly(outermost->function->name);
    group.name = arena_format(grouping->arena, "%s", kernel);
    group.position = write_position(grouping->debugger, write);
    return group;
}

static struct open_group *find_group(struct grouping *grouping, const struct last_write *write)
{
    enum { KIND_BITS = 8 };
    bool is_by_thread = write->kind == WRITE_BY_THREAD;
    struct number_map *known = is_by_thread ? &grouping->by_site : &grouping->by_entry;
    uint64_t key = is_by_thread ? (uintptr_t)write->site : write->entry << KIND_BITS | write->kind;

    struct open_group *found = number_map_get(known, key);
    if (!found) {
        found = find_named_group(grouping, name_writer(grouping, write));
        number_map_put(known, key, found);
    }
    return found;
}

static size_t last_copy_of(const struct last_write *write)
{
    const struct write_hop *hop = write->hops;
    while (hop && hop->later)
        hop = hop->later;
    return hop ? hop->entry : NO_ENTRY;
}

static void count_write(const struct grouping *grouping, struct open_group *open, const struct last_write *write,
                        bool differs)
{
    struct writer_group *group = &open->group;
    size_t copy = last_copy_of(write);
    if (!group->differing && !group->agreeing)
        open->copy_entry = copy;
    if (copy != open->copy_entry && (differs || !group->differing))
        open->copy_entry = NO_ENTRY;

    if (write->reason && !group->reason)
        group->reason = arena_format(grouping->arena, "%s", write->reason);
    group->may_be_rewritten |= write->passed_over != NO_ENTRY;
    group->differing += differs;
    group->agreeing += !differs;
}

static void note_launch(struct open_group *open, uint64_t number, const struct launch_config *config)
{
    struct writer_group *group = &open->group;
    if (number_map_get(&open->launches, number))
        return;
    number_map_put(&open->launches, number, open);

    if (!group->launch_count++) {
        group->first_launch = number;
        group->grid = config->grid;
        group->block = config->block;
    }
    group->first_launch = MIN(group->first_launch, number);
    group->last_launch = MAX(group->last_launch, number);
    if (!dim3_equal(group->grid, config->grid) || !dim3_equal(group->block, config->block))
        group->grid = group->block = (struct dim3){0};
}

static const struct launch_config *find_launch(const struct debugger *debugger, const struct last_write *write,
                                               uint64_t *number)
{
    if (write->is_in_own_launch) {
        *number = launch_number(debugger->launch);
        return launch_describe(debugger->launch);
    }

    const struct timeline_entry *entry = timeline_entry(debugger->device, write->entry);
    *number = entry->launch_number;
    return &entry->config;
}

static struct open_group *group_of_other_launches(struct grouping *grouping, struct open_group *open)
{
    const struct writer_group *line = &open->group;
    if (!open->in_other_launches)
        open->in_other_launches =
            add_group(grouping, (struct writer_group){line->kind, line->name, .position = line->position});
    return open->in_other_launches;
}

static void add_write(struct grouping *grouping, const struct last_write *write, bool differs)
{
    struct open_group *open = find_group(grouping, write);
    if (write->kind != WRITE_BY_THREAD) {
        count_write(grouping, open, write, differs);
        return;
    }

    uint64_t launch;
    const struct launch_config *config = find_launch(grouping->debugger, write, &launch);
    if (!differs && open->group.differing && !number_map_get(&open->launches, launch))
        open = group_of_other_launches(grouping, open);

    count_write(grouping, open, write, differs);
    note_launch(open, launch, config);
    if (differs)
        VEC_PUSH(open->differing, writing_thread_of(write, config));
    else if (open->group.differing)
        VEC_PUSH(open->agreeing, writing_thread_of(write, config));
}

static void close_group(const struct grouping *grouping, struct open_group *open)
{
    if (open->differing.count)
        find_traits(&open->differing, &open->agreeing, &open->group);

    if (open->copy_entry != NO_ENTRY) {
        AUTO_TEXT struct text copy = {0};
        describe_entry_briefly(grouping->debugger->device, open->copy_entry, &copy);
        open->group.copy = arena_format(grouping->arena, "%s", text_string(&copy));
    }

    number_map_release(&open->launches);
    VEC_FREE(open->differing);
    VEC_FREE(open->agreeing);
}

static int compare_groups(const void *first, const void *second)
{
    const struct writer_group *a = *(struct writer_group *const *)first, *b = *(struct writer_group *const *)second;
    if (a->differing != b->differing)
        return a->differing > b->differing ? -1 : 1;
    if (a->agreeing != b->agreeing)
        return a->agreeing > b->agreeing ? -1 : 1;
    if (a->position.line != b->position.line)
        return a->position.line < b->position.line ? -1 : 1;
    return strcmp(a->name, b->name);
}

void group_writes(struct debugger *debugger, const struct last_write *writes, struct arena *arena,
                  struct writer_summary *summary)
{
    struct grouping grouping = {debugger, arena};
    for (uint64_t i = 0; i < summary->differing + summary->agreeing; i++)
        add_write(&grouping, &writes[i], i < summary->differing);

    summary->groups = ARENA_ARRAY(arena, struct writer_group *, grouping.groups.count);
    VEC_EACH(open, grouping.groups) {
        close_group(&grouping, *open);
        summary->groups[summary->group_count++] = &(*open)->group;
    }
    qsort(summary->groups, summary->group_count, sizeof(struct writer_group *), compare_groups);

    VEC_FREE(grouping.groups);
    name_map_release(&grouping.by_name);
    number_map_release(&grouping.by_site);
    number_map_release(&grouping.by_entry);
}
