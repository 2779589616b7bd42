#include "device/real/plan.h"

#include "base/assert.h"
#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/state.h"
#include "engine/handover.h"

struct module_record *plan_module_record(struct real_gpu *real)
{
    const struct loaded_kernel *kernel = process_kernel(real->process, real->hold.work->request.launch.kernel);
    return records_of_module(&real->records, kernel->module);
}

// Carrying a plan out

void plan_rest_on_cpu(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    segments_forget(real);
    hold->plan = PLAN_ON_CPU;
    hold->batch_size = FIRST_CPU_BATCH;
    hold->expects_stop = false;
}

void plan_rest_on_gpu(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    uint64_t count = launch_block_count(hold->launch);
    hold->gpu_blocks += count - launch_next_block(hold->launch);
    hold->plan = PLAN_DONE;
    launch_skip_to(hold->work->launch, count);
}

void plan_launch_natively(struct real_gpu *real, enum tap_command command)
{
    command_tap(real, command, NULL, 0);
    plan_rest_on_gpu(real);
}

// Could the launch stop?

static bool has_traps(const struct kernel_survey *survey)
{
    VEC_EACH(function, survey->functions)
        if (image_traps_function(survey->image, *function))
            return true;

    // If another kernel of the image may stop, what this one allocates must be on the engine's heap for it.
    return survey->uses_heap && image_has_traps(survey->image);
}

// Gives the checks that every block of the launch must get. A debugger's own checks see only the blocks that run on
// the CPU anyway, so that they make no launch slower unless the user asks for that.
static uint32_t required_checks(const struct real_gpu *real)
{
    const struct device *device = real->process->device;
    if (device->options.debugging)
        return device->options.scouts_all ? SCOUTED_CHECKS : 0;
    return real->hold.work->is_checked ? device->check_options.kinds : 0;
}

static bool needs_engine(struct real_gpu *real, const struct launch_control *control)
{
    const struct held_launch *hold = &real->hold;
    bool is_checked = real_options(real)->verifies || required_checks(real);
    bool is_controlled = control->on_access || control->on_follow || control->until != TIME_UNKNOWN;
    bool has_begun_on_engine = !launch_is_between_blocks(hold->launch);
    return is_checked || is_controlled || has_begun_on_engine || hold->work->stops_at_end ||
           has_traps(&hold->record->survey) || plan_module_record(real)->stays_on_cpu;
}

// History, a filter or a breakpoint that counts launches must see the kernel's next launch too.
static bool must_see_next_launch(const struct device *device)
{
    const struct device_options *options = &device->options;
    return options->announces_launches || (options->checks && !options->debugging) ||
           summarize_stops(device).counts_launches || shared_header(device)->records;
}

// Can the engine run it?

const char *plan_prepare_for_engine(struct work *work, const struct kernel_survey *survey)
{
    struct real_gpu *real = real_gpu_of(work->process);
    bool verifies = real_options(real)->verifies;
    const char *reason = survey_why_gpu_keeps(survey, real_options(real)->architecture);
    if (reason)
        return reason;
    if (verifies && survey->uses_heap)
        return "uses the device heap, whose addresses differ";
    if (verifies && survey->uses_device_runtime)
        return "may launch other kernels";

    return survey->samples_textures ? textures_prepare(real, work->request.device) : NULL;
}

static void prepare_engine(struct held_launch *hold)
{
    const struct refusal *refusal = survey_find_refusal(&hold->record->survey);
    hold->why_not_on_engine =
        refusal ? refusal->why_not_on_cpu : plan_prepare_for_engine(hold->work, &hold->record->survey);
}

// Tells the user if it cannot.
static bool can_run_on_engine(struct real_gpu *real)
{
    const struct held_launch *hold = &real->hold;
    const char *why_not = hold->why_not_on_engine;
    if (hold->obstacle)
        notice_runs_on_gpu_alone(real, "%s", hold->obstacle);
    else if (why_not)
        notice_runs_on_gpu_alone(real, "it %s", why_not);
    return !hold->obstacle && !why_not;
}

// Can the GPU help?

// Tells the user if it cannot, unless the user has asked for what only the engine does.
static bool can_be_scouted(struct real_gpu *real)
{
    const struct kernel_survey *survey = &real->hold.record->survey;
    const struct launch_config *config = launch_describe(real->hold.launch);
    if (real_options(real)->verifies || (required_checks(real) & ~SCOUTED_CHECKS))
        return false;

    if (survey->why_not_scouted)
        notice_runs_on_cpu(real, "it %s", survey->why_not_scouted);
    else if (plan_module_record(real)->stays_on_cpu)
        notice_runs_on_cpu(real, "a kernel of its module has made pointers that only the CPU can follow");
    else if (config->cooperative)
        notice_runs_on_cpu(real, "the launch is cooperative");
    else
        return true;
    return false;
}

// A table that stands in for a dropped variable holds the engine's addresses of functions, and not the GPU's.
static bool is_stand_in_table(const struct kernel_survey *survey, const struct ptx_variable *variable)
{
    const struct region *region = image_variable_region(survey->image, variable);
    if (!region || !(region->flags & REGION_STANDS_IN))
        return false;

    for (size_t i = 0; i < variable->relocation_count; i++)
        if (name_map_find(&variable->module->function_names, variable->relocations[i].symbol))
            return true;
    return false;
}

// The GPU cannot follow pointers into the engine's heap, or to functions whose addresses on the GPU are not known.
static bool makes_cpu_pointers(const struct kernel_survey *survey)
{
    if (survey->uses_heap || survey->makes_function_pointers)
        return true;

    VEC_EACH(variable, survey->variables)
        if (is_stand_in_table(survey, *variable))
            return true;
    return false;
}

// The new generation makes the tap ask again about the module's kernels that it has been letting pass.
static void keep_module_on_cpu(struct real_gpu *real)
{
    struct device *device = real->process->device;
    plan_module_record(real)->stays_on_cpu = true;
    shared_header(device)->generation++;
    real_device_of(device)->needs_every_launch = true;
}

void plan_launch(struct real_gpu *real, const struct launch_control *control)
{
    struct held_launch *hold = &real->hold;
    struct device *device = real->process->device;
    ASSERT(hold->plan == PLAN_UNDECIDED);

    // While history is kept, the engine may have to run any launch later.
    bool needs_engine_now = needs_engine(real, control);
    if (needs_engine_now || real->process->timeline)
        prepare_engine(hold);

    if (!needs_engine_now) {
        plan_launch_natively(real, must_see_next_launch(device) ? TAP_COMMAND_LAUNCH : TAP_COMMAND_PASS);
        return;
    }
    if (!can_run_on_engine(real)) {
        device->statistics.launches_out_of_reach++;
        plan_launch_natively(real, TAP_COMMAND_LAUNCH);
        return;
    }

    // If an earlier launch has faulted, it is for the driver to tell the program so.
    if (!gpu_settle(real)) {
        plan_launch_natively(real, TAP_COMMAND_LAUNCH);
        return;
    }

    if (can_be_scouted(real)) {
        hold->plan = PLAN_SCOUTED;
        device->statistics.scouted_launches++;
    } else {
        plan_rest_on_cpu(real);
        device->statistics.emulated_launches++;
    }

    if (!device->options.verifies && makes_cpu_pointers(&hold->record->survey))
        keep_module_on_cpu(real);
}
