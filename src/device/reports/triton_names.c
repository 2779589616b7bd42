// Follows an address back through every instruction that may have made it.
#include "device/reports/triton_names.h"

#include "engine/memory_map.h"
#include "engine/threads.h"
#include "ptx/flow.h"
#include "symbols/bare/parameters.h"
#include "symbols/triton/description.h"

struct pointer_search {
    const struct ptx_body *body;
    const struct triton_kernel *kernel;
    bool *is_source; // By register: the address may be this, plus an offset.
    bool has_grown;  // More such registers have been found.

    const struct triton_variable *argument;
    bool is_in_doubt;
};

static void add_source(struct pointer_search *search, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_VARIABLE)
        search->is_in_doubt = true;
    if (operand->kind != PTX_OPERAND_REGISTER || search->is_source[operand->index])
        return;

    search->is_source[operand->index] = true;
    search->has_grown = true;
}

// A pointer that is loaded from anywhere but an argument has no name.
static void note_load(struct pointer_search *search, const struct ptx_operand *address)
{
    const struct ptx_operand *base =
        address->kind == PTX_OPERAND_ADDRESS && address->part_count ? address->parts : NULL;
    for (size_t i = 0; base && base->kind == PTX_OPERAND_VARIABLE && i < search->kernel->argument_count; i++) {
        const struct triton_variable *argument = &search->kernel->arguments[i];
        if (argument->value->parameter != base->variable)
            continue;

        if (argument->value->type->kind == TYPE_POINTER) {
            search->is_in_doubt |= search->argument && search->argument != argument;
            search->argument = argument;
        }
        return;
    }
    search->is_in_doubt = true;
}

static void follow_writer(struct pointer_search *search, const struct ptx_instruction *writer)
{
    const struct ptx_operand *operands = writer->operands;
    switch (writer->parsed->mnemonic) {
    case PTX_LD:
        note_load(search, &operands[1]);
        break;
    case PTX_MAD:
        add_source(search, &operands[writer->operand_count - 1]);
        break;
    case PTX_MOV:
        search->is_in_doubt |= operands[1].kind == PTX_OPERAND_VECTOR;
        add_source(search, &operands[1]);
        break;
    case PTX_CVTA:
    case PTX_ADD:
    case PTX_SUB:
    case PTX_SELP:
    case PTX_AND:
    case PTX_OR:
        for (uint32_t i = 1; i < MIN(writer->operand_count, 3); i++)
            add_source(search, &operands[i]);
        break;
    case PTX_MUL: // These make only offsets.
    case PTX_SHL:
    case PTX_SHR:
    case PTX_CVT:
    case PTX_NEG:
        break;
    default:
        search->is_in_doubt = true;
    }
}

// Going backwards, most sources are found in one pass. A loop needs another.
static void follow_sources(struct pointer_search *search)
{
    register_list written = {0};
    while (search->has_grown && !search->is_in_doubt) {
        search->has_grown = false;
        for (size_t i = search->body->instruction_count; i-- > 0;) {
            const struct ptx_instruction *instruction = &search->body->instructions[i];
            ptx_written_registers(instruction, &written);
            VEC_EACH(reg, written)
                if (search->is_source[*reg] && instruction->operand_count > 1)
                    follow_writer(search, instruction);
        }
    }
    VEC_FREE(written);
}

// A copy has an address in shared memory too, but the global one comes last.
static const struct triton_variable *find_argument(struct scope scope, uint32_t access)
{
    const struct ptx_body *body = scope.function->body;
    const struct ptx_instruction *instruction = &body->instructions[access];
    const struct ptx_operand *address = NULL;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS && instruction->operands[i].part_count == 1)
            address = instruction->operands[i].parts;
    if (!address)
        return NULL;

    AUTO_FREE bool *is_source = NEW_ARRAY(bool, body->register_count);
    struct pointer_search search = {body, scope_triton_kernel(scope), is_source};
    add_source(&search, address);
    follow_sources(&search);
    return search.is_in_doubt ? NULL : search.argument;
}

static bool read_argument(struct thread thread, const struct triton_variable *argument, uint64_t *pointer)
{
    uint64_t address;
    return warp_variable_address(thread.warp, 0, argument->value->parameter, &address) &&
           thread_read_memory(thread, address, pointer, sizeof *pointer);
}

bool name_triton_element(const struct draft *draft, struct scope scope, struct accessed_element element,
                         struct text *name)
{
    uint32_t access = element.read_at.file ? element.load_instruction : scope.instruction;
    if (access >= scope.function->body->instruction_count || in_window(element.address, SHARED_WINDOW))
        return false;

    const struct triton_variable *argument = find_argument(scope, access);
    uint64_t pointer;
    if (!argument || !type_is_object(argument->value->type->target) ||
        !read_argument(draft->thread, argument, &pointer))
        return false;

    int64_t size = (int64_t)argument->value->type->target->size;
    int64_t offset = (int64_t)(element.address - pointer);
    if (offset % size)
        return false;

    // One instruction may take several elements, and then it need not be the first that is wrong.
    text_format(name, "%s%s[%ld", argument->name, argument->is_reassigned ? ENTRY_SUFFIX : "", offset / size);
    if (element.size > size)
        text_format(name, ":%ld", (offset + element.size) / size);
    text_add(name, "]");
    return true;
}
