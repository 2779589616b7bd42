#include "device/real/verify.h"

#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "device/reports/differences.h"
#include "symbols/names.h"

struct launch_difference {
    uint64_t byte_count;
    const struct region *region; // These two are of the first byte that differs.
    uint64_t address;
};

static void compare_range(struct real_gpu *real, const struct region *region, uint64_t offset, uint64_t size,
                          struct launch_difference *difference)
{
    const uint8_t *on_cpu = region->bytes + offset;
    uint8_t *on_gpu = shared_bulk(real);
    gpu_require(real, gpu_read(real, region->start + offset, on_gpu, size));
    if (real->hold.is_broken || memcmp(on_gpu, on_cpu, size) == 0)
        return;

    for (uint64_t i = 0; i < size; i++) {
        if (on_gpu[i] == on_cpu[i])
            continue;
        if (!difference->byte_count) {
            difference->region = region;
            difference->address = region->start + offset + i;
        }
        difference->byte_count++;
    }
}

// Only the chunks that the engine has fetched are compared.
static void compare_region(struct real_gpu *real, const struct region *region, struct launch_difference *difference)
{
    if (region->kind == REGION_ARRAY)
        return;

    for (uint64_t offset = 0, size; offset < region->size; offset += size)
        if (view_has(region, region->start + offset, &size))
            compare_range(real, region, offset, size, difference);
}

static void report_difference(struct real_gpu *real, const char *kernel, const struct launch_difference *difference)
{
    struct differing_element element =
        find_differing_element(real->process, real->hold.launch, difference->region, difference->address);
    gpu_read(real, element.address, shared_bulk(real), element.size);

    AUTO_TEXT struct text text = {0};
    describe_differing_element(real->process, &element, shared_bulk(real), &text);
    notice_add(real, "%s differs in %lu byte%s. First, %s.", kernel, difference->byte_count,
               difference->byte_count == 1 ? "" : "s", text_string(&text));
}

void verify_launch(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    struct process *process = real->process;

    // The GPU may write where the engine did not, so the rest of each written region is fetched while it is unchanged.
    VEC_EACH(region, hold->viewed)
        if (view_was_written(*region))
            gpu_bring(&process->gpu, *region, (*region)->start, (*region)->size, false);

    // The GPU is about to print the same again.
    process->output.length = 0;
    gpu_require(real, command_tap(real, TAP_COMMAND_LAUNCH, NULL, 0));

    struct launch_difference difference = {0};
    VEC_EACH(region, hold->viewed)
        compare_region(real, *region, &difference);

    AUTO_FREE char *kernel = demangle_briefly(hold->record->survey.functions.items[0]->name);
    if (hold->is_broken)
        notice_add(real, "%s ran on the CPU, but failed on the GPU.", kernel);
    else if (difference.byte_count)
        report_difference(real, kernel, &difference);

    if (hold->is_broken || difference.byte_count)
        process->device->statistics.differing_launches++;
    views_invalidate(real);
}
