// `disassemble`, which shows a device function's PTX with its source lines between.
#include "commands/builtin/tables.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "commands/wording/instructions.h"
#include "commands/wording/source.h"

// Finds an address in the device function that the argument names, or in the one that is stopped.
static struct error *find_device_code(struct interpreter *interpreter, const char *argument, uint64_t *address)
{
    // gdb's modifiers, such as /s, are ignored, because source is always shown.
    if (*argument == '/')
        argument = skip_spaces(argument + strcspn(argument, " "));

    if (*argument) {
        AUTO_TEXT struct text place = {0};
        text_format(&place, "%s%s", starts_with(argument, "0x") ? "*" : "", argument);
        return debugger_place_address(interpreter->debugger, text_string(&place), address);
    }

    *address = current_instruction_address(interpreter->debugger);
    if (!*address || gdb_takes_commands(interpreter))
        return error_new("No kernel is stopped. Name a device function.");
    return NULL;
}

// Shows the source line at `position`, unless it is the one that was shown last.
static void print_new_line(struct interpreter *interpreter, struct source_position position,
                           struct source_position shown)
{
    if (position.file != shown.file)
        sink_print_styled(interpreter->out, STYLE_FILE, "%s:\n", base_name(position.file));
    else if (position.line == shown.line)
        return;

    if (!print_source_line(interpreter, position))
        sink_print(interpreter->out, "%u\n", position.line);
}

static struct error *disassemble(struct interpreter *interpreter, const char *argument, int variant)
{
    uint64_t address;
    TRY(as_unknown_argument(find_device_code(interpreter, argument, &address)));

    AUTO_ARENA struct arena arena = {0};
    struct listed_instruction *instructions;
    size_t count;
    TRY(debugger_disassemble(interpreter->debugger, address, &arena, &instructions, &count));

    sink_print(interpreter->out, "PTX of %s:\n", instructions[0].scope.routine->name);
    uint64_t current = current_instruction_address(interpreter->debugger);
    struct source_position shown = {0};
    for (size_t i = 0; i < count; i++) {
        if (instructions[i].position.file) {
            print_new_line(interpreter, instructions[i].position, shown);
            shown = instructions[i].position;
        }
        print_instruction(interpreter->out, &instructions[i], current);
    }
    return NULL;
}

const struct command disassemble_commands[] = {
    {"disassemble", "disas", .run = disassemble, .completion = COMPLETE_PLACE, .syntax = "[PLACE]",
     .help = "Show a function's PTX, with its source lines between."},
    {0},
};
