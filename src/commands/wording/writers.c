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

static void print_agreeing_count(const struct sink *out, const char *subject, uint64_t count)
{
    if (count)
        sink_print(out, "%s also wrote %lu that agree%s.\n", subject, count, count == 1 ? "s" : "");
    else
        sink_print(out, "%s wrote none that agree.\n", subject);
}

static void print_threads(const struct sink *out, const struct writer_group *group)
{
    if (group->is_one_thread) {
        sink_print(out, "    Only in ");
        print_coordinates(out, group->only_block, group->only_thread);
        sink_print(out, ".\n");
    } else if (group->trait_count) {
        AUTO_TEXT struct text traits = {0};
        for (size_t i = 0; i < group->trait_count; i++) {
            text_add(&traits, i ? "; " : "");
            add_trait(&group->traits[i], group->grid, &traits);
        }
        sink_print(out, "    Only in %s. ", text_string(&traits));
        print_agreeing_count(out, "Those threads", group->agreeing_alike);
    } else if (group->agreeing) {
        sink_print(out, "    No blocks, warps or lanes stand out.\n");
    }
}

static void print_group(const struct sink *out, const struct writer_group *group, uint64_t count, uint64_t total)
{
    sink_print(out, "  %s%lu by ", count == total && total > 1 ? "all " : "", count);
    print_writer(out, group);
    if (group->copy)
        sink_print(out, ", through %s", group->copy);
    sink_print(out, ".\n");

    if (group->reason)
        sink_print(out, "    No more is certain, because %s.\n", group->reason);
}

static void print_differing_groups(const struct sink *out, const struct writer_summary *summary)
{
    sink_print(out, "Those that differ were written:\n");
    uint64_t left = summary->differing;
    for (size_t i = 0; left && i < MOST_DIFFERING_GROUPS; i++) {
        const struct writer_group *group = summary->groups[i];
        print_group(out, group, group->differing, summary->differing);
        if (group->kind == WRITE_BY_THREAD)
            print_threads(out, group);
        left -= group->differing;
    }

    if (left)
        sink_print(out, "  %lu by other writers.\n", left);
}

static int compare_agreeing(const void *first, const void *second)
{
    const struct writer_group *a = *(struct writer_group *const *)first, *b = *(struct writer_group *const *)second;
    if (a->agreeing != b->agreeing)
        return a->agreeing > b->agreeing ? -1 : 1;
    return (int)a->position.line - (int)b->position.line;
}

// It sorts the groups anew.
static void print_agreeing_groups(const struct sink *out, struct writer_summary *summary)
{
    qsort(summary->groups, summary->group_count, sizeof(struct writer_group *), compare_agreeing);

    sink_print(out, "Those that agree were written:\n");
    uint64_t left = summary->agreeing;
    for (size_t i = 0; left && i < MOST_AGREEING_GROUPS; i++) {
        const struct writer_group *group = summary->groups[i];
        if (group->differing && group->kind == WRITE_BY_THREAD && summary->differing == group->differing)
            sink_print(out, "  %s%lu by the same line, in the same launch%s.\n",
                       group->agreeing == summary->agreeing && left > 1 ? "all " : "", group->agreeing,
                       plural(group->launch_count, "es"));
        else
            print_group(out, group, group->agreeing, summary->agreeing);
        left -= group->agreeing;
    }

    if (left)
        sink_print(out, "  %lu by other writers.\n", left);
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

    if (summary.differing + summary.agreeing < comparison->count)
        sink_print(out, "The writers are those of a sample: %lu numbers that differ, and %lu that agree.\n",
                   summary.differing, summary.agreeing);
    print_differing_groups(out, &summary);
    if (summary.agreeing)
        print_agreeing_groups(out, &summary);
}

void print_writers(const struct sink *out, struct debugger *debugger, const struct comparison *comparison)
{
    if (comparison->differing)
        print_writers_within(out, comparison, SECONDS_FOR_SEARCH);
}

void print_writers_patiently(const struct sink *out, struct debugger *debugger, const struct comparison *comparison)
{
    if (comparison->differing)
        print_writers_within(out, comparison, 0);
}
