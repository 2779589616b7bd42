// Finds the family that decodes an instruction, checks that it accounted for everything, and appends the ops.
#include "engine/lowering/decoder.h"

#include "base/assert.h"
#include "base/text.h"
#include "engine/lowering/forms.h"
#include "engine/lowering/operands.h"
#include "engine/ops/families.h"
#include "engine/warp_run.h"

enum { MOST_HELPER_OPERANDS = 3 };

void refuse(struct decoder *decoder, const char *format, ...)
{
    if (decoder->problem)
        return;

    AUTO_TEXT struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&reason, format, arguments);
    va_end(arguments);
    decoder->problem = arena_string(&decoder->lowering->scratch, reason.bytes, reason.length);
}

static void apply_guard(struct decoder *decoder, struct op *op)
{
    const struct ptx_operand *guard = decoder->instruction->guard;
    if (!guard)
        return;
    if (!is_register_of_width(decoder, guard, WIDTH_PREDICATE)) {
        refuse(decoder, "its guard is not a predicate register");
        return;
    }

    op->flags |= OP_GUARDED;
    op->guard = guard->index;
    op->guard_flip = guard->negated ? UINT32_MAX : 0;
}

void emit(struct decoder *decoder, enum op_kind kind, handler_fn *body)
{
    // The scout goes by an instruction's traits and the checkers by its ops' effects, so the two tables must agree.
    ASSERT(!op_kind_effects[kind].reads_memory || ptx_has_trait(decoder->opcode, PTX_READS_MEMORY));
    ASSERT(!op_kind_effects[kind].writes_memory || ptx_has_trait(decoder->opcode, PTX_WRITES_MEMORY));

    struct op op = decoder->op;
    op.kind = (uint8_t)kind;
    op.body = body;
    op.instruction = decoder->index;
    op.args = arena_copy(&decoder->lowering->scratch, decoder->args, op.arg_count * sizeof(value_id));
    apply_guard(decoder, &op);
    VEC_PUSH(decoder->lowering->ops, op);

    decoder->op.arg_count = decoder->op.result_count = 0;
}

value_id emit_reader(struct decoder *decoder, struct op op, enum width width)
{
    value_id result = lowering_new_value(decoder->lowering, width);
    op.args = arena_copy(&decoder->lowering->scratch, &result, sizeof result);
    op.arg_count = op.result_count = 1;
    op.instruction = decoder->index;
    VEC_PUSH(decoder->lowering->ops, op);
    return result;
}

static void refuse_what_is_left(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        if (!decoder->taken[i]) {
            decoder->problem = NULL; // An unknown modifier is the likelier cause of any other complaint.
            refuse(decoder, "the modifier .%s is not modelled", decoder->opcode->words[i].text);
            return;
        }
    }

    if (decoder->operands_seen < decoder->instruction->operand_count)
        refuse(decoder, "it has more operands than are modelled");
}

static const char *decode(struct lowering *lowering, const struct ptx_instruction *instruction, uint32_t index);

// There are only a few, which all functions share. The lowering lock guards them.
static const struct ptx_opcode *helper_opcode(const char *text)
{
    static struct name_map known;
    static struct arena arena;
    return ptx_opcode_intern(&known, &arena, text, strlen(text));
}

static void decode_helper(struct decoder *decoder, const char *opcode, value_id result, const value_id *sources,
                          size_t count)
{
    ASSERT(count < MOST_HELPER_OPERANDS);
    struct ptx_operand operands[MOST_HELPER_OPERANDS] = {{.kind = PTX_OPERAND_REGISTER, .index = result}};
    for (size_t i = 0; i < count; i++)
        operands[i + 1] = (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = sources[i]};

    struct ptx_instruction helper = {
        .parsed = helper_opcode(opcode), .operands = operands, .operand_count = (uint32_t)count + 1};
    const char *problem = decode(decoder->lowering, &helper, decoder->index);
    if (problem)
        refuse(decoder, "%s", problem);
}

value_id emit_helper(struct decoder *decoder, const char *opcode, enum width width, const value_id *sources,
                     size_t count)
{
    value_id result = lowering_new_value(decoder->lowering, width);
    decode_helper(decoder, opcode, result, sources, count);
    return result;
}

static void widen_results(struct decoder *decoder)
{
    for (unsigned i = 0; i < decoder->widened_count; i++) {
        const struct widening *widening = &decoder->widened[i];
        decode_helper(decoder, widening->is_signed ? "cvt.s64.s32" : "cvt.u64.u32", widening->to, &widening->from, 1);
        apply_guard(decoder, &VEC_LAST(decoder->lowering->ops));
    }
}

// Gives why the instruction is refused, or null.
static const char *decode(struct lowering *lowering, const struct ptx_instruction *instruction, uint32_t index)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    if (opcode->word_count > MOST_MODIFIERS)
        return "it has too many modifiers";

    if (starts_with(opcode->text, "multimem."))
        return "the virtual GPU has no multicast memory";

    const struct decoder_row *row = find_decoder(opcode);
    if (!row)
        return "it is not modelled";

    struct decoder decoder;
    memset(&decoder, 0, offsetof(struct decoder, args));
    decoder.lowering = lowering;
    decoder.instruction = instruction;
    decoder.opcode = opcode;
    decoder.index = index;

    if (row->forms && !check_forms(&decoder, row->forms))
        return decoder.problem;

    row->decode(&decoder, row->which);
    refuse_what_is_left(&decoder);
    widen_results(&decoder);
    return decoder.problem;
}

void decode_instruction(struct lowering *lowering, uint32_t index)
{
    const struct ptx_instruction *instruction = &lowering->body->instructions[index];
    size_t first_op = lowering->ops.count;
    const char *problem = decode(lowering, instruction, index);
    if (!problem && lowering->ops.count > first_op)
        return;

    lowering->ops.count = first_op;
    struct decoder decoder = {
        .lowering = lowering, .instruction = instruction, .opcode = instruction->parsed, .index = index};
    if (problem) {
        decoder.op.refusal =
            arena_format(lowering->arena, "the PTX instruction '%s' cannot run: %s", decoder.opcode->text, problem);
        emit(&decoder, OP_UNSUPPORTED, run_unsupported);
    } else {
        emit(&decoder, OP_NOTHING, run_nothing);
    }
}

const struct op *run_nothing(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return op + 1;
}

const struct op *run_unsupported(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return warp_fail(warp, op, first_lane(lanes), FAULT_UNSUPPORTED, "%s", op->refusal);
}
