// Links modules into an image: symbols, variables and their addresses, and what each kernel needs.
#include "base/text.h"
#include "engine/code.h"

enum { FUNCTION_SPACING = 16 };

pthread_mutex_t lowering_lock = PTHREAD_MUTEX_INITIALIZER;

struct function *image_resolve_function(const struct image *image, const struct ptx_function *function)
{
    if (!function->defined) // A declaration may precede its definition in the same module.
        function = name_map_find(&function->module->function_names, function->name);
    if (function->defined && function->linkage == PTX_PRIVATE)
        return number_map_get(&image->function_of_source, (uintptr_t)function);
    return name_map_find(&image->exported_functions, function->name);
}

const struct ptx_variable *image_resolve_variable(const struct image *image, const struct ptx_variable *variable)
{
    if (variable->function || variable->linkage == PTX_PRIVATE)
        return variable;
    const struct ptx_variable *definition = name_map_find(&image->exported_variables, variable->name);
    return definition || variable->space != PTX_SHARED ? definition : variable;
}

static bool is_dynamic_shared(const struct ptx_variable *variable)
{
    return variable->space == PTX_SHARED && variable->linkage == PTX_EXTERN;
}

static uint32_t granules_for(const struct ptx_variable *variable)
{
    return (uint32_t)MIN((variable->size + UINT64_C(2) * SHARED_MARGIN - 1) >> SHARED_GRANULE_BITS, SHARED_GRANULES) +
           1;
}

// Variables that several kernels may use count up from the bottom. Each kernel's own count down from the top.
static uint32_t shared_address(struct image *image, const struct ptx_variable *variable)
{
    if (is_dynamic_shared(variable))
        return DYNAMIC_SHARED_START;
    uint32_t address = (uint32_t)(uintptr_t)number_map_get(&image->shared_address_of_variable, (uintptr_t)variable);
    if (address)
        return address;
    int64_t granule = image->next_shared_granule;
    if (variable->function && variable->function->is_kernel) {
        granule = SHARED_GRANULES - (int64_t)granules_for(variable);
        for (struct ptx_variable **other = variable->function->body->variables; *other != variable; other++)
            granule -= (*other)->space == PTX_SHARED ? granules_for(*other) : 0;
        if (granule < SHARED_GRANULES * 3 / 4)
            return 0;
    } else if (granule + granules_for(variable) > SHARED_GRANULES * 3 / 4) {
        return 0;
    } else {
        image->next_shared_granule += granules_for(variable);
    }
    address = (uint32_t)(granule << SHARED_GRANULE_BITS) + SHARED_MARGIN;
    number_map_put(&image->shared_address_of_variable, (uintptr_t)variable, (void *)(uintptr_t)address);
    return address;
}

static uint32_t lay_out_parameters(const struct ptx_function *kernel, const struct ptx_variable *wanted,
                                   uint32_t *offsets)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        offset = align_up(offset, kernel->parameters[i]->alignment);
        if (kernel->parameters[i] == wanted)
            break;
        if (offsets)
            offsets[i] = (uint32_t)offset;
        offset = MIN(offset + kernel->parameters[i]->size, INT32_MAX);
    }
    return (uint32_t)offset;
}

bool image_variable_address(struct image *image, const struct ptx_variable *variable, uint64_t *address)
{
    variable = image_resolve_variable(image, variable);
    if (!variable)
        return false;
    if (variable->space == PTX_PARAM) {
        *address = PARAMETER_WINDOW + lay_out_parameters(variable->function, variable, NULL);
    } else if (variable->space == PTX_SHARED) {
        *address = shared_address(image, variable);
    } else {
        const struct region *region = number_map_get(&image->region_of_variable, (uintptr_t)variable);
        *address = region ? region->start : 0;
    }
    return *address != 0;
}

static void export_symbols(struct image *image, struct ptx_module *module)
{
    VEC_EACH(source, module->functions) {
        struct function *function = ARENA_NEW(&image->arena, struct function);
        function->source = *source;
        function->image = image;
        function->address = CODE_WINDOW + (image->functions.count + 1) * FUNCTION_SPACING;
        VEC_PUSH(image->functions, function);
        number_map_put(&image->function_of_source, (uintptr_t)*source, function);
        const char *name = (*source)->name;
        const struct function *other = name_map_find(&image->exported_functions, name);
        if ((*source)->linkage != PTX_PRIVATE && (!other || (*source)->linkage < other->source->linkage))
            name_map_put(&image->exported_functions, name, strlen(name), function);
    }
    VEC_EACH(variable, module->variables) {
        const char *name = (*variable)->name;
        const struct ptx_variable *other = name_map_find(&image->exported_variables, name);
        enum ptx_linkage linkage = (*variable)->linkage;
        if (linkage != PTX_PRIVATE && linkage != PTX_EXTERN && (!other || linkage < other->linkage))
            name_map_put(&image->exported_variables, name, strlen(name), *variable);
    }
}

static struct error *allocate_variable(struct image *image, const struct ptx_variable *variable)
{
    if ((variable->space != PTX_GLOBAL && variable->space != PTX_CONST) ||
        image_resolve_variable(image, variable) != variable)
        return NULL;
    bool initialized = false;
    struct region *region = image->host.allocate(image->host.context, variable, &initialized);
    if (!region)
        return error_new("no device memory is left for the variable %s", variable->name);
    if (variable->initial.size && !initialized)
        memcpy(region->bytes, variable->initial.data, variable->initial.size);
    number_map_put(&image->region_of_variable, (uintptr_t)variable, region);
    image->constant_bytes += variable->space == PTX_CONST ? (uint32_t)variable->size : 0;
    return NULL;
}

// A symbol that nothing defines, such as a pure virtual function, has the address 0.
static uint64_t symbol_address(struct image *image, const struct ptx_module *module, const char *name)
{
    const struct ptx_variable *variable = name_map_find(&module->variable_names, name);
    const struct ptx_function *source = name_map_find(&module->function_names, name);
    const struct function *function = source ? image_resolve_function(image, source) : NULL;
    uint64_t address = function ? function->address : 0;
    return variable && !image_variable_address(image, variable, &address) ? 0 : address;
}

static void relocate(struct image *image, const struct ptx_variable *variable)
{
    struct region *region = number_map_get(&image->region_of_variable, (uintptr_t)variable);
    for (size_t i = 0; region && i < variable->relocation_count; i++) {
        const struct ptx_relocation *relocation = &variable->relocations[i];
        uint64_t value = symbol_address(image, variable->module, relocation->symbol) + (uint64_t)relocation->addend;
        value >>= relocation->shift;
        memcpy(region->bytes + relocation->offset, &value, relocation->size);
    }
}

struct error *image_create(struct ptx_module *const *modules, size_t count, struct image_host host,
                           struct image **result)
{
    struct image *image = NEW(struct image);
    image->host = host;
    image->next_shared_granule = FIRST_STATIC_GRANULE;
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(image->modules, modules[i]);
        export_symbols(image, modules[i]);
    }
    struct error *error = NULL;
    VEC_EACH(module, image->modules)
        VEC_EACH(variable, (*module)->variables)
            error = error ? error : allocate_variable(image, *variable);
    VEC_EACH(module, image->modules)
        VEC_EACH(variable, (*module)->variables)
            relocate(image, *variable);
    if (error)
        image_destroy(image);
    *result = error ? NULL : image;
    return error;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    VEC_EACH(function, image->functions) {
        struct code *code = (*function)->code;
        if (code)
            number_map_release(&code->locals);
        if ((*function)->kernel)
            VEC_FREE((*function)->kernel->shared);
    }
    VEC_FREE(image->modules);
    VEC_FREE(image->functions);
    VEC_FREE(image->traps);
    number_map_release(&image->function_of_source);
    number_map_release(&image->placed_functions);
    number_map_release(&image->region_of_variable);
    number_map_release(&image->shared_address_of_variable);
    name_map_release(&image->exported_functions);
    name_map_release(&image->exported_variables);
    arena_release(&image->arena);
    free(image);
}

struct region *image_find_variable(struct image *image, const char *name)
{
    VEC_EACH(module, image->modules) {
        const struct ptx_variable *variable = name_map_find(&(*module)->variable_names, name);
        if (variable)
            return number_map_get(&image->region_of_variable, (uintptr_t)image_resolve_variable(image, variable));
    }
    return NULL;
}

struct function *image_callee_at(const struct image *image, uint64_t address)
{
    uint64_t index = (address - CODE_WINDOW) / FUNCTION_SPACING - 1;
    return index < image->functions.count && address % FUNCTION_SPACING == 0
               ? image->functions.items[index]
               : number_map_get(&image->placed_functions, address);
}

const struct ptx_function *image_function_at(const struct image *image, uint64_t address)
{
    const struct function *function = image_callee_at(image, address);
    return function ? function->source : NULL;
}

// A walk over everything that a kernel can reach.
struct survey {
    struct kernel *kernel;
    struct number_map seen;
    VEC(struct function *) functions;
};

static bool first_sight(struct survey *survey, const void *thing)
{
    if (!thing || number_map_get(&survey->seen, (uintptr_t)thing))
        return false;
    number_map_put(&survey->seen, (uintptr_t)thing, survey);
    return true;
}

static void add_shared_slot(struct kernel *kernel, struct shared_slot slot, uint32_t granules)
{
    for (uint32_t i = 0; i < granules; i++)
        kernel->slot_of_granule[(slot.start >> SHARED_GRANULE_BITS) + i] = (uint16_t)kernel->shared.count;
    slot.offset = kernel->shared_extent;
    kernel->shared_extent += (uint32_t)align_up(slot.size, 64);
    VEC_PUSH(kernel->shared, slot);
}

static void survey_function(struct survey *survey, const struct ptx_function *source)
{
    struct function *function = source ? image_resolve_function(survey->kernel->info.image, source) : NULL;
    if (function && !function->source->is_kernel && first_sight(survey, function))
        VEC_PUSH(survey->functions, function);
}

static void survey_variable(struct survey *survey, const struct ptx_variable *variable)
{
    struct kernel *kernel = survey->kernel;
    if (!variable || variable->space == PTX_PARAM)
        return;
    variable = image_resolve_variable(kernel->info.image, variable);
    if (!first_sight(survey, variable))
        return;
    for (size_t i = 0; i < variable->relocation_count; i++)
        survey_function(survey, name_map_find(&variable->module->function_names, variable->relocations[i].symbol));
    if (variable->space == PTX_LOCAL && variable->function == kernel->info.function)
        kernel->info.local_bytes += (uint32_t)variable->size;
    uint32_t start = variable->space == PTX_SHARED ? shared_address(kernel->info.image, variable) : 0;
    if (start == DYNAMIC_SHARED_START) {
        kernel->shared.items[DYNAMIC_SHARED_SLOT].variable = variable;
    } else if (start) {
        add_shared_slot(kernel, (struct shared_slot){start, (uint32_t)variable->size, 0, variable},
                        granules_for(variable));
        kernel->info.shared_bytes =
            (uint32_t)(align_up(kernel->info.shared_bytes, variable->alignment) + variable->size);
    }
}

static void survey_operands(struct survey *survey, const struct ptx_operand *operands, uint32_t count)
{
    for (const struct ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == PTX_OPERAND_FUNCTION)
            survey_function(survey, operand->function);
        else if (operand->kind == PTX_OPERAND_VARIABLE)
            survey_variable(survey, operand->variable);
        else if (operand->part_count)
            survey_operands(survey, operand->parts, operand->part_count);
    }
}

static struct error *survey_kernel(struct kernel *kernel)
{
    struct survey survey = {.kernel = kernel};
    struct error *error = NULL;
    add_shared_slot(kernel, (struct shared_slot){0}, 0);
    add_shared_slot(kernel, (struct shared_slot){.start = RESERVED_SHARED_START, .size = RESERVED_SHARED_BYTES}, 1);
    add_shared_slot(kernel, (struct shared_slot){.start = DYNAMIC_SHARED_START},
                    FIRST_STATIC_GRANULE - (DYNAMIC_SHARED_START >> SHARED_GRANULE_BITS));
    VEC_PUSH(survey.functions, kernel->function);
    for (size_t next = 0; next < survey.functions.count && !error; next++) {
        struct ptx_function *source = survey.functions.items[next]->source;
        error = ptx_parse_body(source);
        for (size_t i = 0; !error && i < source->body->instruction_count; i++)
            if (source->body->instructions[i].operand_count)
                survey_operands(&survey, source->body->instructions[i].operands,
                                source->body->instructions[i].operand_count);
    }
    number_map_release(&survey.seen);
    VEC_FREE(survey.functions);
    return error;
}

struct error *function_kernel(struct function *function, struct kernel **result)
{
    struct image *image = function->image;
    struct error *error = NULL;
    pthread_mutex_lock(&lowering_lock);
    if (!function->kernel) {
        struct kernel *kernel = ARENA_NEW(&image->arena, struct kernel);
        uint32_t *offsets = ARENA_ARRAY(&image->arena, uint32_t, function->source->parameter_count);
        kernel->function = function;
        kernel->info = (struct kernel_info){.function = function->source,
                                            .image = image,
                                            .parameter_offsets = offsets,
                                            .parameter_bytes = lay_out_parameters(function->source, NULL, offsets),
                                            .constant_bytes = image->constant_bytes};
        error = survey_kernel(kernel);
        if (error)
            VEC_FREE(kernel->shared);
        function->kernel = error ? NULL : kernel;
    }
    pthread_mutex_unlock(&lowering_lock);
    *result = function->kernel;
    return error;
}

struct error *image_find_kernel(struct image *image, const char *name, struct kernel **result)
{
    *result = NULL;
    VEC_EACH(module, image->modules) {
        const struct ptx_function *source = name_map_find(&(*module)->function_names, name);
        struct function *function = source && source->is_kernel ? image_resolve_function(image, source) : NULL;
        if (function && function->source->is_kernel)
            return function_kernel(function, result);
    }
    return NULL;
}

const struct kernel_info *kernel_describe(const struct kernel *kernel)
{
    return &kernel->info;
}
