// Links modules into an image: resolves their symbols, and gives variables their memory and initial values.
#include "engine/image.h"

#include "engine/code.h"
#include "engine/kernel.h"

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
    if (!definition && variable->space == PTX_SHARED) // Dynamic shared memory is declared, and never defined.
        return variable;
    return definition;
}

bool image_variable_address(struct image *image, const struct ptx_variable *variable, uint64_t *address)
{
    variable = image_resolve_variable(image, variable);
    if (!variable)
        return false;

    if (variable->space == PTX_PARAM) {
        *address = PARAMETER_WINDOW + kernel_parameter_offset(variable);
    } else if (variable->space == PTX_SHARED) {
        *address = shared_variable_address(image, variable);
    } else {
        const struct region *region = number_map_get(&image->region_of_variable, (uintptr_t)variable);
        *address = region ? region->start : 0;
    }
    return *address != 0;
}

// Of several definitions the first wins, except that a visible one beats a weak one.
static void add_function(struct image *image, struct ptx_function *source)
{
    struct function *function = ARENA_NEW(&image->arena, struct function);
    function->source = source;
    function->image = image;
    function->address = CODE_WINDOW + (image->functions.count + 1) * FUNCTION_SPACING;
    VEC_PUSH(image->functions, function);
    number_map_put(&image->function_of_source, (uintptr_t)source, function);
    if (source->linkage == PTX_PRIVATE)
        return;

    const struct function *other = name_map_find(&image->exported_functions, source->name);
    if (!other || source->linkage < other->source->linkage)
        name_map_put(&image->exported_functions, source->name, strlen(source->name), function);
}

static void export_variable(struct image *image, struct ptx_variable *variable)
{
    if (variable->linkage == PTX_PRIVATE || variable->linkage == PTX_EXTERN)
        return;

    const struct ptx_variable *other = name_map_find(&image->exported_variables, variable->name);
    if (!other || variable->linkage < other->linkage)
        name_map_put(&image->exported_variables, variable->name, strlen(variable->name), variable);
}

static void add_module(struct image *image, struct ptx_module *module)
{
    VEC_PUSH(image->modules, module);
    VEC_EACH(source, module->functions)
        add_function(image, *source);
    VEC_EACH(variable, module->variables)
        export_variable(image, *variable);
}

static struct error *allocate_variable(struct image *image, const struct ptx_variable *variable)
{
    bool has_memory = variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
    if (!has_memory || image_resolve_variable(image, variable) != variable)
        return NULL;

    bool initialized = false;
    struct region *region = image->host.allocate(image->host.context, variable, &initialized);
    if (!region)
        return error_new("no device memory is left for the variable %s", variable->name);

    if (variable->initial.size && !initialized)
        memcpy(region->bytes, variable->initial.data, variable->initial.size);
    number_map_put(&image->region_of_variable, (uintptr_t)variable, region);
    if (variable->space == PTX_CONST)
        image->constant_bytes += (uint32_t)variable->size;
    return NULL;
}

// A symbol that nothing defines, such as a pure virtual function, has the address 0.
static uint64_t symbol_address(struct image *image, const struct ptx_module *module, const char *name)
{
    const struct ptx_variable *variable = name_map_find(&module->variable_names, name);
    if (variable) {
        uint64_t address;
        return image_variable_address(image, variable, &address) ? address : 0;
    }

    const struct ptx_function *source = name_map_find(&module->function_names, name);
    const struct function *function = source ? image_resolve_function(image, source) : NULL;
    return function ? function->address : 0;
}

// Writes the addresses of symbols into a variable's initial value.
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

static struct error *allocate_variables(struct image *image)
{
    VEC_EACH(module, image->modules)
        VEC_EACH(variable, (*module)->variables)
            TRY(allocate_variable(image, *variable));
    return NULL;
}

static bool uses_pairs(const struct ptx_module *module)
{
    return module->is_specific && strstr(module->text, ".cta_group::2");
}

struct error *image_create(struct ptx_module *const *modules, size_t count, struct image_host host,
                           struct image **result)
{
    struct image *image = NEW(struct image);
    image->host = host;
    image->next_shared_granule = FIRST_STATIC_GRANULE;
    for (size_t i = 0; i < count; i++) {
        add_module(image, modules[i]);
        if (uses_pairs(modules[i]))
            image->pair_bit = SHARED_PAIR_BIT;
    }

    struct error *error = allocate_variables(image);
    VEC_EACH(module, image->modules)
        VEC_EACH(variable, (*module)->variables)
            relocate(image, *variable);

    if (error) {
        image_destroy(image);
        image = NULL;
    }
    *result = image;
    return error;
}

void image_outlive_variables(struct image *image)
{
    for (size_t i = 0; i < image->region_of_variable.capacity; i++) {
        struct number_entry *entry = &image->region_of_variable.entries[i];
        if (!entry->value)
            continue;

        struct region *copy = arena_copy(&image->arena, entry->value, sizeof *copy);
        copy->bytes = NULL;
        copy->defined = NULL;
        copy->view = NULL;
        entry->value = copy;
    }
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
    if (index < image->functions.count && address % FUNCTION_SPACING == 0)
        return image->functions.items[index];
    return number_map_get(&image->placed_functions, address);
}

const struct ptx_function *image_function_at(const struct image *image, uint64_t address)
{
    const struct function *function = image_callee_at(image, address);
    return function ? function->source : NULL;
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
