// An instruction's address is its offset in its unit's PTX text, plus a base that the unit's number gives.
#include "debugger/code.h"

#include "debugger/state.h"

#define FIRST_CODE_ADDRESS UINT64_C(0x150000000000)
enum { UNIT_BITS = 32 }; // Each unit has 4 GiB of addresses.

uint64_t debugger_code_address(const struct debugger *debugger, struct scope scope)
{
    uint64_t unit = 0;
    while (unit < debugger->library.units.count && debugger->library.units.items[unit] != scope.symbols)
        unit++;
    return FIRST_CODE_ADDRESS + (unit << UNIT_BITS) + scope.function->body->instructions[scope.instruction].address;
}

static struct ptx_function *find_function_at(const struct ptx_module *module, uint32_t offset)
{
    VEC_EACH(function, module->functions)
        if ((*function)->defined && offset >= (*function)->begin && offset <= (*function)->end)
            return *function;
    return NULL;
}

bool scope_at_address(struct debugger *debugger, uint64_t address, struct scope *scope)
{
    uint64_t unit = (address - FIRST_CODE_ADDRESS) >> UNIT_BITS;
    if (unit >= debugger->library.units.count)
        return false;

    struct symbols *symbols = debugger->library.units.items[unit];
    uint32_t offset = (uint32_t)address;
    struct ptx_function *function = find_function_at(symbols_module(symbols), offset);
    if (!function)
        return false;

    struct error *error = ptx_parse_body(function);
    if (error) {
        error_free(error);
        return false;
    }

    const struct ptx_body *body = function->body;
    uint32_t index = 0;
    while (index + 1 < body->instruction_count && body->instructions[index + 1].address <= offset)
        index++;
    *scope = symbols_scope(symbols, function, index);
    return true;
}

// The parser ends each function with a `ret` of its own, which is not in the text.
static bool is_implicit_return(const struct ptx_function *function, size_t instruction)
{
    return function->body->instructions[instruction].address == function->end;
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

void instruction_text(struct scope scope, struct text *text)
{
    if (is_implicit_return(scope.function, scope.instruction)) {
        text_add(text, "ret;");
        return;
    }

    // Each run of blanks becomes one space.
    const char *at = scope.function->module->text + scope.function->body->instructions[scope.instruction].address;
    for (; *at && *at != ';'; at++) {
        if (!is_blank(at[0]))
            text_append(text, at, 1);
        else if (!is_blank(at[1]))
            text_add(text, " ");
    }
    text_add(text, ";");
}

struct error *debugger_disassemble(struct debugger *debugger, uint64_t address, struct arena *arena,
                                   struct listed_instruction **instructions, size_t *count)
{
    struct scope found;
    if (!scope_at_address(debugger, address, &found))
        return error_new("No device function is at 0x%lx.", address);

    *count = found.function->body->instruction_count;
    if (*count > 1 && is_implicit_return(found.function, *count - 1))
        *count -= 1;

    *instructions = ARENA_ARRAY(arena, struct listed_instruction, *count);
    for (uint32_t i = 0; i < *count; i++) {
        struct scope scope = symbols_scope(found.symbols, found.function, i);
        AUTO_TEXT struct text text = {0};
        instruction_text(scope, &text);
        (*instructions)[i] = (struct listed_instruction){.address = debugger_code_address(debugger, scope),
                                                         .text = arena_format(arena, "%s", text.bytes),
                                                         .scope = scope,
                                                         .position = scope_position(scope)};
    }
    return NULL;
}

struct error *debugger_place_address(struct debugger *debugger, const char *place, uint64_t *address)
{
    site_list sites = {0};
    struct error *error = place_resolve(debugger, place, &sites);
    *address = error ? 0 : debugger_code_address(debugger, sites.items[0].scope);
    VEC_FREE(sites);
    return error;
}
