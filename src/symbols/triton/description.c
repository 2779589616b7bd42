// Tells Triton's modules from others, and finds each kernel's description on first use.
#include "symbols/triton/description.h"

#include "symbols/debug_info.h"
#include "symbols/triton/reader.h"

#define DESCRIPTION_START "\n// warpstep.triton "

// Only a module with Python sources is worth opening the DWARF of.
static bool names_triton_as_producer(struct symbols *symbols)
{
    bool has_python = false;
    VEC_EACH(file, symbols->module->files)
        has_python |= *file && ends_with(*file, ".py");
    if (!has_python || !debug_info_open(symbols))
        return false;

    Dwarf_Off next;
    size_t header_size;
    Dwarf_Die unit;
    if (dwarf_nextcu(symbols->dwarf, 0, &next, &header_size, NULL, NULL, NULL) != 0 ||
        !dwarf_offdie(symbols->dwarf, header_size, &unit))
        return false;

    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    return producer && string_equal(producer, "triton");
}

// The last description that comes before an address, or null.
static const char *find_description(const struct ptx_module *module, size_t address)
{
    const char *end = module->text + address;
    const char *last = NULL;
    for (const char *at = module->text; at < end; at = last) {
        const char *found = memmem(at, (size_t)(end - at), DESCRIPTION_START, strlen(DESCRIPTION_START));
        if (!found)
            break;
        last = found + strlen(DESCRIPTION_START);
    }
    return last;
}

bool symbols_are_tritons(struct symbols *symbols)
{
    if (!symbols->triton.is_decided) {
        const struct ptx_module *module = symbols->module;
        symbols->triton.is_producer =
            module && (find_description(module, module->size) || names_triton_as_producer(symbols));
        symbols->triton.is_decided = true;
    }
    return symbols->triton.is_producer;
}

bool triton_is_described(struct symbols *symbols)
{
    return symbols_are_tritons(symbols) && find_description(symbols->module, symbols->module->size);
}

static void describe(struct symbols *symbols, const struct ptx_function *function, struct triton_kernel *kernel)
{
    const char *start = function->is_kernel ? find_description(symbols->module, function->begin) : NULL;
    if (!start)
        return;

    struct bytes json = {(const uint8_t *)start, strcspn(start, "\n")};
    struct error *error = read_triton_description(json, function, &symbols->arena, kernel);
    if (!error)
        return;

    *kernel = (struct triton_kernel){0};
    kernel->problem =
        arena_format(&symbols->arena, "The description of this Triton kernel cannot be used: %s.", error->message);
    error_free(error);
}

struct triton_kernel *triton_kernel_of(struct symbols *symbols, const struct ptx_function *function)
{
    if (!symbols_are_tritons(symbols))
        return NULL;

    struct triton_kernel *kernel = number_map_get(&symbols->triton.kernels, (uintptr_t)function);
    if (!kernel) {
        kernel = ARENA_NEW(&symbols->arena, struct triton_kernel);
        describe(symbols, function, kernel);
        number_map_put(&symbols->triton.kernels, (uintptr_t)function, kernel);
    }
    return kernel;
}
