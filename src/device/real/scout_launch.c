#include "device/real/scout_launch.h"

#include <math.h>

#include "base/clock.h"
#include "cuda/launch.h"
#include "cuda/streams.h"
#include "device/real/commands.h"
#include "device/real/scouting.h"
#include "device/real/state.h"

enum { SLOW_POLL_NANOSECONDS = 500000 };

// How long a dry run of a kernel that may wait is given, before it is taken to wait for something that it lacks.
static const double WAITING_KERNEL_SECONDS = 3;
// How long the blocks of a pipelined kernel are given to drain, before their threads exit.
static const double DRAINING_SECONDS = 10;
// How long a dry run is polled without sleeping.
static const double QUICK_POLL_SECONDS = 0.01;

// Launching

// The arguments go one by one, because the driver's own layout of aligned ones is not the one that the PTX suggests.
// Gives the address of the list of pointers to them, which follows them in the bulk area.
static uint64_t share_arguments(struct real_gpu *real, const struct launch_config *config)
{
    const struct kernel_info *kernel = kernel_describe(config->kernel);
    memcpy(shared_bulk(real), config->parameters, kernel->parameter_bytes);

    uint64_t list_offset = align_up(kernel->parameter_bytes, sizeof(uint64_t));
    uint64_t *list = (uint64_t *)(shared_bulk(real) + list_offset);
    for (size_t i = 0; i < kernel->function->parameter_count; i++)
        list[i] = bulk_address(real) + kernel->parameter_offsets[i];
    return bulk_address(real) + list_offset;
}

// Earlier work has ended by now, so the attributes that let launches overlap would change nothing, and are left out.
int scout_launch(struct real_gpu *real)
{
    enum { CONFIG_WORD = 0, ATTRIBUTE_WORD = sizeof(CUlaunchConfig) / sizeof(uint64_t) };
    const struct held_launch *hold = &real->hold;
    const struct launch_config *launch = launch_describe(hold->launch);

    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.clusterDim = launch->cluster}};
    CUlaunchConfig config =
        launch_config_of(launch->grid, launch->block, launch->dynamic_shared, (CUstream)hold->details.stream);
    config.attrs = (const CUlaunchAttribute *)word_address(real, ATTRIBUTE_WORD);
    config.numAttrs = launch->cluster.x ? 1 : 0;
    memcpy(&shared_words(real)[CONFIG_WORD], &config, sizeof config);
    memcpy(&shared_words(real)[ATTRIBUTE_WORD], &cluster, sizeof cluster);

    return CALL_DRIVER(real, cuLaunchKernelEx, word_address(real, CONFIG_WORD), hold->record->loaded.function,
                       share_arguments(real, launch), 0);
}

// Supervising

// Sets a member of the report to zero, through another stream, since the scout is still running in its own.
static void clear_in_report(struct real_gpu *real, size_t offset)
{
    if (CALL_DRIVER(real, cuStreamCreate, word_address(real, 0), CU_STREAM_NON_BLOCKING) != SUCCESS)
        return;

    uint64_t stream = shared_words(real)[0];
    uint64_t address = real->hold.scout_table.address + offset;
    CALL_DRIVER(real, cuMemsetD32Async, address, 0, sizeof(uint64_t) / sizeof(uint32_t), stream);
    CALL_DRIVER(real, cuStreamSynchronize, stream);
    CALL_DRIVER(real, cuStreamDestroy_v2, stream);
}

// Gives false if the time is up first, or if the pass, which may be null, is interrupted.
static bool wait_for_scout(struct real_gpu *real, double seconds, const struct scout_pass *pass)
{
    double start = seconds_now();
    while (CALL_DRIVER(real, cuStreamQuery, real->hold.details.stream) == NOT_READY) {
        double taken = seconds_now() - start;
        if (taken > seconds || (pass && scout_pass_is_interrupted(pass)))
            return false;
        if (taken > QUICK_POLL_SECONDS)
            nanosleep(&(struct timespec){.tv_nsec = SLOW_POLL_NANOSECONDS}, NULL);
    }
    return true;
}

void scout_supervise(struct real_gpu *real, struct scout_pass *pass)
{
    const struct kernel_survey *survey = &real->hold.record->survey;
    bool may_be_stuck = survey->may_wait || survey->is_pipelined;
    if (wait_for_scout(real, may_be_stuck ? WAITING_KERNEL_SECONDS : INFINITY, pass))
        return;

    pass->was_abandoned = true;
    clear_in_report(real, offsetof(struct scout_report, abandon_from));

    // Of a pipelined kernel, that only keeps more blocks from starting. Each later step is harsher.
    if (!survey->is_pipelined || wait_for_scout(real, WAITING_KERNEL_SECONDS, NULL))
        return;
    clear_in_report(real, offsetof(struct scout_report, drain_from));

    if (!wait_for_scout(real, DRAINING_SECONDS, NULL))
        clear_in_report(real, offsetof(struct scout_report, quit_from));
}
