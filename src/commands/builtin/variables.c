// `info args`, `info locals` and `info registers`, for a device frame. In a host frame, gdb answers them.
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/build_advice.h"
#include "debugger/dumps.h"
#include "debugger/settings.h"
#include "debugger/triton.h"
#include "debugger/value.h"

enum { MOST_LISTED_OF_TILE = 8 };

static void print_variable(const struct sink *out, const struct value *variable)
{
    AUTO_TEXT struct text text = {0};
    struct format format = debugger_format(variable->frame.debugger, (struct format){0}, true);
    if (frame_is_tritons(&variable->frame))
        format.most_elements = MOST_LISTED_OF_TILE;

    struct error *error = value_format(variable, format, &text);
    if (error)
        text_format(&text, "<error: %s>", error->message);
    error_free(error);

    sink_print_styled(out, STYLE_VARIABLE, "%s", variable->name);
    sink_print(out, " = %s\n", text_string(&text));
}

static struct error *need_variables_in_dump(const struct frame *frame, bool wants_parameters)
{
    if (!wants_parameters)
        return error_new("Local variables cannot be read from a core dump. `info registers` shows what it has.");
    if (!debugger_dump(frame->debugger)->thread)
        return error_new("The core dump does not hold the arguments: the thread had exited when the GPU stopped.");
    if (!frame_has_variables(frame, VARIABLES_ARGUMENTS))
        return error_new("A core dump has only the kernel's own arguments. `up` leads to its frame.");
    return NULL;
}

static struct error *info_variables(struct interpreter *interpreter, const char *argument, int wants_parameters)
{
    struct frame frame = frame_selected(interpreter->debugger);
    TRY(frame_require(&frame));
    TRY(frame_check_variables(&frame));
    if (debugger_dump(frame.debugger) && frame.side == FRAME_DEVICE)
        TRY(need_variables_in_dump(&frame, wants_parameters));

    AUTO_ARENA struct arena arena = {0};
    value_list variables = {0};
    frame_variables(&frame, VARIABLES_DECLARED, &arena, &variables);
    bool has_any = false;
    VEC_EACH(variable, variables) {
        if (variable->is_parameter == wants_parameters) {
            print_variable(interpreter->out, variable);
            has_any = true;
        }
    }
    VEC_FREE(variables);

    if (frame_lacks_variable_information(&frame) && !(has_any && wants_parameters))
        sink_print(interpreter->out,
                   "%s no variable information. %s \"info accesses\" shows what this line loads and "
                   "stores, and \"info registers\" the PTX registers.\n",
                   has_any ? "For its other locals, this function has" : "This function has",
                   frame_build_advice(&frame));
    else if (!has_any)
        sink_print(interpreter->out, "No %s.\n", wants_parameters ? "arguments" : "locals");
    return NULL;
}

static struct error *print_register(const struct sink *out, const struct value *value)
{
    AUTO_TEXT struct text bits = {0};
    AUTO_TEXT struct text natural = {0};
    TRY(value_format(value, (struct format){.letter = 'x'}, &bits));
    TRY(value_format(value, (struct format){0}, &natural));

    sink_print_styled(out, STYLE_VARIABLE, "%-10s", value->name);
    sink_print(out, " %-19s %s\n", text_string(&bits), text_string(&natural));
    return NULL;
}

static void print_live_registers(const struct sink *out, const struct frame *frame)
{
    AUTO_ARENA struct arena arena = {0};
    value_list registers = {0};
    frame_variables(frame, VARIABLES_REGISTERS, &arena, &registers);
    VEC_EACH(value, registers)
        error_free(print_register(out, value));
    VEC_FREE(registers);
}

// Each name may be written as "%r1", "$r1" or "r1".
static struct error *print_named_registers(const struct sink *out, const struct frame *frame, const char *names)
{
    AUTO_ARENA struct arena arena = {0};
    while (*names) {
        if (*names == '%' || *names == '$')
            names++;
        size_t length = strcspn(names, " \t");

        struct value value;
        TRY(frame_evaluate(frame, arena_format(&arena, "%%%.*s", (int)length, names), &arena, &value));
        TRY(print_register(out, &value));
        names = skip_spaces(names + length);
    }
    return NULL;
}

static struct error *info_registers(struct interpreter *interpreter, const char *argument, int variant)
{
    struct frame frame = frame_selected(interpreter->debugger);
    TRY(frame_require(&frame));

    if (*argument)
        return print_named_registers(interpreter->out, &frame, argument);
    print_live_registers(interpreter->out, &frame);
    return NULL;
}

const struct command variable_info_commands[] = {
    {"args", .run = info_variables, .variant = true, .is_device_only = true, .help = "The selected frame's arguments."},
    {"locals", .run = info_variables, .variant = false, .is_device_only = true,
     .help = "The selected frame's local variables."},
    {"registers", "r", .run = info_registers, .is_device_only = true,
     .help = "Its PTX registers that hold a value, or those named."},
    {0},
};
