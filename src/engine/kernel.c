// Lays out a kernel's parameters and shared memory.
#include "engine/kernel.h"

#include "engine/code.h"

enum { FIRST_KERNEL_GRANULE = SHARED_GRANULES * 3 / 4, SHARED_SLOT_ALIGNMENT = 64 };
enum { PAIR_GRANULES = SHARED_PAIR_BIT >> SHARED_GRANULE_BITS }; // The pair bit changes after this many.
enum { MATRIX_ALIGNMENT = 1024 };                                // The longest pattern of a swizzle.

static bool may_hold_matrix(const struct ptx_variable *variable)
{
    return variable->module->is_specific && variable->linkage != PTX_EXTERN && variable->size >= SMALLEST_MATRIX_BYTES;
}

// A variable that may hold a matrix gets room to move until its address has the right low bits.
static uint32_t granules_for(const struct ptx_variable *variable)
{
    uint64_t room_to_move = may_hold_matrix(variable) ? DESCRIPTOR_RANGE : 0;
    uint64_t last_byte = room_to_move + variable->size + UINT64_C(2) * SHARED_MARGIN - 1;
    return (uint32_t)MIN(last_byte >> SHARED_GRANULE_BITS, SHARED_GRANULES) + 1;
}

// A kernel's own variables count down from the top, so every kernel reuses those addresses. Gives 0 if they run out.
static uint32_t find_kernel_granule(const struct image *image, const struct ptx_variable *variable)
{
    int64_t granule = SHARED_GRANULES - (int64_t)granules_for(variable);
    for (struct ptx_variable **earlier = variable->function->body->variables; *earlier != variable; earlier++)
        if ((*earlier)->space == PTX_SHARED)
            granule -= granules_for(*earlier);

    int64_t lowest = image->pair_bit ? SHARED_GRANULES - PAIR_GRANULES : FIRST_KERNEL_GRANULE;
    return granule < lowest ? 0 : (uint32_t)granule;
}

// Variables that several kernels may use count up from the bottom. Gives 0 if the addresses run out.
static uint32_t claim_common_granule(struct image *image, const struct ptx_variable *variable)
{
    uint32_t granule = image->next_shared_granule;
    uint32_t last = granule + granules_for(variable) - 1;
    if (image->pair_bit && !(granule & last & PAIR_GRANULES))
        granule = (last / PAIR_GRANULES | 1) * PAIR_GRANULES + FIRST_STATIC_GRANULE;
    if (granule + granules_for(variable) > FIRST_KERNEL_GRANULE)
        return 0;

    image->next_shared_granule = granule + granules_for(variable);
    return granule;
}

// Gives 0 if the variable has no address yet.
static uint32_t known_address(const struct image *image, const struct ptx_variable *variable)
{
    return (uint32_t)(uintptr_t)number_map_get(&image->shared_address_of_variable, (uintptr_t)variable);
}

// If the variable is new and may hold a matrix, the low bits of its addresses end below `ceiling`, which moves down.
static uint32_t place_shared_variable(struct image *image, const struct ptx_variable *variable, uint32_t *ceiling)
{
    if (variable->linkage == PTX_EXTERN)
        return DYNAMIC_SHARED_START + image->pair_bit;

    uint32_t address = known_address(image, variable);
    if (address)
        return address;

    bool belongs_to_kernel = variable->function && variable->function->is_kernel;
    uint32_t granule = belongs_to_kernel ? find_kernel_granule(image, variable) : claim_common_granule(image, variable);
    if (!granule)
        return 0;

    address = (granule << SHARED_GRANULE_BITS) + SHARED_MARGIN;
    if (may_hold_matrix(variable)) {
        uint32_t alignment = MAX(MIN(variable->alignment, SHARED_MARGIN), MATRIX_ALIGNMENT);
        *ceiling = (*ceiling - (uint32_t)variable->size) % DESCRIPTOR_RANGE / alignment * alignment;
        address += (*ceiling - address) % DESCRIPTOR_RANGE;
    }

    number_map_put(&image->shared_address_of_variable, (uintptr_t)variable, (void *)(uintptr_t)address);
    return address;
}

// Gives the offset of `wanted`, or else the size of all the parameters. `offsets` may be null.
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

uint32_t kernel_parameter_offset(const struct ptx_variable *parameter)
{
    return lay_out_parameters(parameter->function, parameter, NULL);
}

static void add_shared_slot(struct kernel *kernel, struct shared_slot slot, uint32_t granules)
{
    for (uint32_t i = 0; i < granules; i++)
        kernel->slot_of_granule[(slot.start >> SHARED_GRANULE_BITS) + i] = (uint16_t)kernel->shared.count;

    slot.offset = kernel->shared_extent;
    kernel->shared_extent += (uint32_t)align_up(slot.size, SHARED_SLOT_ALIGNMENT);
    VEC_PUSH(kernel->shared, slot);
}

static void add_standard_slots(struct kernel *kernel)
{
    add_shared_slot(kernel, (struct shared_slot){0}, 0);
    add_shared_slot(kernel, (struct shared_slot){.start = RESERVED_SHARED_START, .size = RESERVED_SHARED_BYTES}, 1);
    add_shared_slot(kernel, (struct shared_slot){.start = DYNAMIC_SHARED_START + kernel->info.image->pair_bit},
                    FIRST_STATIC_GRANULE - (DYNAMIC_SHARED_START >> SHARED_GRANULE_BITS));
}

static void add_shared_variable(struct kernel *kernel, const struct ptx_variable *variable, uint32_t *ceiling)
{
    struct kernel_info *info = &kernel->info;
    uint32_t start = place_shared_variable(info->image, variable, ceiling);
    if (variable->linkage == PTX_EXTERN) {
        kernel->shared.items[DYNAMIC_SHARED_SLOT].variable = variable;
    } else if (start) {
        struct shared_slot slot = {.start = start, .size = (uint32_t)variable->size, .variable = variable};
        uint32_t last_granule = (start + slot.size + SHARED_MARGIN - 1) >> SHARED_GRANULE_BITS;
        add_shared_slot(kernel, slot, last_granule - (start >> SHARED_GRANULE_BITS) + 1);
        info->shared_bytes = (uint32_t)(align_up(info->shared_bytes, variable->alignment) + variable->size);
    }
}

// A walk over every function and variable that a kernel can reach.
struct kernel_walk {
    struct kernel *kernel;
    struct number_map seen;
    VEC(struct function *) functions; // In the order found. Their bodies are walked in turn.
    VEC(const struct ptx_variable *) shared;
};

// Another kernel may have placed some of the variables, and the new ones go below those.
static void add_shared_variables(const struct kernel_walk *walk)
{
    uint32_t ceiling = DESCRIPTOR_RANGE;
    VEC_EACH(variable, walk->shared) {
        uint32_t address = known_address(walk->kernel->info.image, *variable);
        if (address && may_hold_matrix(*variable))
            ceiling = MIN(ceiling, address % DESCRIPTOR_RANGE);
    }

    VEC_EACH(variable, walk->shared)
        add_shared_variable(walk->kernel, *variable, &ceiling);
}

static bool is_first_sight(struct kernel_walk *walk, const void *thing)
{
    if (number_map_get(&walk->seen, (uintptr_t)thing))
        return false;
    number_map_put(&walk->seen, (uintptr_t)thing, walk);
    return true;
}

static void reach_function(struct kernel_walk *walk, const struct ptx_function *source)
{
    struct function *function = source ? image_resolve_function(walk->kernel->info.image, source) : NULL;
    if (function && !function->source->is_kernel && is_first_sight(walk, function))
        VEC_PUSH(walk->functions, function);
}

static void reach_variable(struct kernel_walk *walk, const struct ptx_variable *declared)
{
    struct kernel *kernel = walk->kernel;
    if (!declared || declared->space == PTX_PARAM)
        return;

    const struct ptx_variable *variable = image_resolve_variable(kernel->info.image, declared);
    if (!variable || !is_first_sight(walk, variable))
        return;

    // Its initial value may point to functions, as a table of virtual functions does.
    for (size_t i = 0; i < variable->relocation_count; i++)
        reach_function(walk, name_map_find(&variable->module->function_names, variable->relocations[i].symbol));

    if (variable->space == PTX_LOCAL && variable->function == kernel->info.function)
        kernel->info.local_bytes += (uint32_t)variable->size;
    else if (variable->space == PTX_SHARED)
        VEC_PUSH(walk->shared, variable);
}

static void reach_operands(struct kernel_walk *walk, const struct ptx_operand *operands, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_operand *operand = &operands[i];
        if (operand->kind == PTX_OPERAND_FUNCTION)
            reach_function(walk, operand->function);
        else if (operand->kind == PTX_OPERAND_VARIABLE)
            reach_variable(walk, operand->variable);
        else if (operand->part_count)
            reach_operands(walk, operand->parts, operand->part_count);
    }
}

static struct error *walk_body(struct kernel_walk *walk, struct ptx_function *source)
{
    TRY(ptx_parse_body(source));
    for (size_t i = 0; i < source->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &source->body->instructions[i];
        reach_operands(walk, instruction->operands, instruction->operand_count);
    }
    return NULL;
}

static struct error *find_variables(struct kernel *kernel)
{
    struct kernel_walk walk = {.kernel = kernel};
    VEC_PUSH(walk.functions, kernel->function);

    struct error *error = NULL;
    for (size_t next = 0; next < walk.functions.count && !error; next++)
        error = walk_body(&walk, walk.functions.items[next]->source);
    add_shared_variables(&walk);

    number_map_release(&walk.seen);
    VEC_FREE(walk.shared);
    VEC_FREE(walk.functions);
    return error;
}

static struct error *create_kernel(struct function *function)
{
    struct image *image = function->image;
    uint32_t *offsets = ARENA_ARRAY(&image->arena, uint32_t, function->source->parameter_count);
    struct kernel *kernel = ARENA_NEW(&image->arena, struct kernel);
    kernel->function = function;
    kernel->info = (struct kernel_info){.function = function->source,
                                        .image = image,
                                        .parameter_offsets = offsets,
                                        .parameter_bytes = lay_out_parameters(function->source, NULL, offsets),
                                        .constant_bytes = image->constant_bytes};

    add_standard_slots(kernel);
    struct error *error = find_variables(kernel);
    if (error) {
        VEC_FREE(kernel->shared);
        return error;
    }
    function->kernel = kernel;
    return NULL;
}

struct error *function_kernel(struct function *function, struct kernel **result)
{
    pthread_mutex_lock(&lowering_lock);
    struct error *error = function->kernel ? NULL : create_kernel(function);
    pthread_mutex_unlock(&lowering_lock);
    *result = function->kernel;
    return error;
}

// Only a kernel knows which variables must be kept apart, and a breakpoint can have code lowered before any kernel that
// reaches it has been described. A kernel that cannot be described says why when it is launched.
static void describe_first_user(struct image *image, const struct ptx_variable *variable)
{
    bool belongs_to_kernel = variable->function && variable->function->is_kernel;
    for (size_t i = 0; i < image->functions.count && !known_address(image, variable); i++) {
        struct function *function = image->functions.items[i];
        bool may_use_it = !belongs_to_kernel || function->source == variable->function;
        if (function->source->is_kernel && !function->kernel && may_use_it)
            error_free(create_kernel(function));
    }
}

uint32_t shared_variable_address(struct image *image, const struct ptx_variable *variable)
{
    if (may_hold_matrix(variable))
        describe_first_user(image, variable);
    return place_shared_variable(image, variable, &(uint32_t){DESCRIPTOR_RANGE});
}

const struct kernel_info *kernel_describe(const struct kernel *kernel)
{
    return &kernel->info;
}
