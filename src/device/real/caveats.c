#include "device/real/caveats.h"

#include "device/real/discovery.h"
#include "device/real/plan.h"
#include "device/real/state.h"

// The driver's addresses lie in this range, which few other pairs of words do.
#define LOWEST_POINTER (UINT64_C(1) << 32)
#define HIGHEST_POINTER (UINT64_C(1) << 47)

// Memory that the tap was not told of has no history. Only the engine's own accesses and the arguments can show it.
static bool uses_discovered_memory(struct real_gpu *real)
{
    const struct work *work = real->hold.work;
    uint32_t size = process_kernel(real->process, work->request.launch.kernel)->facts.parameter_bytes;
    for (uint32_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, work->parameters + at, sizeof word);
        if (word >= LOWEST_POINTER && word < HIGHEST_POINTER)
            discover_region(real->process, word);
    }
    return real->hold.discovered.count > 0;
}

static bool has_texture_of_array(const struct real_gpu *real)
{
    VEC_EACH(record, real->textures.records)
        if (record->array && record->context == real->hold.work->request.device)
            return true;
    return false;
}

// The result completes "it ...".
static const char *why_engine_cannot_run(struct real_gpu *real)
{
    const struct held_launch *hold = &real->hold;
    if (hold->why_not_on_engine)
        return hold->why_not_on_engine;
    if (hold->record->survey.samples_textures && has_texture_of_array(real))
        return "may sample a CUDA array, whose contents are not recorded";
    if (hold->gpu_blocks && plan_module_record(real)->used_gpu_heap)
        return "may use the GPU's own device heap";
    if (uses_discovered_memory(real))
        return "uses memory from a graph, another process or a library's own allocator, which is not recorded";
    return NULL;
}

static const char *why_values_may_differ(const struct real_gpu *real)
{
    const struct kernel_survey *survey = &real->hold.record->survey;
    const struct loaded_kernel *kernel = process_kernel(real->process, real->hold.work->request.launch.kernel);
    if (survey->uses_device_runtime)
        return "the kernels that it launched ran on the GPU as a part of it";
    if (survey->makes_function_pointers)
        return "its functions have other addresses on the GPU";
    if (survey->may_wait || survey->has_atomics)
        return "it has atomics or volatile reads, which took effect in the GPU's order";
    if (survey->approximates)
        return "it has approximate or tensor instructions";

    // The assembler joins a product and a sum into one instruction, which rounds only once.
    bool is_optimised = !survey->kernel->module->debug || kernel->module->has_supplied_ptx;
    if (is_optimised && survey->may_be_fused)
        return "the GPU's optimised code may round differently";
    return NULL;
}

struct rerun_caveats caveats_of_grid(struct real_gpu *real, struct arena *arena)
{
    const struct held_launch *hold = &real->hold;
    if (hold->obstacle)
        return (struct rerun_caveats){.why_impossible = arena_format(arena, "%s", hold->obstacle)};

    const char *reason = why_engine_cannot_run(real);
    if (reason)
        return (struct rerun_caveats){.why_impossible = arena_format(arena, "it %s", reason)};

    bool ran_on_gpu = hold->gpu_blocks > 0;
    return (struct rerun_caveats){.why_may_differ = ran_on_gpu ? why_values_may_differ(real) : NULL};
}
