// Commands that choose and hold device threads.
#include <ctype.h>

#include "cli/cli.h"

// Reads "5", "5,1" or "(5,1,0)". Coordinates that are left out keep their values.
static struct error *take_coordinates(const char **text, struct dim3 *position, bool *given)
{
    uint32_t *axes[] = {&position->x, &position->y, &position->z};
    bool enclosed = **text == '(';
    const char *at = skip_spaces(*text + enclosed);
    for (size_t axis = 0; axis < 3 && isdigit((unsigned char)*at); axis++) {
        char *end;
        unsigned long value = strtoul(at, &end, 10);
        *axes[axis] = (uint32_t)MIN(value, UINT32_MAX);
        *given = true;
        at = skip_spaces(end);
        if (*at != ',')
            break;
        at = skip_spaces(at + 1);
    }
    if (enclosed && *at != ')')
        return error_new("Write coordinates as (X,Y,Z), not \"%s\".", *text);
    *text = skip_spaces(at + enclosed);
    return NULL;
}

static struct error *parse_focus(const char *argument, struct focus *focus, bool *given)
{
    enum { BLOCK, THREAD, WARP, LANE, KERNEL };
    while (*argument) {
        size_t length = command_word_length(argument);
        int which = word_index("block|thread|warp|lane|kernel", argument, length);
        if (which < 0)
            return error_new("Expected block, thread, warp or lane, not \"%s\".", argument);
        uint64_t number = dim3_index(focus->block_size, focus->thread);
        struct dim3 single = {(uint32_t)(which == WARP ? number / WARP_SIZE : number % WARP_SIZE)};
        argument = skip_spaces(argument + length);
        TRY(take_coordinates(&argument,
                             which == BLOCK    ? &focus->block
                             : which == THREAD ? &focus->thread
                                               : &single,
                             given));
        if (which != WARP && which != LANE)
            continue;
        number = which == WARP ? (uint64_t)single.x * WARP_SIZE + number % WARP_SIZE
                               : number / WARP_SIZE * WARP_SIZE + single.x;
        if ((which == LANE && single.x >= WARP_SIZE) || (number >= dim3_volume(focus->block_size) && !*argument))
            return error_new("There is no such warp and lane: the block has %lu threads.",
                             dim3_volume(focus->block_size));
        focus->thread = dim3_position(focus->block_size, number);
    }
    return NULL;
}

static struct error *switch_focus(struct cli *cli, const char *argument, int which)
{
    struct focus focus = {0};
    bool given = false;
    TRY(debugger_focus(cli->debugger, &focus));
    TRY(parse_focus(argument, &focus, &given));
    if (given)
        TRY(debugger_set_focus(cli->debugger, focus.block, focus.thread));
    TRY(debugger_focus(cli->debugger, &focus));
    uint64_t number = dim3_index(focus.block_size, focus.thread);
    fputs(given ? "[Switching focus to " : "[The focus is ", stdout);
    print_coordinates(stdout, focus.block, focus.thread);
    printf(", warp %lu, lane %lu: %s]\n", number / WARP_SIZE, number % WARP_SIZE, focus_state_name(&focus));
    if (given && focus.block_state != BLOCK_RESIDENT)
        say(stdout, STYLE_QUIET, "(Its block %s line. Global memory is as it is now. A step moves time there.)\n",
            focus.block_state == BLOCK_FINISHED ? "has finished, so this is a copy at its last"
                                                : "has not started, so this is a copy at its first");
    if (given && focus.state != THREAD_EXITED)
        cli_execute(cli, "frame");
    return NULL;
}

static struct error *parse_warps(const char *text, uint32_t own, uint32_t *warps)
{
    int word = word_index("all|others", text, strlen(text));
    *warps = word == 0 ? EVERY_LANE : word == 1 ? ~own : *text ? 0 : own;
    text = word >= 0 ? "" : starts_with(text, "warp") ? skip_spaces(text + command_word_length(text)) : text;
    for (char *end; *text; text = skip_spaces(end + (*end == ','))) {
        unsigned long first = strtoul(text, &end, 10), last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        if (!isdigit((unsigned char)*text) || first > last || last >= WARP_SIZE)
            return error_new("Name warps by number, as in `0 2-3`, or write `all` or `others`.");
        *warps |= (uint32_t)low_bits(EVERY_LANE, last - first + 1) << first;
    }
    *warps = *warps ? *warps : own;
    return NULL;
}

static struct error *freeze(struct cli *cli, const char *argument, int frozen)
{
    struct focus focus = {0};
    uint32_t warps;
    TRY(debugger_focus(cli->debugger, &focus));
    unsigned count = (unsigned)align_up(dim3_volume(focus.block_size), WARP_SIZE) / WARP_SIZE;
    TRY(parse_warps(frozen || *argument ? argument : "all",
                    1U << dim3_index(focus.block_size, focus.thread) / WARP_SIZE, &warps));
    if (isalpha((unsigned char)*argument) ? *argument != 'w' : !*argument)
        warps = (uint32_t)low_bits(warps, count);
    TRY(debugger_freeze(cli->debugger, warps, frozen));
    printf("%s %d warp%s of block (%u,%u,%u).\n", frozen ? "Froze" : "Thawed", __builtin_popcount(warps),
           __builtin_popcount(warps) == 1 ? "" : "s", focus.block.x, focus.block.y, focus.block.z);
    return NULL;
}

const struct command thread_commands[] = {
    {"cuda", "", switch_focus, .syntax = "[block (X,Y,Z)] [thread (X,Y,Z)] [warp N] [lane N]",
     .help = "Show the focus, or move it to any thread of the grid.\n"
             "A block that has not started or has finished is shown in a copy, at its first or last line."},
    {"thread", "t", switch_host_thread, .syntax = "[NUMBER]", .help = "Show the current host thread, or select one."},
    {"lanes", "", print_lanes, 0, COMPLETE_EXPRESSION, .syntax = "[/block] EXPRESSION...",
     .help = "Show values in each thread of the warp, or of the block.\n"
             "Put commas between expressions that have spaces in them."},
    {"freeze", "", freeze, true, .syntax = "[WARP... | all | others]",
     .help = "Keep warps of the block in focus from running; by default, the warp in focus.\nIt starts a new history."},
    {"thaw", "", freeze, false, .syntax = "[WARP... | all | others]", .help = "Let frozen warps run; by default, all."},
    {0},
};
