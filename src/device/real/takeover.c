#include "device/real/takeover.h"

#include "device/real/notices.h"
#include "device/real/plan.h"
#include "device/real/scout_loading.h"
#include "device/real/scouting.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "engine/handover.h"

// The launch stops counting as one that has been checked.
static void count_as_out_of_reach(struct real_gpu *real)
{
    struct device_statistics *statistics = &real->process->device->statistics;
    if (real->hold.plan == PLAN_SCOUTED)
        statistics->scouted_launches--;
    else
        statistics->emulated_launches--;
    statistics->launches_out_of_reach++;
}

// The GPU has things that the engine knows nothing of, so a bad pointer may not be the program's fault. Gives what is
// not supported in that case, or null.
static const char *find_excuse(struct real_gpu *real, const struct fault *fault)
{
    if (real->hold.is_broken)
        return "the GPU's memory cannot be read; the program may have ended";
    if (fault->kind == FAULT_BAD_CALL && fault->address)
        return "a call through a function pointer that was made on the GPU; use --device cpu";

    bool is_about_pointer = fault->kind == FAULT_ADDRESS || fault->kind == FAULT_BAD_FREE;
    if (is_about_pointer && plan_module_record(real)->used_gpu_heap &&
        !memory_map_find(&real->process->gpu.memory, fault->address))
        return "a pointer that may be into the GPU's own device heap; set the breakpoints before `run`";
    return NULL;
}

static void qualify_fault(struct real_gpu *real, struct fault *fault)
{
    const char *excuse = find_excuse(real, fault);
    if (excuse) {
        *fault = (struct fault){.kind = FAULT_UNSUPPORTED};
        snprintf(fault->detail, sizeof fault->detail, "%s", excuse);
    }
}

static bool gpu_can_take_over(struct real_gpu *real)
{
    const struct held_launch *hold = &real->hold;
    bool has_own_state = plan_module_record(real)->stays_on_cpu || hold->record->survey.uses_device_runtime;
    if (hold->is_broken || hold->takeover_block == SCOUT_NO_BLOCK || has_own_state)
        return false;
    return hold->takeover_block == 0 || scout_is_loaded(hold->record);
}

// Some things are refused only when they are met, such as a form of tensor map. What the engine has not yet written
// back is then thrown away, and the GPU runs those blocks and the rest.
static void let_gpu_take_over(struct real_gpu *real, const char *refusal)
{
    struct held_launch *hold = &real->hold;
    struct scout_pass pass = {.first = hold->takeover_block, .end = launch_block_count(hold->launch)};
    notice_runs_on_gpu_alone(real, "the virtual GPU has refused it part of the way through (%s)", refusal);
    count_as_out_of_reach(real);

    views_invalidate(real);
    segments_forget(real);
    launch_jump_to(hold->work->launch, pass.first, launch_time(hold->launch) + 1, false);
    if (pass.first == 0) {
        real->process->output.length = 0;
        plan_launch_natively(real, TAP_COMMAND_LAUNCH);
        return;
    }

    uint64_t missed;
    struct error *error = scouting_commit(real, &pass, &missed);
    if (error)
        notice_cannot_go_on(real, error->message);
    error_free(error);
    plan_rest_on_gpu(real);
}

bool takeover_after_fault(struct real_gpu *real, struct fault *fault)
{
    qualify_fault(real, fault);
    if (fault->kind != FAULT_UNSUPPORTED || !gpu_can_take_over(real))
        return false;

    let_gpu_take_over(real, fault->detail);
    return true;
}
