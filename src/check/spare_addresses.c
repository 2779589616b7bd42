// Tries the addresses that ldmatrix does not read.
#include "check/spare_addresses.h"

#include "check/state.h"

enum { LAST_STRICT_TARGET = 75, ROWS_PER_MATRIX = 8, ROW_BYTES = 16 };

void check_spare_addresses(struct warp *warp, const struct op *op)
{
    unsigned target = warp->frame->code->function->source->module->target;
    if (target > LAST_STRICT_TARGET || opcode_of(warp->frame, op)->mnemonic != PTX_LDMATRIX)
        return;

    for (unsigned lane = op->result_count * ROWS_PER_MATRIX; lane < WARP_SIZE; lane++) {
        uint64_t address = lane_get(warp, op->args[op->result_count], lane);
        bool is_aligned = address % ROW_BYTES == 0;
        if (is_aligned && access_copy(warp, NULL, lane, address, NULL, ROW_BYTES, op->memory_mode | MEMORY_PROBE))
            continue;
        if (!looks_for(warp, is_aligned ? FINDING_OUT_OF_BOUNDS : FINDING_MISALIGNED))
            continue;

        struct suspicion suspicion = {
            .symptom = SYMPTOM_BAD_SPARE_ADDRESS,
            .site = site_at(warp, warp->frame, op),
            .address = address,
            .size = ROW_BYTES,
            .access = ACCESS_READ,
            .fault = is_aligned ? FAULT_ADDRESS : FAULT_MISALIGNED,
        };
        suspect(warp, lane_bit(lane), suspicion);
    }
}
