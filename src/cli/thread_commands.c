// Commands about the threads of the stopped block.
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

static const char *const state_names[] = {"active", "diverged", "at a barrier", "waiting for its warp", "finished"};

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
        TRY(take_coordinates(&argument, which == BLOCK ? &focus->block : which == THREAD ? &focus->thread : &single, given));
        if (which != WARP && which != LANE)
            continue;
        number = which == WARP ? (uint64_t)single.x * WARP_SIZE + number % WARP_SIZE : number / WARP_SIZE * WARP_SIZE + single.x;
        if ((which == LANE && single.x >= WARP_SIZE) || (number >= dim3_volume(focus->block_size) && !*argument))
            return error_new("There is no such warp and lane: the block has %lu threads.", dim3_volume(focus->block_size));
        focus->thread = dim3_position(focus->block_size, number);
    }
    return NULL;
}

struct error *switch_focus(struct cli *cli, const char *argument, int which)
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
    printf(", warp %lu, lane %lu: %s]\n", number / WARP_SIZE, number % WARP_SIZE, state_names[focus.state]);
    if (given && focus.state != THREAD_EXITED)
        cli_execute(cli, "frame");
    return NULL;
}

// Neighbouring threads that are at one instruction, in one state, share a row.
static void list_threads(struct cli *cli, const struct focus *focus)
{
    uint64_t count = dim3_volume(focus->block_size), focused = dim3_index(focus->block_size, focus->thread);
    printf("Block (%u,%u,%u):\n  %-14s %-14s %5s  %-20s %s\n", focus->block.x, focus->block.y, focus->block.z, "From", "To", "Count", "State", "Where");
    for (uint64_t first = 0, end; first < count; first = end) {
        struct stack_frame frame = {0}, other = {0};
        enum thread_state state = debugger_peek(cli->debugger, dim3_position(focus->block_size, first), &frame);
        for (end = first + 1; end < count; end++)
            if (debugger_peek(cli->debugger, dim3_position(focus->block_size, end), &other) != state ||
                (state != THREAD_EXITED && (other.call.function != frame.call.function || other.call.instruction != frame.call.instruction)))
                break;
        fputs(first <= focused && focused < end ? "*" : " ", stdout);
        for (int side = 0; side < 2; side++) {
            struct dim3 thread = dim3_position(focus->block_size, side ? end - 1 : first);
            int width = printf(" (%u,%u,%u)", thread.x, thread.y, thread.z);
            printf("%*s", MAX(15 - width, 0), "");
        }
        printf(" %5lu  %-*s", end - first, state == THREAD_EXITED ? 0 : 21, state_names[state]);
        if (state == THREAD_EXITED)
            puts("");
        else
            print_frame(stdout, &frame, NULL);
    }
}

struct error *info_cuda(struct cli *cli, const char *argument, int which)
{
    struct focus focus = {0};
    if (!string_equal(argument, "kernels") && !string_equal(argument, "threads"))
        return error_new("\"info cuda %s\" is not supported in this version; \"kernels\" and \"threads\" are.", argument);
    TRY(debugger_focus(cli->debugger, &focus));
    if (string_equal(argument, "threads")) {
        list_threads(cli, &focus);
        return NULL;
    }
    AUTO_FREE char *name = demangle_briefly(focus.kernel->name);
    say(stdout, STYLE_FUNCTION, "%s", name);
    printf("<<<(%u,%u,%u), (%u,%u,%u)>>>\n", focus.grid_size.x, focus.grid_size.y, focus.grid_size.z, focus.block_size.x, focus.block_size.y, focus.block_size.z);
    return NULL;
}
