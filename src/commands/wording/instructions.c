// The look of one line of a PTX listing.
#include "commands/wording/instructions.h"

#include "debugger/focus.h"

uint64_t current_instruction_address(const struct debugger *debugger)
{
    struct scope scope = debugger_selected_environment(debugger).scope;
    return scope.function ? debugger_code_address(debugger, scope) : 0;
}

void print_instruction(const struct sink *out, const struct listed_instruction *instruction, uint64_t current_address)
{
    const char *marker = instruction->address == current_address ? "=>" : "  ";
    sink_print_styled(out, STYLE_QUIET, "%s 0x%lx:", marker, instruction->address);
    sink_print(out, "\t%s\n", instruction->text);
}
