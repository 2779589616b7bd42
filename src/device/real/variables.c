#include "device/real/variables.h"

#include "device/real/commands.h"
#include "device/real/notifications.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "device/timeline/recording.h"
#include "engine/handover.h"

static bool find_on_gpu(struct real_gpu *real, const struct ptx_variable *variable, uint64_t *address)
{
    if (command_tap(real, TAP_COMMAND_VARIABLE, variable->name, strlen(variable->name)) != SUCCESS)
        return false;

    const struct tap_variable *found = (const struct tap_variable *)shared_words(real);
    *address = found->address;
    return found->size >= variable->size;
}

// The compiler numbers its literals as it goes, so another compilation may have given the same name to another one.
static bool may_be_another_on_gpu(const struct loaded_module *module, const struct ptx_variable *variable)
{
    bool is_literal = starts_with(variable->name, "$str") || starts_with(variable->name, "__unnamed_");
    return module->has_supplied_ptx && is_literal;
}

struct region *variables_place(struct loaded_module *module, unsigned context, const struct ptx_variable *variable,
                               bool *initialized)
{
    struct real_gpu *real = real_gpu_of(module->process);
    struct memory_info memory = {.size = variable->size, .device = context};
    *initialized = !may_be_another_on_gpu(module, variable) && find_on_gpu(real, variable, &memory.address);

    if (!*initialized) {
        struct scratch stand_in;
        if (!scratch_take(real, MAX(variable->size, 1), &stand_in))
            return NULL;
        memory.address = stand_in.address;
        memory.flags = REGION_STANDS_IN;
    }

    static const uint64_t no_origin[ORIGIN_DEPTH];
    free_regions_in(module->process, memory.address, MAX(memory.size, 1), no_origin);
    struct region *region = remote_region_add(real, memory, variable_region_kind(variable));
    timeline_note_allocation(module->process, region, false);

    // As it makes the image, the engine writes initial values and addresses straight into these regions' bytes.
    if (!*initialized || variable->relocation_count)
        view_open(real, region);
    return region;
}

// Tables of functions, such as those of virtual calls, show where the GPU has each function.
static void learn_function_addresses(struct real_gpu *real, struct image *image, const struct ptx_variable *variable)
{
    const struct region *region = image_variable_region(image, variable);
    if (!region || region->flags & REGION_STANDS_IN)
        return;

    for (size_t i = 0; i < variable->relocation_count; i++) {
        const struct ptx_relocation *relocation = &variable->relocations[i];
        const struct ptx_function *function = name_map_find(&variable->module->function_names, relocation->symbol);
        uint64_t address = 0;
        if (!function || relocation->size != sizeof address)
            continue;

        int status = gpu_read(real, region->start + relocation->offset, &address, sizeof address);
        if (status == SUCCESS && address)
            image_place_function(image, function, address);
    }
}

void variables_adopt_image(struct real_gpu *real, const struct loaded_module *module, struct image *image)
{
    // Only a stand-in needs the initial value that the engine has written. The GPU has set the others itself.
    VEC_EACH(region, real->hold.viewed)
        if ((*region)->flags & REGION_STANDS_IN)
            gpu_write(real, (*region)->start, (*region)->bytes, (*region)->size);

    VEC_EACH(source, module->sources)
        VEC_EACH(variable, (*source)->variables)
            learn_function_addresses(real, image, *variable);
}
