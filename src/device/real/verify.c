// --verify: compares what the engine made of a launch with what the GPU does. The GPU's results are the ones kept.
#include "device/real/internal.h"

struct difference {
    const struct region *region;
    uint64_t address, count; // Of the first byte, and of all that differ.
};

// What the kernel calls the memory, and what it takes it to hold.
struct element {
    const char *name;
    const struct type *type;
    uint64_t base;
};

static void compare(struct real_gpu *real, const struct region *region, struct difference *difference)
{
    const uint8_t *theirs = shared_bulk(real);
    for (uint64_t at = 0, size; at < region->size && region->kind != REGION_ARRAY; at += size) {
        if (!view_has(region, region->start + at, &size))
            continue;
        real->hold.broken |= gpu_read(real, region->start + at, shared_bulk(real), size) != SUCCESS;
        if (real->hold.broken || !memcmp(theirs, region->bytes + at, size))
            continue;
        for (uint64_t i = 0; i < size; i++)
            if (theirs[i] != region->bytes[at + i] && !difference->count++)
                *difference = (struct difference){region, region->start + at + i, 1};
    }
}

static struct element element_at(const struct real_gpu *real, const struct difference *difference)
{
    const struct launch_config *config = launch_describe(real->hold.launch);
    const struct kernel_info *info = kernel_describe(config->kernel);
    const struct ptx_function *function = info->function;
    struct element element = {difference->region->name, NULL, difference->region->start};
    variable_list variables = {0};
    struct scope scope = symbols_scope(library_symbols(real->process->device->library, function->module), function,
                                       function_body_start(function));
    while (scope.routine && scope.routine->caller)
        scope.routine = scope.routine->caller;
    scope_variables(scope, &variables);
    for (size_t i = 0; i < function->parameter_count && variables.count >= function->parameter_count; i++) {
        const struct variable *variable = &variables.items[variables.count - function->parameter_count + i];
        uint64_t value = 0;
        if (variable->is_parameter && variable->type && variable->type->kind == TYPE_POINTER &&
            function->parameters[i]->size == sizeof value)
            memcpy(&value, config->parameters + info->parameter_offsets[i], sizeof value);
        if (variable->type && value >= element.base && value <= difference->address)
            element = (struct element){variable->name, variable->type->target, value};
    }
    VEC_FREE(variables);
    return element;
}

static void add_value(struct text *text, const struct type *type, const uint8_t *bytes, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    if (type && type->kind == TYPE_FLOAT && size >= sizeof(float))
        text_format(text, "%.*g", size == sizeof(float) ? 9 : 17,
                    size == sizeof(float) ? float_from_bits(bits) : double_from_bits(bits));
    else if (type && type->kind == TYPE_INTEGER)
        text_format(text, type->is_signed ? "%ld" : "%lu",
                    type->is_signed ? (uint64_t)sign_extend(bits, size * 8) : bits);
    else
        text_format(text, "0x%0*lx", (int)size * 2, bits);
}

static void report(struct real_gpu *real, const char *kernel, const struct difference *difference)
{
    const struct region *region = difference->region;
    struct element element = element_at(real, difference);
    const struct type *type = element.type && element.type->size - 1 < sizeof(uint64_t) ? element.type : NULL;
    uint64_t size = type ? type->size : sizeof(uint32_t), index = (difference->address - element.base) / size;
    uint64_t address = element.base + index * size;
    AUTO_TEXT struct text text = {0};
    AUTO_FREE char *name = demangle(element.name ? element.name : "an allocation");
    AUTO_FREE char *site = host_site(real->process->pid, region->origin);
    if (type)
        text_format(&text, "%s[%lu] is ", name, index);
    else
        text_format(&text, "the word at byte %lu of %s%s%s is ", index * size, name, site ? " made at " : "",
                    site ? site : "");
    size = MIN(size, region->start + region->size - address);
    gpu_read(real, address, shared_bulk(real), size);
    add_value(&text, type, shared_bulk(real), size);
    text_add(&text, " on the GPU and ");
    add_value(&text, type, region->bytes + (address - region->start), size);
    real_notice(real, "%s differs in %lu byte%s. First, %s on the CPU.", kernel, difference->count,
                difference->count == 1 ? "" : "s", text_string(&text));
}

void verify_launch(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    struct device_statistics *statistics = &real->process->device->statistics;
    AUTO_FREE char *name = demangle_briefly(hold->record->survey.functions.items[0]->name);
    struct difference difference = {0};
    VEC_EACH(region, hold->viewed) // The GPU may write where the engine did not.
        if (view_was_written(*region))
            gpu_bring(&real->process->gpu, *region, (*region)->start, (*region)->size, false);
    real->process->output.length = 0;
    hold->broken |= order(real, TAP_COMMAND_LAUNCH, NULL, 0) != SUCCESS;
    VEC_EACH(region, hold->viewed)
        compare(real, *region, &difference);
    if (hold->broken)
        real_notice(real, "%s ran on the CPU, but failed on the GPU.", name);
    else if (difference.count)
        report(real, name, &difference);

    statistics->differing_launches += hold->broken || difference.count;
    views_invalidate(real);
}
