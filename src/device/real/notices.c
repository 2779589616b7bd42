#include "device/real/notices.h"

#include "device/real/state.h"
#include "engine/handover.h"

const char WAITS_FOR_OUTSIDE[] =
    "waits for something outside it. On the GPU, the thread that launched it is held until "
    "it ends; use --device cpu, which also finds deadlocks";

void notice_add(struct real_gpu *real, const char *format, ...)
{
    struct pending_event *pending = &real->process->device->pending_event;
    AUTO_TEXT struct text message = {0};
    if (event_is_pending(pending, DEVICE_NOTICE))
        text_format(&message, "%s\n", text_string(&pending->message));

    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    event_raise(pending, DEVICE_NOTICE, "%s", text_string(&message));
}

// The caller frees it.
static char *kernel_name(const struct real_gpu *real)
{
    return survey_kernel_name(&real->hold.record->survey);
}

// Records this as the kernel's latest reason, and gives whether it was that already.
static bool repeats_reason(struct real_gpu *real, const char *reason)
{
    struct kernel_record *record = real->hold.record;
    uint64_t hash = hash_bytes(reason, strlen(reason));
    bool repeats = record->last_reason_hash == hash;
    record->last_reason_hash = hash;
    return repeats;
}

void notice_runs_on_cpu(struct real_gpu *real, const char *reason_format, ...)
{
    AUTO_TEXT struct text reason = {0};
    va_list arguments;
    va_start(arguments, reason_format);
    text_vformat(&reason, reason_format, arguments);
    va_end(arguments);
    if (repeats_reason(real, text_string(&reason)))
        return;

    const struct held_launch *hold = &real->hold;
    AUTO_FREE char *name = kernel_name(real);
    uint64_t left = launch_block_count(hold->launch) - hold->gpu_blocks;
    const char *unit = launch_cluster_size(hold->launch) > 1 ? "cluster" : "block";
    notice_add(real, "%s runs on the CPU (%lu %s%s), because %s.", name, left, unit, left == 1 ? "" : "s",
               text_string(&reason));
}

void notice_runs_on_gpu_alone(struct real_gpu *real, const char *reason_format, ...)
{
    AUTO_TEXT struct text reason = {0};
    va_list arguments;
    va_start(arguments, reason_format);
    text_vformat(&reason, reason_format, arguments);
    va_end(arguments);
    if (repeats_reason(real, text_string(&reason)))
        return;

    AUTO_FREE char *name = kernel_name(real);
    const char *loss = real_options(real)->verifies ? "be verified" : "stop or be checked as with --device cpu";
    notice_add(real, "%s runs on the GPU alone, where it cannot %s, because %s.", name, loss, text_string(&reason));
}

void notice_cannot_go_on(struct real_gpu *real, const char *reason)
{
    AUTO_FREE char *name = kernel_name(real);
    notice_add(real, "%s cannot go on, because %s. Use --device cpu to find the cause.", name, reason);
}

void notice_progress(struct real_gpu *real)
{
    const struct launch *launch = real->hold.launch;
    AUTO_FREE char *name = kernel_name(real);
    uint32_t size = launch_cluster_size(launch);
    notice_add(real, "%s: %lu of %lu blocks have run.", name, launch_next_block(launch) * size,
               launch_block_count(launch) * size);
}

void notice_vague_condition(struct real_gpu *real)
{
    if (repeats_reason(real, "condition"))
        return;

    AUTO_FREE char *name = kernel_name(real);
    notice_add(real, "A condition in %s cannot be tested on the GPU, so each block that reaches it runs on the CPU.",
               name);
}

void notice_slow_search(struct real_gpu *real)
{
    if (repeats_reason(real, "waits"))
        return;

    AUTO_FREE char *name = kernel_name(real);
    notice_add(real,
               "The search in %s takes long, as it would if blocks waited for each other, so one runs on the CPU.",
               name);
}

void notice_approximate_arithmetic(struct real_gpu *real)
{
    struct kernel_record *record = real->hold.record;
    if (record->told_of_arithmetic)
        return;
    record->told_of_arithmetic = true;

    AUTO_FREE char *name = kernel_name(real);
    notice_add(
        real,
        "%s has approximate or tensor instructions, whose last bits may differ in the blocks that run on the CPU.",
        name);
}

void notice_mismatch(struct real_gpu *real, uint64_t block, const char *what)
{
    const struct held_launch *hold = &real->hold;
    const char *advice =
        hold->record->survey.may_wait
            ? "It may depend on the order of atomics; --device cpu keeps them in the order of the blocks."
            : "The kernel may have a race, or arithmetic that the two round differently; --verify compares them.";

    AUTO_FREE char *name = kernel_name(real);
    struct dim3 at = launch_block_position(hold->launch, block);
    notice_add(real, "Block (%u,%u,%u) of %s %s. %s", at.x, at.y, at.z, name, what, advice);
}

void notice_waits_for_outside(struct real_gpu *real)
{
    if (!repeats_reason(real, WAITS_FOR_OUTSIDE))
        notice_add(real, "The kernel %s.", WAITS_FOR_OUTSIDE);
}
