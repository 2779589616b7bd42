// `freeze` and `thaw`, which hold warps of the block in focus and let them go. A set of warps has a bit for each.
#include <ctype.h>

#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/plural.h"
#include "debugger/focus.h"
#include "debugger/motion/warps.h"
#include "engine/lanes.h"

// Reads a list such as "0 2-3" or "0,5".
static struct error *parse_warp_numbers(const char *text, uint32_t *warps)
{
    *warps = 0;
    while (*text) {
        char *end;
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = first;
        if (*end == '-')
            last = strtoul(end + 1, &end, 10);
        if (!isdigit((unsigned char)*text) || first > last || last >= WARP_SIZE)
            return error_new("Name warps by number, as in `0 2-3`, or write `all` or `others`.");

        for (unsigned long warp = first; warp <= last; warp++)
            *warps |= UINT32_C(1) << warp;
        text = skip_spaces(*end == ',' ? end + 1 : end);
    }
    return NULL;
}

// If the text names no warp, it means the one in focus.
static struct error *parse_warps(const char *text, const struct focus *focus, uint32_t *warps)
{
    unsigned warp_count = (unsigned)(align_up(dim3_volume(focus->block_size), WARP_SIZE) / WARP_SIZE);
    uint32_t all = (uint32_t)low_bits(UINT32_MAX, warp_count);
    uint32_t in_focus = UINT32_C(1) << (dim3_index(focus->block_size, focus->thread) / WARP_SIZE);
    if (string_equal(text, "all")) {
        *warps = all;
        return NULL;
    }
    if (string_equal(text, "others")) {
        *warps = all & ~in_focus;
        return NULL;
    }

    // The numbers may follow "warp" or "warps".
    if (starts_with(text, "warp"))
        text = skip_spaces(text + command_word_length(text));
    TRY(parse_warp_numbers(text, warps));
    if (!*warps)
        *warps = in_focus;
    return NULL;
}

static struct error *set_frozen(struct interpreter *interpreter, const char *text, bool frozen)
{
    struct focus focus = {0};
    uint32_t warps;
    TRY(debugger_focus(interpreter->debugger, &focus));
    TRY(parse_warps(text, &focus, &warps));
    TRY(debugger_freeze(interpreter->debugger, warps, frozen));

    unsigned count = (unsigned)__builtin_popcount(warps);
    sink_print(interpreter->out, "%s %u warp%s of block (%u,%u,%u).\n", frozen ? "Froze" : "Thawed", count,
               plural(count, "s"), focus.block.x, focus.block.y, focus.block.z);
    return NULL;
}

static struct error *freeze(struct interpreter *interpreter, const char *argument, int variant)
{
    return set_frozen(interpreter, argument, true);
}

static struct error *thaw(struct interpreter *interpreter, const char *argument, int variant)
{
    return set_frozen(interpreter, *argument ? argument : "all", false);
}

const struct command freeze_commands[] = {
    {"freeze", .run = freeze, .takes_numbers = true, .syntax = "[WARP... | all | others]",
     .help = "Keep warps of the block in focus from running; by default, the warp in focus.\n"
             "It starts a new history."},
    {"thaw", .run = thaw, .takes_numbers = true, .syntax = "[WARP... | all | others]",
     .help = "Let frozen warps run; by default, all."},
    {0},
};
