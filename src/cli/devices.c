#include "cli/devices.h"

struct error *choose_device(struct options *options)
{
    struct device_options *device = &options->device;
    TRY(device_choose(options->program[0], device));
    if (options->announces_device && !options->quiet && device->kind == ON_GPU)
        fprintf(stderr, "warpstep: the program runs on the GPU, %s (sm_%u).\n", device->gpu_name, device->architecture);
    if (!options->quiet && *device->why_no_gpu)
        fprintf(stderr, "warpstep: kernels run on the CPU, because %s.\n", device->why_no_gpu);
    return NULL;
}

static void print_launches(FILE *stream, const char *before, uint64_t count, const char *after)
{
    fprintf(stream, "%s%lu launch%s%s", before, count, count == 1 ? "" : "es", after);
}

void print_gpu_statistics(FILE *stream, struct device_statistics statistics)
{
    print_launches(stream, "warpstep: in ", statistics.launches + statistics.gpu_launches, ", ");
    fprintf(stream, "%lu block%s ran on the GPU and %lu on the CPU\n", statistics.gpu_blocks,
            statistics.gpu_blocks == 1 ? "" : "s", statistics.blocks);
}

static void print_unreached(FILE *stream, struct device_statistics statistics, const char *not_done)
{
    if (statistics.launches_without_ptx) {
        print_launches(stream, "warpstep: ", statistics.launches_without_ptx, " of kernels with no PTX");
        fprintf(stream, " ran on the GPU and could not be %s.\n", not_done);
    }
    if (statistics.launches_out_of_reach) {
        print_launches(stream, "warpstep: ", statistics.launches_out_of_reach, " that only the GPU can run");
        fprintf(stream, " could not be %s, as said above.\n", not_done);
    }
}

static void print_kinds(FILE *stream, uint32_t kinds)
{
    for (unsigned kind = 0, shown = 0; kind < FINDING_KIND_COUNT; kind++)
        if (kinds & CHECK_OF(kind))
            fprintf(stream, "%s%s", shown++ ? ", " : "", finding_kind_names[kind]);
}

void print_coverage(FILE *stream, uint32_t checks, struct device_statistics statistics)
{
    const uint32_t of_host = CHECK_OF(FINDING_DEVICE_POINTER) | CHECK_OF(FINDING_API_ERROR) | CHECK_OF(FINDING_LEAK);
    if (statistics.scouted_launches) {
        print_launches(stream, "warpstep: ", statistics.scouted_launches, " checked on the GPU for ");
        print_kinds(stream, checks & SCOUTED_CHECKS & ~of_host);
        fputs(".\n", stream);
    }
    if (statistics.emulated_launches) {
        print_launches(stream, "warpstep: ", statistics.emulated_launches, " checked on the CPU for ");
        print_kinds(stream, checks & ~of_host);
        fputs(checks & ~SCOUTED_CHECKS ? ". `--tool memcheck` checks addresses alone, on the GPU.\n" : ".\n", stream);
    }
    print_unreached(stream, statistics, "checked");
    if (checks & CHECK_OF(FINDING_RACE))
        fputs("warpstep: races between streams, and device pointers that the host uses, are found only with --device "
              "cpu.\n",
              stream);
}

void print_verdict(FILE *stream, struct device_statistics statistics)
{
    print_launches(stream, "warpstep: ", statistics.emulated_launches, " ran on both the GPU and the CPU; ");
    if (statistics.differing_launches)
        fprintf(stream, "%lu differed.\n", statistics.differing_launches);
    else
        fputs("none differed.\n", stream);
    print_unreached(stream, statistics, "verified");
}
