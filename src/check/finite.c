// Computes each floating-point op ahead of the engine, and compares its result with its sources.
#include "check/finite.h"

#include <math.h>

#include "base/text.h"
#include "check/checker.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/float.h"

enum { MOST_SOURCES = 4 };

enum float_class finite_classify(enum ptx_type type, uint64_t bits)
{
    if (!ptx_type_is_float(type))
        return CLASS_FINITE;

    double value = float_decode(type, low_bits(bits, ptx_type_bits(type)), 0);
    if (isnan(value))
        return CLASS_NAN;
    return isinf(value) ? CLASS_INFINITE : CLASS_FINITE;
}

static enum symptom symptom_of(enum float_class kind)
{
    return kind == CLASS_INFINITE ? SYMPTOM_INFINITY : SYMPTOM_NAN;
}

bool finite_is_lost(const struct lane_taint *taint, uint64_t value, unsigned width, enum symptom *symptom)
{
    // A library also works on floats as integers, and on a double's upper word alone.
    enum ptx_type type = taint->float_type;
    if (!type || ptx_type_bits(type) > width)
        type = width == 64 ? PTX_F64 : PTX_F32;

    enum float_class worst = CLASS_FINITE;
    unsigned bits = ptx_type_bits(type);
    for (unsigned shift = 0; shift + bits <= width; shift += bits)
        if (low_bits(taint->bits >> shift, bits))
            worst = MAX(worst, finite_classify(type, value >> shift));

    *symptom = symptom_of(worst);
    return worst != CLASS_FINITE;
}

struct lane_taint finite_taint(const struct warp *warp, const struct op *op, struct float_culprit operation,
                               uint64_t bits)
{
    site_id site = site_at(warp, warp->frame, op);
    return (struct lane_taint){
        .bits = bits,
        .operation = operation,
        .origin = site,
        .first_use = site,
        .symptom = SYMPTOM_NAN,
        .float_type = operation.type,
    };
}

static void add_operand(struct float_culprit *operation, uint64_t bits)
{
    enum ptx_type type = operation->operand_type;
    if (operation->operand_count == COUNT_OF(operation->operands))
        return;

    double *operand = &operation->operands[operation->operand_count];
    operation->operand_count++;
    if (ptx_type_is_float(type))
        *operand = float_decode(type, low_bits(bits, ptx_type_bits(type)), 0);
    else
        *operand = (double)integer_of(type, bits);
}

// Functions of the math library

// Gives the type of all the parameters of a function of the math library, or PTX_NO_TYPE for any other function.
static enum ptx_type math_function_type(const char *name)
{
    static const char *const stems[] = {
        "acos",       "acosh", "asin",      "atanh", "cos",   "cosh",   "erfcinv", "erfinv", "exp",    "exp10",
        "exp2",       "expm1", "fdivide",   "fmod",  "hypot", "lgamma", "log",     "log10",  "log1p",  "log2",
        "normcdfinv", "pow",   "remainder", "rsqrt", "sin",   "sinh",   "sqrt",    "tan",    "tgamma",
    };

    // The fast versions have two underscores in front.
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (string_equal(name, stems[i]))
            return PTX_F64;
        if (starts_with(name, stems[i]) && string_equal(name + strlen(stems[i]), "f"))
            return PTX_F32;
    }
    return PTX_NO_TYPE;
}

// Gives false unless the frame is such a function's. They keep their parameters as they were given.
static bool describe_call(const struct warp *warp, const struct warp_frame *frame, unsigned lane,
                          struct float_culprit *call)
{
    const struct ptx_function *function = frame->code->function->source;
    enum ptx_type type = math_function_type(function->name);
    *call = (struct float_culprit){.function = function->name, .type = (uint8_t)type, .operand_type = (uint8_t)type};
    if (!type || frame->code->check_info->ops[0].flags & INFO_USER)
        return false;

    for (size_t i = 0; i < function->parameter_count; i++) {
        struct place place = frame->code->parameters[i];
        if (place.in_memory || place.at == NO_SLOT || place.size * 8 != ptx_type_bits(type))
            return false;
        add_operand(call, row_get(frame_row(warp, frame, place.at), slot_width(place.at), lane));
    }
    return true;
}

// The user knows what logf was given, and nothing of its steps. So the outermost such call stands for the operation.
static void prefer_call(const struct warp *warp, unsigned lane, struct float_culprit *operation)
{
    for (const struct warp_frame *frame = warp->frame; frame->depth; frame = &warp->frames.items[frame->parent]) {
        struct float_culprit call;
        if (describe_call(warp, frame, lane, &call))
            *operation = call;
    }
}

// Ops

// One lane of an op, whose result has one element or is a packed pair.
struct float_lane {
    const struct op *op;
    const struct op_info *info;
    bool in_library;
    uint64_t sources[MOST_SOURCES];
};

// Adds the operands of one element of the result to an operation, and gives the worst class among them.
static enum float_class gather_operands(const struct float_lane *lane, unsigned element,
                                        struct float_culprit *operation)
{
    enum ptx_type type = operation->operand_type;
    bool is_packed = type != lane->info->source_type;
    bool packs = !is_packed && operation->type != lane->info->float_type;
    enum float_class given = CLASS_FINITE;

    for (unsigned i = 0; i + 1 < lane->op->arg_count; i++) {
        // A conversion that makes a pair takes the upper element first.
        slot_t slot = lane->op->args[i + 1];
        if (slot_width(slot) == WIDTH_PREDICATE || (packs && i + element != 1))
            continue;

        uint64_t bits = lane->sources[i] >> (is_packed ? element * ptx_type_bits(type) : 0);
        add_operand(operation, bits);

        // A library's constants do not count as given, since they are how it makes its special results.
        if (!lane->in_library || slot_base(slot) != BASE_CONSTANT)
            given = MAX(given, finite_classify(type, bits));
    }
    return given;
}

// Gives the class of the first element of the result that the op is at fault for, or CLASS_FINITE if there is none. The
// taint then covers all such elements.
static enum float_class what_op_makes(const struct warp *warp, const struct float_lane *lane, struct lane_taint *taint)
{
    const struct op *op = lane->op;
    uint64_t result =
        op->scalar(op, &(struct lane){lane->sources[0], lane->sources[1], lane->sources[2], lane->sources[3]});
    enum ptx_type type = element_type(lane->info->float_type);
    unsigned bits = ptx_type_bits(type);
    enum float_class first = CLASS_FINITE;

    for (unsigned shift = 0; shift < ptx_type_bits(lane->info->float_type); shift += bits) {
        enum float_class made = finite_classify(type, result >> shift);
        if (made == CLASS_FINITE)
            continue;

        struct float_culprit operation = {
            .mnemonic = (uint8_t)opcode_of(warp->frame, op)->mnemonic,
            .type = (uint8_t)type,
            .operand_type = (uint8_t)element_type(lane->info->source_type),
        };
        if (made <= gather_operands(lane, shift / bits, &operation))
            continue;

        if (first == CLASS_FINITE) {
            first = made;
            *taint = finite_taint(warp, op, operation, 0);
        }
        taint->bits |= low_bits(UINT64_MAX, bits) << shift;
    }
    return first;
}

uint32_t finite_step(struct warp *warp, const struct op *op, uint32_t lanes, struct lane_taint taints[WARP_SIZE])
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (!info->float_type)
        return 0;

    enum code_strictness code = strictness_at(warp, warp->frame, op);
    struct float_lane one = {op, info, .in_library = code == CODE_LIBRARY};
    uint32_t deferred = 0;
    EACH_LANE(lane, lanes) {
        for (unsigned i = 0; i + 1 < op->arg_count; i++)
            one.sources[i] = lane_get(warp, op->args[i + 1], lane);

        struct lane_taint taint;
        enum float_class made = what_op_makes(warp, &one, &taint);
        if (made == CLASS_FINITE)
            continue;

        if (code == CODE_AS_WRITTEN) {
            suspect(
                warp, lane_bit(lane),
                (struct suspicion){.symptom = symptom_of(made), .site = taint.origin, .operation = taint.operation});
            continue;
        }

        prefer_call(warp, lane, &taint.operation);
        taints[lane] = taint;
        deferred |= lane_bit(lane);
    }
    return deferred;
}
