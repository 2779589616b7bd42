// Commands that show raw memory and instructions.
#include <ctype.h>

#include "cli/cli.h"
#include "debugger/views.h"

enum { MOST_EXAMINED = 1 << 20, LONGEST_STRING = 200 };

static void print_listed(const struct listed_instruction *instruction, bool is_next)
{
    say(stdout, STYLE_QUIET, "%s 0x%lx:", is_next ? "=>" : "  ", instruction->address);
    say(stdout, STYLE_PLAIN, "\t%s\n", instruction->text);
}

static uint64_t next_instruction(struct cli *cli)
{
    struct scope scope = selected_environment(cli).scope;
    return scope.function ? debugger_code_address(cli->debugger, scope) : 0;
}

struct error *disassemble(struct cli *cli, const char *argument, int which)
{
    AUTO_ARENA struct arena arena = {0};
    struct listed_instruction *instructions;
    size_t count;
    uint64_t next = next_instruction(cli), address = next;
    const char *typed = argument;
    argument = skip_spaces(argument + (*argument == '/' ? strcspn(argument, " ") : 0)); // Source is always shown.
    struct error *nowhere =
        *argument
            ? debugger_place_address(cli->debugger,
                                     starts_with(argument, "0x") ? arena_format(&arena, "*%s", argument) : argument,
                                     &address)
        : !next || debugger_host_frame(cli->debugger) ? error_new("No kernel is stopped. Name a device function.")
                                                      : NULL;
    if (nowhere && debugger_host_frame(cli->debugger)) {
        error_free(nowhere);
        return pass_to_gdb(cli, "disassemble %s", typed);
    }
    TRY(nowhere);
    TRY(debugger_disassemble(cli->debugger, address, &arena, &instructions, &count));
    say(stdout, STYLE_PLAIN, "PTX of %s:\n", instructions->scope.routine->name);
    struct source_position last = {0};
    for (const struct listed_instruction *each = instructions; each < instructions + count; each++) {
        struct source_position at = each->position;
        if (at.file && at.file != last.file)
            say(stdout, STYLE_FILE, "%s:\n", base_name(at.file));
        if (at.file && (at.file != last.file || at.line != last.line) && !print_source(cli, at.file, at.line, at.line))
            printf("%u\n", at.line);
        last = at.file ? at : last;
        print_listed(each, each->address == next);
    }
    return NULL;
}

static struct error *examine_instructions(struct cli *cli, uint64_t count)
{
    AUTO_ARENA struct arena arena = {0};
    struct listed_instruction *all;
    size_t total;
    TRY(debugger_disassemble(cli->debugger, cli->next_examined, &arena, &all, &total));
    for (size_t i = 0; i < total && count; i++) {
        if (all[i].address >= cli->next_examined) {
            print_listed(&all[i], all[i].address == next_instruction(cli));
            cli->next_examined = all[MIN(i + 1, total - 1)].address;
            count--;
        }
    }
    return NULL;
}

static struct error *unreadable(uint64_t address)
{
    return error_new("Cannot access memory at address 0x%lx.", address);
}

static struct error *add_stored(const struct type *type, const void *bytes, char letter, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    return expression_format(expression_of_bytes(type, bytes, &arena), (struct subject){0}, (struct format){letter},
                             text);
}

static struct error *examine_string(struct cli *cli)
{
    AUTO_TEXT struct text text = {0};
    char bytes[LONGEST_STRING];
    size_t got = debugger_read_memory(cli->debugger, cli->next_examined, bytes, sizeof bytes),
           length = strnlen(bytes, got);
    if (!got)
        return unreadable(cli->next_examined);
    struct type type = {TYPE_ARRAY, .size = length, .target = type_builtin("char"), .count = length};
    if (length)
        TRY(add_stored(&type, bytes, 0, &text));
    say(stdout, STYLE_PLAIN, "0x%lx:\t%s\n", cli->next_examined, length ? text.bytes : "\"\"");
    cli->next_examined += MIN(length + 1, got);
    return NULL;
}

static struct error *examine_row(struct cli *cli, const struct type *type, uint64_t count)
{
    AUTO_TEXT struct text row = {0};
    uint64_t start = cli->next_examined;
    struct error *error = NULL;
    for (uint64_t bytes; count-- && !error; cli->next_examined += error ? 0 : type->size) {
        text_add(&row, "\t");
        error = debugger_read_memory(cli->debugger, cli->next_examined, &bytes, type->size) < type->size
                    ? unreadable(cli->next_examined)
                    : add_stored(type, &bytes, cli->examine_letter == 'x' ? 'z' : cli->examine_letter, &row);
    }
    if (cli->next_examined != start)
        say(stdout, STYLE_PLAIN, "0x%lx:%s\n", start, row.bytes);
    return error;
}

static struct error *take_examine_format(struct cli *cli, const char **text, uint64_t *count)
{
    char *at = (char *)*text + 1, letter = 0, unit = 0;
    *count = isdigit((unsigned char)*at) ? strtoull(at, &at, 10) : 1;
    for (; isalpha((unsigned char)*at); at++) {
        if (!strchr("bhwgxzotduacfsi", *at))
            return error_new("Undefined output format \"%c\".", *at);
        *(strchr("bhwg", *at) ? &unit : &letter) = *at;
    }
    if (*count > MOST_EXAMINED)
        return error_new("Up to %d units can be shown at once.", MOST_EXAMINED);
    cli->examine_letter = letter ? letter : cli->examine_letter;
    cli->examine_unit = unit                                        ? unit
                        : letter == 'c'                             ? 'b'
                        : letter == 'a'                             ? 'g'
                        : letter == 'f' && cli->examine_unit == 'b' ? 'w'
                                                                    : cli->examine_unit;
    *text = skip_spaces(at);
    return NULL;
}

struct error *examine_memory(struct cli *cli, const char *argument, int which)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t count = 1;
    if (!cli->examine_letter) {
        cli->examine_letter = 'x';
        cli->examine_unit = 'w';
    }
    const char *typed = argument;
    if (*argument == '/')
        TRY(take_examine_format(cli, &argument, &count));
    if (cli->examine_letter == 'i' && debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "x %s", typed);
    if (string_equal(argument, "$pc") && next_instruction(cli))
        cli->next_examined = next_instruction(cli);
    else if (*argument)
        TRY(debugger_point(cli->debugger, argument, &arena, &cli->next_examined, &(const struct type *){0}));
    else if (!cli->next_examined)
        return error_new("Give an address, as in x/4fw p.");
    text_format(&cli->repeatable, "x/%lu", count);
    char letter = cli->examine_letter;
    if (letter == 'i')
        return examine_instructions(cli, count);
    int unit = word_index("b|h|w|g", &cli->examine_unit, 1);
    const struct type *type =
        type_builtin(letter == 'f' ? (const char *[]){"__nv_fp8_e4m3", "__half", "float", "double"}[unit]
                                   : (const char *[]){"char", "short", "int", "long"}[unit]);
    for (uint64_t width = letter == 's' ? 1 : MIN(16 / type->size, 8); count; count -= MIN(count, width))
        TRY(letter == 's' ? examine_string(cli) : examine_row(cli, type, MIN(count, width)));
    return NULL;
}
