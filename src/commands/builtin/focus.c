// `cuda`, which shows the device thread in focus or chooses another.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/threads.h"
#include "debugger/dumps.h"

// The argument as it is read, a clause such as "block (1,2)" at a time.
struct focus_parser {
    const char *rest;
    struct focus focus; // Starts as the present focus, so that what is left out keeps its value.
    bool has_numbers;   // Without any, the command only shows the focus.
};

// Reads "5", "5,1" or "(5,1,0)". Coordinates that are left out keep their values.
static struct error *take_coordinates(struct focus_parser *parser, struct dim3 *position)
{
    const char *at = parser->rest;
    bool is_enclosed = *at == '(';
    if (is_enclosed)
        at = skip_spaces(at + 1);

    uint32_t *axes[] = {&position->x, &position->y, &position->z};
    for (size_t axis = 0; axis < COUNT_OF(axes) && isdigit((unsigned char)*at); axis++) {
        char *end;
        unsigned long value = strtoul(at, &end, 10);
        *axes[axis] = (uint32_t)MIN(value, UINT32_MAX);
        parser->has_numbers = true;

        at = skip_spaces(end);
        if (*at != ',')
            break;
        at = skip_spaces(at + 1);
    }

    if (is_enclosed && *at != ')')
        return error_new("Write coordinates as (X,Y,Z), not \"%s\".", parser->rest);
    parser->rest = is_enclosed ? skip_spaces(at + 1) : at;
    return NULL;
}

// Reads a number in any form that coordinates take. If there is none, it keeps its value.
static struct error *take_number(struct focus_parser *parser, uint32_t *number)
{
    struct dim3 position = {.x = *number};
    TRY(take_coordinates(parser, &position));
    *number = position.x;
    return NULL;
}

static struct error *take_warp_or_lane(struct focus_parser *parser, bool is_warp)
{
    struct dim3 block_size = parser->focus.block_size;
    uint64_t present = dim3_index(block_size, parser->focus.thread);
    uint32_t warp = (uint32_t)(present / WARP_SIZE);
    uint32_t lane = (uint32_t)(present % WARP_SIZE);
    TRY(take_number(parser, is_warp ? &warp : &lane));

    // A later clause may yet bring the thread back into the block, as in "warp 1 lane 0" when the last warp is short.
    uint64_t chosen = (uint64_t)warp * WARP_SIZE + lane;
    bool is_last_clause = !*parser->rest;
    if (lane >= WARP_SIZE || (is_last_clause && chosen >= dim3_volume(block_size)))
        return error_new("There is no such warp and lane: the block has %lu threads.", dim3_volume(block_size));

    parser->focus.thread = dim3_position(block_size, chosen);
    return NULL;
}

static struct error *take_clause(struct focus_parser *parser)
{
    if (take_word(&parser->rest, "block") || take_word(&parser->rest, "program"))
        return take_coordinates(parser, &parser->focus.block);
    if (take_word(&parser->rest, "thread"))
        return take_coordinates(parser, &parser->focus.thread);
    if (take_word(&parser->rest, "warp"))
        return take_warp_or_lane(parser, true);
    if (take_word(&parser->rest, "lane"))
        return take_warp_or_lane(parser, false);

    // cuda-gdb can name a kernel too. Only one is ever stopped here, so its number is ignored.
    uint32_t ignored = 0;
    if (take_word(&parser->rest, "kernel"))
        return take_number(parser, &ignored);
    return error_new("Expected block, program, thread, warp or lane, not \"%s\".", parser->rest);
}

static void print_focus(const struct sink *out, const char *lead, const struct focus *focus)
{
    uint64_t number = dim3_index(focus->block_size, focus->thread);
    sink_print(out, "[%s ", lead);

    // A Triton instance's first thread stands for it, so only another is named.
    if (focus->is_program && number == 0) {
        print_focus_position(out, focus);
        sink_print(out, ": %s]\n", focus_state_name(focus));
        return;
    }

    print_coordinates(out, focus->block, focus->thread);
    sink_print(out, ", warp %lu, lane %lu: %s]\n", number / WARP_SIZE, number % WARP_SIZE, focus_state_name(focus));
}

static void explain_copy(const struct sink *out, enum block_state state)
{
    const char *reason = state == BLOCK_FINISHED ? "has finished, so this is a copy at its last"
                                                 : "has not started, so this is a copy at its first";
    sink_print_styled(out, STYLE_QUIET,
                      "(Its block %s line. Global memory is as it is now. A step moves time there.)\n", reason);
}

static struct error *switch_focus(struct interpreter *interpreter, const char *argument, int variant)
{
    struct focus_parser parser = {.rest = argument};
    TRY(debugger_focus_to_move(interpreter->debugger, &parser.focus));
    while (*parser.rest)
        TRY(take_clause(&parser));
    if (parser.has_numbers)
        TRY(debugger_set_focus(interpreter->debugger, parser.focus.block, parser.focus.thread));

    struct focus focus = {0};
    TRY(debugger_any_focus(interpreter->debugger, &focus));
    if (!parser.has_numbers) {
        print_focus(interpreter->out, "The focus is", &focus);
        return NULL;
    }

    print_focus(interpreter->out, "Switching focus to", &focus);
    if (focus.block_state != BLOCK_RESIDENT)
        explain_copy(interpreter->out, focus.block_state);
    if (focus.state != THREAD_EXITED)
        run_line(interpreter, "frame");
    return NULL;
}

const struct command focus_commands[] = {
    {"cuda", .run = switch_focus, .takes_numbers = true, .syntax = "[block (X,Y,Z)] [thread (X,Y,Z)] [warp N] [lane N]",
     .help = "Show the focus, or move it to any thread of the grid.\n"
             "A block that has not started or has finished is shown in a copy, at its first or last line.\n"
             "In a Triton kernel, `cuda program (X,Y,Z)` chooses a program instance, which is a block."},
    {0},
};
