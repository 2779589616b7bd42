// `x`, which shows memory as numbers, strings or instructions. It goes on from where it last left off.
#include <ctype.h>

#include "base/assert.h"
#include "commands/builtin/tables.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "commands/wording/instructions.h"
#include "debugger/convenience.h"
#include "debugger/memory.h"
#include "debugger/session.h"
#include "eval/expression.h"
#include "eval/format.h"
#include "symbols/types.h"

enum { MOST_UNITS = 1 << 20, LONGEST_STRING = 200, MOST_BYTES_IN_ROW = 16, MOST_UNITS_IN_ROW = 8 };

static const char format_letters[] = "xzotduacfsi";

static const struct examine_unit {
    char letter;
    const char *integer_type;
    const char *float_type;
} units[] = {
    {'b', "char", "__nv_fp8_e4m3"},
    {'h', "short", "__half"},
    {'w', "int", "float"},
    {'g', "long", "double"},
};

static const struct examine_unit *find_unit(char letter)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].letter == letter)
            return &units[i];
    return NULL;
}

// The unit to use when a format is given without one.
static char unit_for_format(char letter, char last_unit)
{
    if (letter == 'c')
        return 'b';
    if (letter == 'a')
        return 'g';
    if (letter == 'f' && last_unit == 'b')
        return 'w';
    return last_unit;
}

// Reads "/COUNT FORMAT UNIT". The format and the unit are kept for later commands.
static struct error *take_format(struct examine_state *state, const char **text, uint64_t *count)
{
    const char *at = *text + 1;
    if (isdigit((unsigned char)*at)) {
        char *end;
        *count = strtoull(at, &end, 10);
        at = end;
    }

    char letter = 0;
    char unit = 0;
    for (; isalpha((unsigned char)*at); at++) {
        if (find_unit(*at))
            unit = *at;
        else if (strchr(format_letters, *at))
            letter = *at;
        else
            return error_new("Undefined output format \"%c\".", *at);
    }
    if (*count > MOST_UNITS)
        return error_new("Up to %d units can be shown at once.", MOST_UNITS);

    if (letter)
        state->letter = letter;
    if (unit)
        state->unit = unit;
    else
        state->unit = unit_for_format(letter, state->unit);
    *text = skip_spaces(at);
    return NULL;
}

static struct error *move_to_address(struct interpreter *interpreter, const char *text)
{
    uint64_t *address = &interpreter->examine.next_address;
    if (!*text)
        return *address ? NULL : error_new("Give an address, as in x/4fw p.");

    uint64_t current_instruction = current_instruction_address(interpreter->debugger);
    if (string_equal(text, "$pc") && current_instruction) {
        *address = current_instruction;
        return NULL;
    }

    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    return debugger_point(interpreter->debugger, text, &arena, address, &type);
}

// It stops at the end of the function, and then stays at its last instruction.
static struct error *examine_instructions(struct interpreter *interpreter, uint64_t count)
{
    struct examine_state *state = &interpreter->examine;
    AUTO_ARENA struct arena arena = {0};
    struct listed_instruction *instructions;
    size_t total;
    TRY(debugger_disassemble(interpreter->debugger, state->next_address, &arena, &instructions, &total));

    uint64_t current = current_instruction_address(interpreter->debugger);
    for (size_t i = 0; i < total && count; i++) {
        if (instructions[i].address < state->next_address)
            continue;
        print_instruction(interpreter->out, &instructions[i], current);
        state->next_address = instructions[MIN(i + 1, total - 1)].address;
        count--;
    }
    return NULL;
}

static struct error *format_bytes(const struct type *type, const void *bytes, char letter, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *value = expression_of_bytes(type, bytes, &arena);
    return expression_format(value, (struct subject){0}, (struct format){.letter = letter}, text);
}

static struct error *examine_string(struct interpreter *interpreter)
{
    struct examine_state *state = &interpreter->examine;
    char bytes[LONGEST_STRING];
    size_t readable = debugger_read_memory(interpreter->debugger, state->next_address, bytes, sizeof bytes);
    if (!readable)
        return unreadable_memory(state->next_address);

    AUTO_TEXT struct text text = {0};
    size_t length = strnlen(bytes, readable);
    struct type type = {.kind = TYPE_ARRAY, .size = length, .target = type_builtin("char"), .count = length};
    if (length)
        TRY(format_bytes(&type, bytes, 0, &text));
    else
        text_add(&text, "\"\"");

    sink_print(interpreter->out, "0x%lx:\t%s\n", state->next_address, text_string(&text));
    state->next_address += MIN(length + 1, readable);
    return NULL;
}

// $_ is the address of the last unit that was shown, and $__ is what is there.
static void note_last_unit(struct interpreter *interpreter, const struct type *type)
{
    AUTO_ARENA struct arena arena = {0};
    struct debugger *debugger = interpreter->debugger;
    uint64_t address = interpreter->examine.next_address - type->size;
    uint64_t bytes = 0;
    debugger_read_memory(debugger, address, &bytes, type->size);
    debugger_set_variable(debugger, "$_", type_pointer_to(&arena, type), &address);
    debugger_set_variable(debugger, "$__", type, &bytes);
}

// Adds the next unit of memory to a row, and moves past it.
static struct error *add_unit(struct interpreter *interpreter, const struct type *type, struct text *row)
{
    struct examine_state *state = &interpreter->examine;
    uint64_t bytes;
    text_add(row, "\t");
    if (debugger_read_memory(interpreter->debugger, state->next_address, &bytes, type->size) < type->size)
        return unreadable_memory(state->next_address);

    // Hexadecimal and binary get leading zeros, which keep the columns in line.
    AUTO_TEXT struct text digits = {0};
    TRY(format_bytes(type, &bytes, state->letter == 'x' ? 'z' : state->letter, &digits));
    for (size_t i = digits.length; state->letter == 't' && i < type->size * 8; i++)
        text_add(row, "0");
    text_add(row, text_string(&digits));
    state->next_address += type->size;
    return NULL;
}

// What could be read of a row is shown before the error about the rest.
static struct error *examine_row(struct interpreter *interpreter, const struct type *type, uint64_t count)
{
    AUTO_TEXT struct text row = {0};
    uint64_t start = interpreter->examine.next_address;
    struct error *error = NULL;
    for (uint64_t i = 0; i < count && !error; i++)
        error = add_unit(interpreter, type, &row);

    if (interpreter->examine.next_address != start)
        sink_print(interpreter->out, "0x%lx:%s\n", start, text_string(&row));
    return error;
}

static struct error *examine_numbers(struct interpreter *interpreter, uint64_t count)
{
    const struct examine_unit *unit = find_unit(interpreter->examine.unit);
    ASSERT(unit);
    const struct type *type = type_builtin(interpreter->examine.letter == 'f' ? unit->float_type : unit->integer_type);

    uint64_t row_length = MIN(MOST_BYTES_IN_ROW / type->size, MOST_UNITS_IN_ROW);
    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    for (uint64_t shown = 0; shown < count; shown += row_length) {
        TRY(check_interrupt(interpreter, interruptions));
        TRY(examine_row(interpreter, type, MIN(count - shown, row_length)));
    }

    if (count)
        note_last_unit(interpreter, type);
    return NULL;
}

static struct error *examine(struct interpreter *interpreter, const char *argument, int variant)
{
    const char *address = argument;
    uint64_t count = 1;
    if (*address == '/')
        TRY(take_format(&interpreter->examine, &address, &count));

    char letter = interpreter->examine.letter;
    if (letter == 'i' && gdb_takes_commands(interpreter))
        return pass_to_gdb(interpreter, "x %s", argument);
    TRY(move_to_address(interpreter, address));
    set_repeat_line(interpreter, "x/%lu", count);

    if (letter == 'i')
        return examine_instructions(interpreter, count);
    if (letter != 's')
        return examine_numbers(interpreter, count);

    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    for (uint64_t i = 0; i < count; i++) {
        TRY(check_interrupt(interpreter, interruptions));
        TRY(examine_string(interpreter));
    }
    return NULL;
}

const struct command examine_commands[] = {
    {"x", .run = examine, .completion = COMPLETE_EXPRESSION, .evaluates = true,
     .syntax = "[/COUNT FORMAT UNIT] ADDRESS",
     .help = "Show memory, as in x/8fw p.\n"
             "FORMAT is as for print, or s for a string. UNIT is b, h, w or g."},
    {0},
};
