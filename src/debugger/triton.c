// Tells a Triton kernel's frames from others, and guards its variables.
#include "debugger/triton.h"

#include "debugger/focus.h"
#include "engine/memory_map.h"
#include "eval/access.h"
#include "symbols/triton/description.h"

static struct environment environment_of(const struct frame *frame)
{
    return focus_environment(frame->debugger, frame->handle.index);
}

bool frame_is_tritons(const struct frame *frame)
{
    return frame->side == FRAME_DEVICE && scope_triton_kernel(environment_of(frame).scope);
}

static bool is_triton_variable(const struct frame *frame, const struct expression *expression, const char *text)
{
    text = skip_spaces(text);
    if (!frame_is_tritons(frame) || *text == '%' || *text == '$')
        return false;
    if (!expression_is_in_memory(expression))
        return true;

    uint64_t address = 0;
    error_free(expression_address(expression, environment_of(frame).subject, &address));
    return in_window(address, PARAMETER_WINDOW);
}

struct error *check_triton_change(const struct frame *frame, const struct expression *target, const char *text)
{
    if (!is_triton_variable(frame, target, text))
        return NULL;

    text = skip_spaces(text);
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return error_new(
        "Cannot change %.*s: a Triton variable is shown from a copy, which the kernel does not read. Memory "
        "can be changed, through a pointer such as an argument.",
        (int)length, text);
}

struct error *check_triton_watch(const struct frame *frame, const struct expression *watched, const char *text)
{
    if (!is_triton_variable(frame, watched, text))
        return NULL;
    return error_new(
        "Cannot watch %s: in a Triton kernel, only memory can be watched. Give a breakpoint a condition on "
        "it, or use `display`.",
        text);
}
