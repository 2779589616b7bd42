// PTX instructions by address.
#include "debugger/session.h"
#include "debugger/views.h"

#define FIRST_CODE_ADDRESS UINT64_C(0x150000000000) // Then 4 GiB for each unit.

uint64_t debugger_code_address(const struct debugger *debugger, struct scope scope)
{
    uint64_t unit = 0;
    while (unit < debugger->library.units.count && debugger->library.units.items[unit] != scope.symbols)
        unit++;
    return FIRST_CODE_ADDRESS + (unit << 32) + scope.function->body->instructions[scope.instruction].address;
}

// The last instruction of its function that starts at or before the address.
bool scope_at_address(struct debugger *debugger, uint64_t address, struct scope *scope)
{
    uint64_t unit = (address - FIRST_CODE_ADDRESS) >> 32;
    uint32_t offset = (uint32_t)address;
    if (unit >= debugger->library.units.count)
        return false;
    struct symbols *symbols = debugger->library.units.items[unit];
    VEC_EACH(each, symbols_module(symbols)->functions) {
        struct ptx_function *function = *each;
        if (!function->defined || offset < function->begin || offset > function->end)
            continue;
        struct error *error = ptx_parse_body(function);
        error_free(error);
        uint32_t index = 0;
        while (!error && index + 1 < function->body->instruction_count &&
               function->body->instructions[index + 1].address <= offset)
            index++;
        if (!error)
            *scope = symbols_scope(symbols, function, index);
        return !error;
    }
    return false;
}

void instruction_text(struct scope scope, struct text *text)
{
    const struct ptx_instruction *instruction = &scope.function->body->instructions[scope.instruction];
    const char *at =
        instruction->address == scope.function->end ? "ret;" : scope.function->module->text + instruction->address;
    for (; *at && *at != ';'; at++)
        if ((unsigned char)*at > ' ' || (unsigned char)at[1] > ' ')
            text_append(text, (unsigned char)*at > ' ' ? at : " ", 1);
    text_add(text, ";");
}

struct error *debugger_disassemble(struct debugger *debugger, uint64_t address, struct arena *arena,
                                   struct listed_instruction **instructions, size_t *count)
{
    struct scope scope;
    if (!scope_at_address(debugger, address, &scope))
        return error_new("No device function is at 0x%lx.", address);
    const struct ptx_body *body = scope.function->body;
    *count = body->instruction_count;
    if (*count > 1 &&
        body->instructions[*count - 1].address == scope.function->end) // The parser's own, not the text's.
        --*count;
    *instructions = ARENA_ARRAY(arena, struct listed_instruction, *count);
    for (uint32_t i = 0; i < *count; i++) {
        AUTO_TEXT struct text text = {0};
        scope = symbols_scope(scope.symbols, scope.function, i);
        instruction_text(scope, &text);
        (*instructions)[i] =
            (struct listed_instruction){debugger_code_address(debugger, scope), arena_format(arena, "%s", text.bytes),
                                        scope, scope_position(scope)};
    }
    return NULL;
}

struct error *debugger_place_address(struct debugger *debugger, const char *text, uint64_t *address)
{
    struct place_name place;
    site_list sites = {0};
    bool final;
    TRY(place_parse(debugger, text, &place));
    place_find(debugger, &place, 0, &sites);
    AUTO_FREE char *why = sites.count ? NULL : place_explain(debugger, &place, &final);
    *address = sites.count ? debugger_code_address(debugger, sites.items[0].scope) : 0;
    VEC_FREE(sites);
    place_release(&place);
    return why ? error_new("%s", why) : NULL;
}
