// Says what wrote the numbers of a comparison: first those that differ, and then those that agree.
#include "debugger/compare/writers.h"

#include "commands/wording/areas.h"
#include "commands/wording/comparison.h"
#include "commands/wording/plural.h"
#include "commands/wording/threads.h"

enum { MOST_DIFFERING_GROUPS = 4, MOST_AGREEING_GROUPS = 2, SECONDS_FOR_SEARCH = 10 };

static void print_launches(const struct sink *out, const struct writer_group *group)
{
    if (group->launch_count == 1)
        sink_print(out, "launch %lu", group->first_launch);
    else
        sink_print(out, "%lu launches from %lu to %lu", group->launch_count, group->first_launch, group->last_launch);
}

static void print_size(const struct sink *out, struct dim3 size)
{
    if (size.y == 1 && size.z == 1)
        sink_print(out, "%u", size.x);
    else
        sink_print(out, "(%u,%u,%u)", size.x, size.y, size.z);
}

static void print_writer(const struct sink *out, const struct writer_group *group)
{
    if (group->kind != WRITE_BY_THREAD) {
        sink_print(out, "%s", group->name);
        return;
    }

    if (group->position.file) {
        sink_print_styled(out, STYLE_FILE, "%s", base_name(group->position.file));
        sink_print(out, ":%u in ", group->position.line);
    }
    sink_print_styled(out, STYLE_FUNCTION, "%s", group->name);
    if (group->grid.x) {
        sink_print(out, "<<<");
        print_size(out, group->grid);
        sink_print(out, ", ");
        print_size(out, group->block);
        sink_print(out, ">>>");
    }
    sink_print(out, ", ");
    print_launches(out, group);
}

static void add_blocks(const struct index_set *blocks, struct dim3 grid, struct text *text)
{
    uint64_t count = index_set_count(blocks), listed = 0;
    text_format(text, "block%s ", plural(count, "s"));
    for (uint64_t index = 0; listed < count; index++) {
        if (!index_set_has(blocks, index))
            continue;
        struct dim3 block = dim3_position(grid, index);
        text_format(text, "%s(%u,%u,%u)", list_separator(listed++, count), block.x, block.y, block.z);
    }
}

static void add_trait(const struct writer_trait *trait, struct dim3 grid, struct text *text)
{
    static const char *const names[TRAIT_COUNT] = {
        [TRAIT_BLOCK_X] = "blockIdx.x",
        [TRAIT_BLOCK_Y] = "blockIdx.y",
        [TRAIT_BLOCK_Z] = "blockIdx.z",
        [TRAIT_THREAD_X] = "threadIdx.x",
        [TRAIT_THREAD_Y] = "threadIdx.y",
        [TRAIT_THREAD_Z] = "threadIdx.z",
        [TRAIT_WARP] = "warp",
        [TRAIT_LANE] = "lane",
    };
    if (trait->kind == TRAIT_BLOCK) {
        add_blocks(&trait->values, grid, text);
        return;
    }

    bool is_noun = trait->kind == TRAIT_WARP || trait->kind == TRAIT_LANE;
    text_format(text, "%s%s ", names[trait->kind], is_noun ? plural(index_set_count(&trait->values), "s") : "");
    describe_indices(&trait->values, text);
}

static void print_count(const struct sink *out, uint64_t count, const char *verb)
{
    sink_print(out, "%lu that %s%s", count, verb, count == 1 ? "s" : "");
}

static void print_threads(const struct sink *out, const struct writer_group *group)
{
    if (group->is_one_thread) {
        sink_print(out, "    %s from ",
                   group->differing == 1 ? "The one that differs is" : "Those that differ are all");
        print_coordinates(out, group->only_block, group->only_thread);
        sink_print(out, ".\n");
        return;
    }
    if (!group->trait_count) {
        if (group->agreeing)
            sink_print(out, "    No blocks, warps or lanes stand out.\n");
        return;
    }

    AUTO_TEXT struct text traits = {0};
    for (size_t i = 0; i < group->trait_count; i++) {
        text_add(&traits, i ? "; " : "");
        add_trait(&group->traits[i], group->grid, &traits);
    }
    sink_print(out, "    Those that differ are all from %s. ", text_string(&traits));

    if (group->agreeing_alike)
        sink_print(out, "Of those that agree, %lu %s too.\n", group->agreeing_alike,
                   group->agreeing_alike == 1 ? "is" : "are");
    else
        sink_print(out, "None that agrees is.\n");
}

static void print_counts(const struct sink *out, uint64_t differing, uint64_t agreeing)
{
    sink_print(out, "  ");
    if (differing)
        print_count(out, differing, "differ");
    if (differing && agreeing)
        sink_print(out, " and ");
    if (agreeing)
        print_count(out, agreeing, "agree");
    sink_print(out, ": ");
}

static void print_group(const struct sink *out, const struct writer_group *group)
{
    print_counts(out, group->differing, group->agreeing);
    print_writer(out, group);
    if (group->copy)
        sink_print(out, ", through %s", group->copy);
    sink_print(out, ".\n");

    if (group->reason)
        sink_print(out, "    No more is certain, because %s.\n", group->reason);
    if (group->may_be_rewritten)
        sink_print(out, "    A later launch that cannot be run again may have stored the same values.\n");
    if (group->kind == WRITE_BY_THREAD && group->differing)
        print_threads(out, group);
}

static void print_groups(const struct sink *out, const struct writer_summary *summary)
{
    uint64_t differing_left = summary->differing, agreeing_left = summary->agreeing;
    size_t agreeing_groups = 0;
    for (size_t i = 0; i < summary->group_count; i++) {
        const struct writer_group *group = summary->groups[i];
        agreeing_groups += !group->differing;
        if (group->differing ? i >= MOST_DIFFERING_GROUPS : agreeing_groups > MOST_AGREEING_GROUPS)
            continue;

        print_group(out, group);
        differing_left -= group->differing;
        agreeing_left -= group->agreeing;
    }

    if (differing_left || agreeing_left) {
        print_counts(out, differing_left, agreeing_left);
        sink_print(out, "other writers.\n");
    }
}

static void print_writers_within(const struct sink *out, const struct comparison *comparison, unsigned seconds)
{
    AUTO_ARENA struct arena arena = {0};
    struct writer_summary summary;
    struct error *error = comparison_find_writers(comparison, seconds, &arena, &summary);
    if (error) {
        sink_print(out, "The writers are not known. %s\n", error_to_arena(error, &arena));
        return;
    }

    const struct writer_group *commonest = summary.groups[0];
    if (summary.group_count == 1 && commonest->kind == WRITE_UNKNOWN && commonest->reason) {
        sink_print(out, "The writers are not known, because %s.\n", commonest->reason);
        return;
    }

    uint64_t traced = summary.differing + summary.agreeing;
    if (traced < comparison->count)
        sink_print(out, "Last written by, in a sample of %lu numbers:\n", traced);
    else
        sink_print(out, "Last written by:\n");
    print_groups(out, &summary);
}

void print_writers(const struct sink *out, const struct comparison *comparison)
{
    if (comparison->differing)
        print_writers_within(out, comparison, SECONDS_FOR_SEARCH);
}

void print_writers_patiently(const struct sink *out, const struct comparison *comparison)
{
    if (comparison->differing)
        print_writers_within(out, comparison, 0);
}
