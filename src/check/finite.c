// Computes each floating-point op ahead of the engine, and compares its result with its sources.
#include "check/finite.h"

#include <math.h>

#include "check/checker.h"
#include "engine/ops/float.h"

enum { MOST_SOURCES = 4 };

// From best to worst. An op is at fault if its result is worse than all of its sources.
enum float_class { CLASS_FINITE, CLASS_INFINITE, CLASS_NAN };

// For a packed pair, this gives the class of the worse half.
static enum float_class classify(enum ptx_type type, uint64_t bits)
{
    if (!ptx_type_is_float(type))
        return CLASS_FINITE;

    enum ptx_type element = element_type(type);
    enum float_class worst = CLASS_FINITE;
    for (unsigned shift = 0; shift < ptx_type_bits(type); shift += ptx_type_bits(element)) {
        double value = float_decode(element, low_bits(bits >> shift, ptx_type_bits(element)), 0);
        if (isnan(value))
            return CLASS_NAN;
        if (isinf(value))
            worst = CLASS_INFINITE;
    }
    return worst;
}

static enum symptom symptom_of(enum float_class kind)
{
    return kind == CLASS_INFINITE ? SYMPTOM_INFINITY : SYMPTOM_NAN;
}

bool finite_is_lost(const struct warp *warp, slot_t slot, unsigned lane, enum symptom *symptom)
{
    enum ptx_type type = slot_width(slot) == WIDTH_64 ? PTX_F64 : PTX_F32;
    enum float_class kind = classify(type, lane_get(warp, slot, lane));
    *symptom = symptom_of(kind);
    return kind != CLASS_FINITE;
}

// Gives the class of the op's result if the op is at fault for it, and otherwise CLASS_FINITE.
static enum float_class what_op_makes(const struct warp *warp, const struct op *op, unsigned lane, bool in_library)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    uint64_t sources[MOST_SOURCES] = {0};
    enum float_class given = CLASS_FINITE;

    for (unsigned i = 0; i + 1 < op->arg_count; i++) {
        slot_t slot = op->args[i + 1];
        sources[i] = lane_get(warp, slot, lane);

        // A library's constants do not count as given, since they are how it makes its special results.
        bool is_library_constant = in_library && slot_base(slot) == BASE_CONSTANT;
        if (!is_library_constant && slot_width(slot) != WIDTH_PREDICATE)
            given = MAX(given, classify(info->source_type, sources[i]));
    }

    struct lane operands = {sources[0], sources[1], sources[2], sources[3]};
    enum float_class made = classify(info->float_type, op->scalar(op, &operands));
    return made > given ? made : CLASS_FINITE;
}

uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (!info->float_type)
        return 0;

    enum code_strictness code = strictness_at(warp, warp->frame, op);
    uint32_t deferred = 0;
    EACH_LANE(lane, lanes) {
        enum float_class made = what_op_makes(warp, op, lane, code == CODE_LIBRARY);
        if (made == CLASS_FINITE)
            continue;

        if (code == CODE_AS_WRITTEN)
            suspect(warp, lane_bit(lane), (struct suspicion){.symptom = symptom_of(made), .site = info->site});
        else
            deferred |= lane_bit(lane);
    }
    return deferred;
}
