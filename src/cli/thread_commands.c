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

// Threads that are at one instruction, in one state, share a row.
struct thread_row {
    enum thread_state state;
    struct stack_frame frame;
    struct dim3 first, last;
    unsigned count;
    bool has_focus;
};

static void print_thread_row(const struct thread_row *row)
{
    fputs(row->has_focus ? "*" : " ", stdout);
    for (const struct dim3 *thread = &row->first; thread; thread = thread == &row->first ? &row->last : NULL) {
        int width = printf(" (%u,%u,%u)", thread->x, thread->y, thread->z);
        printf("%*s", MAX(15 - width, 0), "");
    }
    printf(row->state == THREAD_EXITED ? " %5u  %s\n" : " %5u  %-21s", row->count, state_names[row->state]);
    if (row->state != THREAD_EXITED)
        print_frame(stdout, &row->frame, NULL);
}

static void list_threads(struct cli *cli, const struct focus *focus)
{
    VEC(struct thread_row) rows = {0};
    for (uint64_t i = 0; i < dim3_volume(focus->block_size); i++) {
        struct thread_row own = {.first = dim3_position(focus->block_size, i)}, *row = NULL;
        own.state = debugger_peek(cli->debugger, own.first, &own.frame);
        VEC_EACH(other, rows)
            if (other->state == own.state && other->frame.call.function == own.frame.call.function &&
                other->frame.call.instruction == own.frame.call.instruction)
                row = other;
        if (!row)
            VEC_PUSH(rows, own);
        row = row ? row : &VEC_LAST(rows);
        row->last = own.first;
        row->count++;
        row->has_focus |= dim3_equal(own.first, focus->thread);
    }
    printf("Block (%u,%u,%u):\n  %-14s %-14s %5s  %-20s %s\n", focus->block.x, focus->block.y, focus->block.z, "First",
           "Last", "Count", "State", "Where");
    VEC_EACH(row, rows)
        print_thread_row(row);
    VEC_FREE(rows);
}

struct error *info_cuda(struct cli *cli, const char *argument, int which)
{
    struct focus focus = {0};
    if (!string_equal(argument, "kernels") && !string_equal(argument, "threads"))
        return error_new("\"info cuda %s\" is not supported in this version; \"kernels\" and \"threads\" are.",
                         argument);
    TRY(debugger_focus(cli->debugger, &focus));
    if (string_equal(argument, "threads")) {
        list_threads(cli, &focus);
        return NULL;
    }
    AUTO_FREE char *name = demangle_briefly(focus.kernel->name);
    say(stdout, STYLE_FUNCTION, "%s", name);
    printf("<<<(%u,%u,%u), (%u,%u,%u)>>>\n", focus.grid_size.x, focus.grid_size.y, focus.grid_size.z,
           focus.block_size.x, focus.block_size.y, focus.block_size.z);
    return NULL;
}
