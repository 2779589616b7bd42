#include "device/reports/differences.h"

#include "device/process.h"
#include "device/reports/places.h"
#include "device/state.h"
#include "symbols/names.h"
#include "symbols/triton/description.h"
#include "symbols/variables.h"

// The kernel's parameters come last in the list.
static void list_kernel_variables(const struct process *process, const struct ptx_function *kernel,
                                  variable_list *variables)
{
    struct symbols *symbols = library_symbols(process->device->library, kernel->module);
    struct scope scope = symbols_scope(symbols, kernel, function_body_start(kernel));
    while (scope.routine && scope.routine->caller)
        scope.routine = scope.routine->caller;
    scope_variables(scope, variables);
}

// Triton's arguments are not in step with the PTX's parameters, but each of them says where it is. Gives null if no
// variable stands for the parameter.
static const struct variable *find_parameter(const struct ptx_function *kernel, const variable_list *variables,
                                             size_t index, bool is_tritons)
{
    if (!is_tritons && variables->count >= kernel->parameter_count)
        return &variables->items[variables->count - kernel->parameter_count + index];

    VEC_EACH(variable, *variables)
        if (variable->location.variable == kernel->parameters[index])
            return variable;
    return NULL;
}

// Gives zero unless the parameter is a pointer.
static uint64_t pointer_parameter(const struct launch_config *config, size_t index, const struct variable *variable)
{
    const struct kernel_info *info = kernel_describe(config->kernel);
    uint64_t pointer = 0;
    if (variable->is_parameter && variable->type->kind == TYPE_POINTER &&
        info->function->parameters[index]->size == sizeof pointer)
        memcpy(&pointer, config->parameters + info->parameter_offsets[index], sizeof pointer);
    return pointer;
}

// Of the parameters that point into the region, the array is the one that points nearest below the address.
static void find_array(const struct process *process, const struct launch *launch, uint64_t address,
                       struct differing_element *element)
{
    const struct launch_config *config = launch_describe(launch);
    const struct ptx_function *kernel = kernel_describe(config->kernel)->function;
    variable_list variables = {0};
    list_kernel_variables(process, kernel, &variables);
    bool is_tritons = symbols_are_tritons(library_symbols(process->device->library, kernel->module));

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct variable *parameter = find_parameter(kernel, &variables, i, is_tritons);
        if (!parameter || !parameter->type)
            continue;

        uint64_t pointer = pointer_parameter(config, i, parameter);
        if (pointer >= element->array_start && pointer <= address) {
            element->array_name = parameter->name;
            element->array_start = pointer;
            element->type = parameter->type->target;
        }
    }
    VEC_FREE(variables);
}

struct differing_element find_differing_element(const struct process *process, const struct launch *launch,
                                                const struct region *region, uint64_t address)
{
    struct differing_element element = {.region = region, .array_name = region->name, .array_start = region->start};
    find_array(process, launch, address, &element);
    if (element.type && (!element.type->size || element.type->size > sizeof(uint64_t)))
        element.type = NULL;

    uint64_t size = element.type ? element.type->size : sizeof(uint32_t);
    element.address = address - (address - element.array_start) % size;
    element.size = MIN(size, region->start + region->size - element.address);
    return element;
}

// Floating-point numbers get enough digits to tell any two apart.
static void add_value(struct text *text, const struct type *type, const uint8_t *bytes, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    bool is_float = type && type->kind == TYPE_FLOAT;
    bool is_integer = type && type->kind == TYPE_INTEGER;

    if (is_float && size == sizeof(float))
        text_format(text, "%.9g", float_from_bits(bits));
    else if (is_float && size > sizeof(float))
        text_format(text, "%.17g", double_from_bits(bits));
    else if (is_integer && type->is_signed)
        text_format(text, "%ld", sign_extend(bits, size * 8));
    else if (is_integer)
        text_format(text, "%lu", bits);
    else
        text_format(text, "0x%0*lx", (int)size * 2, bits);
}

static void add_element_name(const struct process *process, const struct differing_element *element, struct text *text)
{
    AUTO_FREE char *name = demangle(element->array_name ? element->array_name : "an allocation");
    uint64_t offset = element->address - element->array_start;
    if (element->type) {
        text_format(text, "%s[%lu]", name, offset / element->type->size);
        return;
    }

    text_format(text, "the word at byte %lu of %s", offset, name);
    AUTO_FREE char *site = host_site(process->pid, element->region->origin);
    if (site)
        text_format(text, " made at %s", site);
}

void describe_differing_element(const struct process *process, const struct differing_element *element,
                                const uint8_t *on_gpu, struct text *text)
{
    const uint8_t *on_cpu = element->region->bytes + (element->address - element->region->start);
    add_element_name(process, element, text);

    text_add(text, " is ");
    add_value(text, element->type, on_gpu, element->size);
    text_add(text, " on the GPU and ");
    add_value(text, element->type, on_cpu, element->size);
    text_add(text, " on the CPU");
}
