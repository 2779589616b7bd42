// The special registers. Clocks count the cluster's own steps, so they do not depend on how a launch is run.
#include "engine/ops/special.h"

#include "base/text.h"
#include "engine/cluster.h"
#include "engine/launch_state.h"
#include "engine/polling.h"
#include "engine/special_registers.h"

enum { WARPS_PER_MULTIPROCESSOR = 64 };

static uint64_t along(struct dim3 value, unsigned axis)
{
    const uint64_t components[] = {value.x, value.y, value.z};
    return components[axis];
}

static uint64_t cycles(const struct warp *warp)
{
    const struct cluster *cluster = warp->block->cluster;
    if (cluster->launch->still_clock)
        return cluster->launch->still_clock;
    return cluster_cycles(cluster) + warp_uncounted_steps(warp) * CYCLES_PER_STEP;
}

#define LAUNCH (warp->block->cluster->launch)
#define WORKSPACE (LAUNCH->workspace ? LAUNCH->workspace->start : 0)

// Each row is a name, its bits and its value. The clocks come last.
// clang-format off
#define SPECIALS(X) \
    X(laneid,                    32, lane) \
    X(lanemask_eq,               32, 1U << lane) \
    X(lanemask_lt,               32, (1U << lane) - 1) \
    X(lanemask_le,               32, (2U << lane) - 1) \
    X(lanemask_gt,               32, ~((2U << lane) - 1)) \
    X(lanemask_ge,               32, ~((1U << lane) - 1)) \
    X(warpid,                    32, warp->index) \
    X(nwarpid,                   32, WARPS_PER_MULTIPROCESSOR) \
    X(smid,                      32, dim3_index(LAUNCH->config.grid, warp->block->index) % LAUNCH->gpu->multiprocessors) \
    X(nsmid,                     32, LAUNCH->gpu->multiprocessors) \
    X(gridid,                    64, LAUNCH->serial) \
    X(clusterid,                 32, along(dim3_position(LAUNCH->cluster_grid, warp->block->cluster->index), axis)) \
    X(nclusterid,                32, along(LAUNCH->cluster_grid, axis)) \
    X(cluster_ctaid,             32, along(dim3_position(LAUNCH->cluster_size, warp->block->rank), axis)) \
    X(cluster_nctaid,            32, along(LAUNCH->cluster_size, axis)) \
    X(cluster_ctarank,           32, warp->block->rank) \
    X(cluster_nctarank,          32, LAUNCH->blocks_per_cluster) \
    X(is_explicit_cluster,        1, LAUNCH->explicit_cluster) \
    X(dynamic_smem_size,         32, LAUNCH->config.dynamic_shared) \
    X(total_smem_size,           32, LAUNCH->config.dynamic_shared + LAUNCH->config.kernel->info.shared_bytes) \
    X(aggr_smem_size,            32, LAUNCH->config.dynamic_shared + LAUNCH->config.kernel->info.shared_bytes + RESERVED_SHARED_BYTES) \
    X(reserved_smem_offset_0,    32, RESERVED_SHARED_START) \
    X(reserved_smem_offset_1,    32, RESERVED_SHARED_START + RESERVED_SHARED_BYTES / 4) \
    X(reserved_smem_offset_begin, 32, RESERVED_SHARED_START) \
    X(reserved_smem_offset_end,  32, RESERVED_SHARED_START + RESERVED_SHARED_BYTES) \
    X(reserved_smem_offset_cap,  32, RESERVED_SHARED_BYTES) \
    X(envreg1,                   32, WORKSPACE >> 32) \
    X(envreg2,                   32, WORKSPACE) \
    X(current_graph_exec,        64, 0) \
    X(clock,                     32, cycles(warp)) \
    X(clock_hi,                  32, cycles(warp) >> 32) \
    X(clock64,                   64, cycles(warp)) \
    X(globaltimer,               64, LAUNCH->start_nanoseconds + cycles(warp)) \
    X(globaltimer_lo,            32, LAUNCH->start_nanoseconds + cycles(warp)) \
    X(globaltimer_hi,            32, (LAUNCH->start_nanoseconds + cycles(warp)) >> 32)

#define NUMBER(name, bits, value) SPECIAL_##name,
#define DESCRIBE(name, bits, value) {"%" #name, (enum width)((bits) / 32)},
#define COMPUTE(name, bits, value) case SPECIAL_##name: return value;

enum special_register { SPECIALS(NUMBER) };

static const struct {
    const char *name;
    enum width width;
} specials[] = {SPECIALS(DESCRIBE)};

static uint64_t compute(const struct warp *warp, enum special_register special, unsigned axis, unsigned lane)
{
    switch (special) {
    SPECIALS(COMPUTE) // NOLINT(bugprone-branch-clone): a register and its low half share a formula.
    }
    return 0;
}
// clang-format on

bool special_source_find(const char *name, struct special_source *source)
{
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (string_equal(specials[i].name, name)) {
            *source = (struct special_source){
                .name = specials[i].name,
                .number = (uint8_t)i,
                .bits = (uint8_t)MAX(specials[i].width * 32, 1),
                .has_axes = i >= SPECIAL_clusterid && i <= SPECIAL_cluster_nctaid,
            };
            return true;
        }
    }
    return false;
}

uint64_t special_source_read(struct special_source source, const struct warp *warp, unsigned lane)
{
    return low_bits(compute(warp, source.number, source.axis, lane), source.bits);
}

// A loop that reads a clock is waiting, either for time to pass or for another thread.
static void note_clock_read(struct warp *warp, const struct op *op)
{
    struct cluster *cluster = warp->block->cluster;
    cluster->idle_cycles += warp->impatience / 16; // Otherwise the wait would take far longer than it means to.
    warp_note_poll(warp, (uintptr_t)op->instruction);

    if (warp->recent_poll) { // It also polls memory, so it only times its wait for another, to whom it must give way.
        warp->recent_poll--;
    } else {
        cluster->progressed = true;
        cluster->spinning = 0;
    }
}

// The op's `operation` is the register.
static const struct op *read_special(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, compute(warp, op->operation, op->axis, lane));
    if (op->operation >= SPECIAL_clock)
        note_clock_read(warp, op);
    return op + 1;
}

// PTX leaves these counters undefined, and they are zero on a GPU unless a profiler has set them up.
static bool find_performance_counter(const char *name, enum width *width)
{
    enum { DIGIT = 3 };
    if (!starts_with(name, "%pm") || name[DIGIT] < '0' || name[DIGIT] > '7')
        return false;

    *width = name[DIGIT + 1] ? WIDTH_64 : WIDTH_32;
    return !name[DIGIT + 1] || string_equal(name + DIGIT + 1, "_64");
}

value_id special_value(struct decoder *decoder, const char *name)
{
    size_t length = strcspn(name, ".");
    int axis = name[length] ? word_index("x|y|z", name + length + 1, strlen(name + length + 1)) : 0;
    int common = word_index("%tid|%laneid|%ctaid|%ntid|%nctaid", name, length);
    if (common >= 0 && axis >= 0) {
        static const enum special_row rows[] = {ROW_TID_X, ROW_LANE, ROW_CTAID_X, ROW_NTID_X, ROW_NCTAID_X};
        uint32_t offset = (rows[common] + (uint32_t)axis) * width_bytes(WIDTH_32);
        return lowering_fixed(decoder->lowering, make_slot(BASE_SPECIAL, WIDTH_32, offset));
    }

    for (size_t i = 0; i < COUNT_OF(specials) && axis >= 0; i++) {
        if (word_index(specials[i].name, name, length) == 0) {
            struct op op = {
                .kind = OP_READ_SPECIAL, .body = read_special, .operation = (uint8_t)i, .axis = (uint32_t)axis};
            return emit_reader(decoder, op, specials[i].width);
        }
    }

    enum width width;
    if (find_performance_counter(name, &width))
        return lowering_constant(decoder->lowering, width, 0);

    refuse(decoder, "the special register %s is not modelled", name);
    return lowering_constant(decoder->lowering, WIDTH_32, 0);
}
