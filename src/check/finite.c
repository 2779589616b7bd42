// The operation that first makes a NaN or an infinity.
//
// Libraries and optimised code make such values and throw them away. There the finding waits until one is stored, or
// returned to the user's own code.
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

static void report(struct warp *warp, unsigned lane, site_id site, enum severity severity)
{
    suspect(warp, 1U << lane,
            (struct suspicion){.symptom = severity == INFINITE ? SYMPTOM_INFINITY : SYMPTOM_NAN, .site = site});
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

static void check_leaving(struct warp *warp, const struct op *op, unsigned first_arg, uint32_t lanes)
{
    struct warp_watch *watch = warp->watch;
    for (unsigned arg = first_arg; arg < op->arg_count; arg++) {
        enum ptx_type type = slot_width(op->args[arg]) == WIDTH_64 ? PTX_F64 : PTX_F32;
        EACH_LANE(lane, lanes & watch->not_finite) {
            enum severity severity = severity_of(type, lane_get(warp, op->args[arg], lane));
            if (severity != FINITE)
                report(warp, lane, watch->not_finite_site, severity);
            watch->not_finite &= ~((uint32_t)(severity != FINITE) << lane);
        }
    }
}

void finite_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_watch *watch = warp->watch;
    const struct frame *frame = warp->frame;
    const struct op_note *note = note_of(frame, op);
    if (watch->not_finite && note->role == ROLE_STORE)
        check_leaving(warp, op, first_stored_arg(op), lanes);
    if (watch->not_finite && op->flags & OP_ENDS && !(op->flags & OP_BRANCH) && frame->depth &&
        rigour_at(warp, &warp->frames.items[frame->parent], frame->call) == RIGOUR_AS_WRITTEN) {
        check_leaving(warp, op, 0, lanes);
        watch->not_finite &= ~lanes;
    }
    if (!note->float_type)
        return;
    enum rigour rigour = rigour_at(warp, frame, op);
    EACH_LANE(lane, lanes) {
        enum severity made = what_op_makes(warp, op, lane, rigour == RIGOUR_LIBRARY);
        if (made != FINITE && rigour == RIGOUR_AS_WRITTEN) {
            report(warp, lane, note->site, made);
        } else if (made != FINITE && !(watch->not_finite >> lane & 1)) {
            watch->not_finite |= 1U << lane;
            watch->not_finite_site = site_at(warp, frame, op);
        }
    }
}
