// The control-flow family: its table, and the instructions that stop or delay a thread.
#include "engine/cluster.h"
#include "engine/launch_state.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/branches.h"
#include "engine/ops/calls.h"
#include "engine/ops/families.h"
#include "engine/polling.h"
#include "engine/warp_run.h"

// Whether the launch stopped at a `brkpt` at this very step, and the user has since resumed it.
static bool is_resuming_from_here(const struct warp *warp)
{
    const struct launch *launch = warp->runner->launch;
    return !warp->runner->speculation && launch->passed_breakpoint == launch->time + warp_uncounted_steps(warp);
}

// The op's `operation` is an enum fault_kind.
static const struct op *run_fault(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (op->operation == FAULT_BREAKPOINT && is_resuming_from_here(warp))
        return op + 1;
    return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = op->operation});
}

static void decode_fault(struct decoder *decoder, int kind)
{
    decoder->op.operation = (uint8_t)kind;
    emit(decoder, OP_FAULT, run_fault);
}

// No time really passes. The clock moves on, and the warp counts as polling, so that it soon gives way.
static const struct op *run_sleep(struct warp *warp, const struct op *op, uint32_t lanes)
{
    enum { LONGEST_SLEEP = 1000000 };
    warp->block->cluster->idle_cycles += MIN(lane_get(warp, op->arg[0], first_lane(lanes)), LONGEST_SLEEP);
    warp_note_poll(warp, warp->polled_addresses[0]);
    return op + 1;
}

static void decode_sleep(struct decoder *decoder, int unused)
{
    enum ptx_type type = take_type(decoder);
    add_source(decoder, operand_at(decoder, 0), type);
    emit(decoder, OP_SLEEP, run_sleep);
}

static const struct decoder_row rows[] = {
    {PTX_BRA, decode_branch, .forms = "uni?"},       {PTX_BRX, decode_jump_table, .forms = "idx uni?"},
    {PTX_CALL, decode_call, .forms = "uni?"},        {PTX_RET, decode_return, .forms = "uni?"},
    {PTX_EXIT, decode_exit, .forms = "uni?"},        {PTX_TRAP, decode_fault, FAULT_TRAP, ""},
    {PTX_BRKPT, decode_fault, FAULT_BREAKPOINT, ""}, {PTX_NANOSLEEP, decode_sleep, .forms = "u32"},
};

FAMILY(control_family, "Control flow", rows);
