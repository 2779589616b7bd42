// Commands that show the stack and select a frame of it. Each asks for no more frames than it needs, because the host's
// take gdb to read.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/frames.h"
#include "debugger/stack.h"

static void print_numbered_frame(const struct sink *out, const struct frame_stack *stack, size_t index)
{
    sink_print(out, "#%-2zu ", index);
    if (stack->device_count && index >= stack->device_count)
        sink_print_styled(out, STYLE_QUIET, "[host] ");
    print_frame(out, &stack->frames[index]);
}

// A count takes the innermost frames, and a negative count the outermost.
static struct error *backtrace(struct interpreter *interpreter, const char *argument, int variant)
{
    bool takes_outermost = *argument == '-';
    const char *digits = takes_outermost ? argument + 1 : argument;
    unsigned long wanted;
    struct error *error = parse_count_argument(digits, ALL_FRAMES, &wanted);
    if (isalpha((unsigned char)*digits)) // It may be one of gdb's words, such as "full".
        return as_unknown_argument(error);
    TRY(error);

    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    TRY(stack_of_selection(interpreter->debugger, takes_outermost ? ALL_FRAMES : wanted, &arena, &stack));

    size_t count = MIN(wanted, stack.count);
    size_t first = takes_outermost ? stack.count - count : 0;
    for (size_t i = first; i < first + count; i++)
        print_numbered_frame(interpreter->out, &stack, i);
    if (first + count < stack.count)
        sink_print(interpreter->out, "(More frames follow.)\n");
    return NULL;
}

static void select_and_print(struct interpreter *interpreter, const struct frame_stack *stack, size_t index)
{
    frame_select(&stack->frames[index]);
    print_numbered_frame(interpreter->out, stack, index);
    print_current_line(interpreter, false);
}

// The number is limited, so that adding to it cannot overflow.
static struct error *parse_frame_count(const char *text, size_t fallback, size_t *count)
{
    unsigned long number;
    TRY(parse_count_argument(text, fallback, &number));
    *count = MIN(number, UINT32_MAX);
    return NULL;
}

static struct error *select_frame(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    size_t number;
    TRY(stack_of_selection(interpreter->debugger, 0, &arena, &stack));
    TRY(parse_frame_count(argument, stack.selected, &number));

    TRY(stack_of_selection(interpreter->debugger, number + 1, &arena, &stack));
    if (number >= stack.count)
        return error_new("There is no frame %zu; the frames are 0 to %zu.", number, stack.count - 1);

    select_and_print(interpreter, &stack, number);
    return NULL;
}

static struct error *up(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    size_t steps;
    TRY(stack_of_selection(interpreter->debugger, 0, &arena, &stack));
    TRY(parse_frame_count(argument, 1, &steps));

    size_t target = stack.selected + steps;
    TRY(stack_of_selection(interpreter->debugger, target + 1, &arena, &stack));
    size_t outermost = stack.count - 1;
    if (stack.selected == outermost)
        return error_new("This is the outermost frame; there is none above it.");

    select_and_print(interpreter, &stack, MIN(target, outermost));
    return NULL;
}

static struct error *down(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    size_t steps;
    TRY(stack_of_selection(interpreter->debugger, 0, &arena, &stack));
    TRY(parse_frame_count(argument, 1, &steps));
    if (stack.selected == 0)
        return error_new("This is the innermost frame; there is none below it.");

    select_and_print(interpreter, &stack, stack.selected - MIN(steps, stack.selected));
    return NULL;
}

const struct command stack_commands[] = {
    {"backtrace", "bt|where", .run = backtrace, .syntax = "[COUNT]",
     .help = "Show the calls that the thread is in, and the host's that launched its kernel."},
    {"frame", "f", .run = select_frame, .syntax = "[NUMBER]", .help = "Select a frame, or show the selected one."},
    {"up", .run = up, .repeats = true, .syntax = "[COUNT]", .help = "Select the caller's frame."},
    {"down", .run = down, .repeats = true, .syntax = "[COUNT]", .help = "Select the callee's frame."},
    {0},
};
