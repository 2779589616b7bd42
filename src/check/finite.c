// The operation that first makes a NaN or an infinity.
//
// Libraries and optimised code make such values and throw them away. There one is followed as a taint, until it
// is stored or reaches the user's own code.
#include <math.h>

#include "check/watch.h"
#include "engine/decoder.h"

enum severity { FINITE, INFINITE, NOT_A_NUMBER };

static enum severity severity_of(enum ptx_type type, uint64_t bits)
{
    enum severity worst = FINITE;
    if (!ptx_type_is_float(type))
        return worst;
    enum ptx_type element = element_type(type);
    for (unsigned shift = 0; shift < ptx_type_bits(type); shift += ptx_type_bits(element)) {
        double value = float_decode(element, low_bits(bits >> shift, ptx_type_bits(element)), 0);
        worst = isnan(value) ? NOT_A_NUMBER : isinf(value) ? MAX(worst, INFINITE) : worst;
    }
    return worst;
}

static enum symptom symptom_of(enum severity severity)
{
    return severity == INFINITE ? SYMPTOM_INFINITY : SYMPTOM_NAN;
}

bool finite_is_lost(const struct warp *warp, slot_t slot, unsigned lane, enum symptom *symptom)
{
    enum severity severity = severity_of(slot_width(slot) == WIDTH_64 ? PTX_F64 : PTX_F32, lane_get(warp, slot, lane));
    *symptom = symptom_of(severity);
    return severity != FINITE;
}

// A library's constants do not count as given, since they are how it makes its special results.
static enum severity what_op_makes(const struct warp *warp, const struct op *op, unsigned lane, bool in_library)
{
    const struct op_note *note = note_of(warp->frame, op);
    uint64_t sources[4] = {0};
    enum severity given = FINITE;
    for (unsigned i = 0; i + 1 < op->arg_count; i++) {
        slot_t slot = op->args[i + 1];
        sources[i] = lane_get(warp, slot, lane);
        if (!(in_library && (slot & 3) == BASE_CONSTANT) && slot_width(slot) != WIDTH_PREDICATE)
            given = MAX(given, severity_of(note->source_type, sources[i]));
    }
    enum severity made =
        severity_of(note->float_type, op->scalar(op, &(struct lane){sources[0], sources[1], sources[2], sources[3]}));
    return made > given ? made : FINITE;
}

uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct op_note *note = note_of(warp->frame, op);
    if (!note->float_type)
        return 0;
    enum rigour rigour = rigour_at(warp, warp->frame, op);
    uint32_t later = 0;
    EACH_LANE(lane, lanes) {
        enum severity made = what_op_makes(warp, op, lane, rigour == RIGOUR_LIBRARY);
        if (made != FINITE && rigour == RIGOUR_AS_WRITTEN)
            suspect(warp, 1U << lane, (struct suspicion){.symptom = symptom_of(made), .site = note->site});
        else
            later |= (uint32_t)(made != FINITE) << lane;
    }
    return later;
}
