// Words the device's counts of launches and blocks.
#include "cli/statistics.h"

#include "commands/wording/findings.h"
#include "commands/wording/plural.h"

// These are about host code, so no launch is checked for them.
#define HOST_CHECKS (CHECK_OF(FINDING_DEVICE_POINTER) | CHECK_OF(FINDING_API_ERROR) | CHECK_OF(FINDING_LEAK))

// Starts a sentence with "warpstep: 3 launches ".
static void print_launch_count(const struct sink *out, uint64_t count)
{
    sink_print(out, "warpstep: %lu launch%s ", count, plural(count, "es"));
}

void print_statistics(const struct sink *out, struct device_statistics statistics)
{
    if (!statistics.on_gpu) {
        sink_print(out, "warpstep: %lu launches and %lu blocks ran on the virtual GPU, in %.3f s\n",
                   statistics.launches, statistics.blocks, statistics.seconds);
        return;
    }

    uint64_t launches = statistics.launches + statistics.gpu_launches;
    sink_print(out, "warpstep: in %lu launch%s, %lu block%s ran on the GPU and %lu on the CPU\n", launches,
               plural(launches, "es"), statistics.gpu_blocks, plural(statistics.gpu_blocks, "s"), statistics.blocks);
}

// `participle` is what could not be done to them, such as "checked".
static void print_launches_left_out(const struct sink *out, struct device_statistics statistics, const char *participle)
{
    if (statistics.launches_without_ptx) {
        print_launch_count(out, statistics.launches_without_ptx);
        sink_print(out, "of kernels with no PTX ran on the GPU and could not be %s.\n", participle);
    }
    if (statistics.launches_out_of_reach) {
        print_launch_count(out, statistics.launches_out_of_reach);
        sink_print(out, "that only the GPU can run could not be %s, as said above.\n", participle);
    }
}

void print_coverage(const struct sink *out, uint32_t checks, struct device_statistics statistics)
{
    if (statistics.scouted_launches) {
        print_launch_count(out, statistics.scouted_launches);
        sink_print(out, "checked on the GPU for ");
        print_finding_kinds(out, checks & SCOUTED_CHECKS & ~HOST_CHECKS);
        sink_print(out, ".\n");
    }

    if (statistics.emulated_launches) {
        print_launch_count(out, statistics.emulated_launches);
        sink_print(out, "checked on the CPU for ");
        print_finding_kinds(out, checks & ~HOST_CHECKS);
        if (checks & ~SCOUTED_CHECKS)
            sink_print(out, ". `--tool memcheck` checks addresses alone, on the GPU");
        sink_print(out, ".\n");
    }

    print_launches_left_out(out, statistics, "checked");
    if (checks & CHECK_OF(FINDING_RACE))
        sink_print(out, "warpstep: races between streams, and device pointers that the host uses, are found only with "
                        "--device cpu.\n");
}

void print_verification(const struct sink *out, struct device_statistics statistics)
{
    print_launch_count(out, statistics.emulated_launches);
    sink_print(out, "ran on both the GPU and the CPU; ");
    if (statistics.differing_launches)
        sink_print(out, "%lu differed.\n", statistics.differing_launches);
    else
        sink_print(out, "none differed.\n");

    print_launches_left_out(out, statistics, "verified");
}
