#include "engine/decoder.h"

#include <fenv.h>
#include <stdio.h>

#include "base/text.h"
#include "engine/simd/rows.h"

static const struct family *const families[] = {
    &integer_family, &bits_family,   &compare_family, &float_family,   &convert_family,
    &memory_family,  &atomic_family, &control_family, &barrier_family, &collective_family,
    &async_family,   &matrix_family, &texture_family, &video_family,   &scalar_video_family};

void engine_list_instructions(void (*visit)(void *context, const char *family, const char *mnemonic), void *context)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (size_t j = 0; j < families[i]->count; j++)
            visit(context, families[i]->title, families[i]->mnemonics[j].name);
}

static const struct mnemonic *find_mnemonic(const char *name, size_t length, bool is_float)
{
    static struct name_map by_domain[2];
    if (!by_domain[ANY_TYPE].count)
        for (size_t i = 0; i < COUNT_OF(families); i++)
            for (const struct mnemonic *m = families[i]->mnemonics; m < families[i]->mnemonics + families[i]->count;
                 m++)
                name_map_put(&by_domain[m->domain], m->name, strlen(m->name), (void *)m);
    const struct mnemonic *found = is_float ? name_map_get(&by_domain[FLOAT_TYPE], name, length) : NULL;
    return found ? found : name_map_get(&by_domain[ANY_TYPE], name, length);
}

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

int take_any(struct decoder *decoder, const char *list)
{
    for (struct modifier *m = decoder->modifiers; m < decoder->modifiers + decoder->modifier_count; m++) {
        int index = m->taken ? -1 : word_index(list, m->text, m->length);
        if (index >= 0) {
            m->taken = true;
            return index;
        }
    }
    return -1;
}

bool take(struct decoder *decoder, const char *modifier)
{
    return take_any(decoder, modifier) >= 0;
}

void take_flag(struct decoder *decoder, const char *modifier, uint32_t mode)
{
    decoder->op.mode |= take(decoder, modifier) ? mode : 0;
}

enum ptx_type take_type(struct decoder *decoder)
{
    for (struct modifier *m = decoder->modifiers; m < decoder->modifiers + decoder->modifier_count; m++) {
        enum ptx_type type = m->taken ? PTX_NO_TYPE : ptx_type_named(m->text, m->length);
        if (type && type != PTX_B128) {
            m->taken = true;
            return type;
        }
    }
    refuse(decoder, "its type is not modelled");
    return PTX_B32;
}

unsigned take_elements(struct decoder *decoder, enum ptx_type *type)
{
    bool paired = take(decoder, "b128");
    *type = paired ? PTX_B64 : take_type(decoder);
    return paired ? 2 : take_vector(decoder);
}

unsigned take_vector(struct decoder *decoder)
{
    return 1U << (take_any(decoder, "v2|v4|v8") + 1);
}

bool take_rounding(struct decoder *decoder)
{
    int rounding = take_any(decoder, "rn|rz|rm|rp|rna");
    decoder->op.mode |= (uint32_t)MAX(rounding, 0);
    return rounding >= 0;
}

static const struct ptx_operand missing_operand = {.kind = PTX_OPERAND_SINK};

const struct ptx_operand *operand_at(struct decoder *decoder, unsigned index)
{
    decoder->operands_seen = MAX(decoder->operands_seen, index + 1);
    if (index < decoder->instruction->operand_count)
        return &decoder->instruction->operands[index];
    refuse(decoder, "it has too few operands");
    return &missing_operand;
}

const struct ptx_operand *element_at(struct decoder *decoder, const struct ptx_operand *vector, unsigned count,
                                     unsigned index)
{
    if (vector->kind == PTX_OPERAND_VECTOR && vector->part_count == count)
        return &vector->parts[index];
    if (count == 1)
        return vector;
    refuse(decoder, "an operand should be a vector of %u", count);
    return &missing_operand;
}

static enum width width_of(const struct decoder *decoder, value_id value)
{
    return decoder->lowering->values.items[value].width;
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

static value_id derive(struct decoder *decoder, const char *opcode, enum width width, value_id from)
{
    value_id result = lowering_new_value(decoder->lowering, width);
    emit_helper(decoder, opcode, (value_id[]){result, from}, 2);
    return result;
}

static value_id variable_value(struct decoder *decoder, const struct ptx_operand *operand, enum width width)
{
    struct lowering *lowering = decoder->lowering;
    const struct ptx_variable *variable = operand->variable;
    if (variable->space == PTX_LOCAL ||
        (variable->space == PTX_PARAM && (variable->nested || !variable->function || !variable->function->is_kernel))) {
        int64_t address = LOCAL_FLOOR + lowering_local_offset(lowering, variable) + operand->value;
        return emit_reader(decoder, (struct op){.kind = OP_LOCAL_ADDRESS, .body = run_local_address, .offset = address},
                           width);
    }
    uint64_t address = 0;
    if (!image_variable_address(lowering->function->image, variable, &address))
        refuse(decoder, "the variable %s is defined in no loaded code, or there are too many shared variables",
               variable->name);
    value_id value = lowering_constant(lowering, width, address + (uint64_t)operand->value);
    // The name of a texture or surface reference stands for the handle that it holds.
    return variable->type >= PTX_TEXREF ? derive(decoder, "ld.global.u64", width, value) : value;
}

static value_id plain_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    struct lowering *lowering = decoder->lowering;
    const struct function *function;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        if (operand->name)
            refuse(decoder, "the selector .%s is not modelled here", operand->name);
        return operand->index;
    case PTX_OPERAND_INTEGER:
    case PTX_OPERAND_SINGLE:
    case PTX_OPERAND_DOUBLE:
        return lowering_constant(lowering, type_width(type),
                                 type == PTX_PRED ? operand->value != 0 : ptx_constant_bits(operand, type));
    case PTX_OPERAND_VARIABLE:
        return variable_value(decoder, operand, type_width(type));
    case PTX_OPERAND_FUNCTION:
        function = image_resolve_function(lowering->function->image, operand->function);
        if (!function)
            refuse(decoder, "the function %s is defined in no loaded code", operand->function->name);
        return lowering_constant(lowering, type_width(type), function ? function->address : 0);
    case PTX_OPERAND_SPECIAL:
        return special_value(decoder, operand->name);
    default:
        refuse(decoder, "an operand has a form that is not modelled");
        return lowering_constant(lowering, type_width(type), 0);
    }
}

value_id source_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    value_id value = plain_value(decoder, operand, type);
    enum width width = type_width(type);
    if (width == WIDTH_32 && width_of(decoder, value) == WIDTH_64)
        value = derive(decoder, "cvt.u32.u64", width, value);
    if (width != width_of(decoder, value))
        refuse(decoder, "an operand's type does not fit");
    else if (operand->negated && type == PTX_PRED)
        value = derive(decoder, "not.pred", width, value);
    else if (operand->negated)
        refuse(decoder, "a negated operand is not modelled here");
    if (operand->kind == PTX_OPERAND_REGISTER && operand->value) {
        value_id sum = lowering_new_value(decoder->lowering, width);
        value_id offset = lowering_constant(decoder->lowering, width, (uint64_t)operand->value);
        emit_helper(decoder, width == WIDTH_64 ? "add.s64" : "add.s32", (value_id[]){sum, value, offset}, 3);
        value = sum;
    }
    return value;
}

void add_source_value(struct decoder *decoder, value_id value)
{
    if (decoder->op.arg_count == MOST_ARGS)
        refuse(decoder, "it has more than %d operands", MOST_ARGS);
    else
        decoder->args[decoder->op.arg_count++] = value;
}

void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    add_source_value(decoder, source_value(decoder, operand, type));
}

void add_constant(struct decoder *decoder, uint64_t bits)
{
    add_source_value(decoder, lowering_constant(decoder->lowering, WIDTH_32, bits));
}

void add_result_value(struct decoder *decoder, value_id value)
{
    add_source_value(decoder, value);
    decoder->op.result_count = decoder->op.arg_count;
}

void add_result(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    enum width width = type_width(type);
    bool is_register = operand->kind == PTX_OPERAND_REGISTER && !operand->name && !operand->value;
    if (is_register && width_of(decoder, operand->index) == width) {
        add_result_value(decoder, operand->index);
        return;
    }
    value_id value = lowering_new_value(decoder->lowering, width);
    if (is_register && width == WIDTH_32 && width_of(decoder, operand->index) == WIDTH_64 &&
        decoder->widened_count < MOST_WIDENED)
        decoder->widened[decoder->widened_count++] = (struct widening){value, operand->index, ptx_type_is_signed(type)};
    else if (operand->kind != PTX_OPERAND_SINK)
        refuse(decoder, "its destination does not fit");
    add_result_value(decoder, value);
}

void add_result_pair(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    add_result(decoder, operand->kind == PTX_OPERAND_PAIR ? &operand->parts[0] : operand, type);
    if (operand->kind == PTX_OPERAND_PAIR)
        add_result(decoder, &operand->parts[1], PTX_PRED);
}

static void apply_guard(struct decoder *decoder, struct op *op)
{
    const struct ptx_operand *guard = decoder->instruction->guard;
    if (!guard)
        return;
    if (guard->kind != PTX_OPERAND_REGISTER || width_of(decoder, guard->index) != WIDTH_PREDICATE) {
        refuse(decoder, "its guard is not a predicate register");
        return;
    }
    op->flags |= OP_GUARDED;
    op->guard = guard->index;
    op->guard_flip = guard->negated ? UINT32_MAX : 0;
}

void emit(struct decoder *decoder, enum op_kind kind, handler_fn *body)
{
    struct op op = decoder->op;
    op.body = body;
    op.kind = (uint8_t)kind;
    op.flags = 0;
    op.instruction = decoder->index;
    op.args = arena_copy(&decoder->lowering->scratch, decoder->args, op.arg_count * sizeof(value_id));
    apply_guard(decoder, &op);
    VEC_PUSH(decoder->lowering->ops, op);
    decoder->op.arg_count = decoder->op.result_count = 0;
}

void emit_lanewise_as(struct decoder *decoder, enum op_kind kind, handler_fn *body, scalar_fn *scalar)
{
    decoder->op.scalar = scalar;
    emit(decoder, kind, body);
    VEC_LAST(decoder->lowering->ops).flags |= OP_LANEWISE;
}

void emit_lanewise(struct decoder *decoder, scalar_fn *scalar)
{
    const struct row_handler *vector = rows_find_spelling(decoder->instruction->opcode);
    unsigned source_count = decoder->op.arg_count - decoder->op.result_count;
    if (vector && vector->source_count == source_count && decoder->op.result_count == 1)
        emit_lanewise_as(decoder, vector->kind, vector->handler, scalar);
    else
        emit_lanewise_as(decoder, OP_COMPUTE, run_scalar, scalar);
}

void emit_scalar(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, size_t count)
{
    add_result(decoder, operand_at(decoder, 0), types[0]);
    for (unsigned i = 1; i < count; i++)
        add_source(decoder, operand_at(decoder, i), types[i]);
    emit_lanewise(decoder, scalar);
}

static bool last_type_is_float(const struct decoder *decoder)
{
    for (unsigned i = decoder->modifier_count; i-- > 0;) {
        enum ptx_type type = ptx_type_named(decoder->modifiers[i].text, decoder->modifiers[i].length);
        if (type)
            return ptx_type_is_float(type);
    }
    return false;
}

static void check_nothing_left(struct decoder *decoder)
{
    for (const struct modifier *m = decoder->modifiers; m < decoder->modifiers + decoder->modifier_count; m++) {
        if (!m->taken) {
            decoder->problem = NULL; // It is the likelier cause of any other complaint.
            refuse(decoder, "the modifier .%.*s is not modelled", (int)m->length, m->text);
            return;
        }
    }
    if (decoder->operands_seen < decoder->instruction->operand_count)
        refuse(decoder, "it has more operands than are modelled");
}

// Gives what is wrong, or null.
static const char *decode(struct lowering *lowering, const struct ptx_instruction *instruction, uint32_t index)
{
    struct decoder decoder; // Large, so only its head is cleared.
    memset(&decoder, 0, offsetof(struct decoder, args));
    decoder.lowering = lowering;
    decoder.instruction = instruction;
    decoder.index = index;
    size_t length = strcspn(instruction->opcode, ".");
    for (const char *at = instruction->opcode + length; *at++; at += strcspn(at, ".")) {
        if (decoder.modifier_count == MOST_MODIFIERS)
            return "it has too many modifiers";
        decoder.modifiers[decoder.modifier_count++] = (struct modifier){at, strcspn(at, "."), false};
    }
    const struct mnemonic *mnemonic = find_mnemonic(instruction->opcode, length, last_type_is_float(&decoder));
    if (!mnemonic)
        return "it is not modelled";
    mnemonic->decode(&decoder, mnemonic->which);
    check_nothing_left(&decoder);
    for (const struct widening *w = decoder.widened; w < decoder.widened + decoder.widened_count; w++) {
        emit_helper(&decoder, w->is_signed ? "cvt.s64.s32" : "cvt.u64.u32", (value_id[]){w->to, w->from}, 2);
        apply_guard(&decoder, &VEC_LAST(lowering->ops));
    }
    return decoder.problem;
}

void emit_helper(struct decoder *decoder, const char *opcode, const value_id *values, size_t count)
{
    struct ptx_operand operands[3] = {0};
    for (size_t i = 0; i < count; i++)
        operands[i] = (struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .index = values[i]};
    struct ptx_instruction helper = {.opcode = opcode, .operands = operands, .operand_count = (uint32_t)count};
    const char *problem = decode(decoder->lowering, &helper, decoder->index);
    if (problem)
        refuse(decoder, "%s", problem);
}

void decode_instruction(struct lowering *lowering, uint32_t index)
{
    const struct ptx_instruction *instruction = &lowering->body->instructions[index];
    size_t before = lowering->ops.count;
    const char *problem = decode(lowering, instruction, index);
    if (!problem && lowering->ops.count > before)
        return;
    lowering->ops.count = before;
    struct decoder decoder = {.lowering = lowering, .instruction = instruction, .index = index};
    if (problem)
        decoder.op.data =
            arena_format(lowering->arena, "the PTX instruction '%s' cannot run: %s", instruction->opcode, problem);
    emit(&decoder, problem ? OP_UNSUPPORTED : OP_NOTHING, problem ? run_unsupported : run_nothing);
}

const struct op *run_nothing(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return op + 1;
}

const struct op *run_unsupported(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return warp_fail(warp, op, first_lane(lanes), FAULT_UNSUPPORTED, "%s", (const char *)op->data);
}

const struct op *run_scalar(struct warp *warp, const struct op *op, uint32_t lanes)
{
    static const int host_rounding[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    const slot_t *sources = op->arg + op->result_count;
    unsigned source_count = op->arg_count - op->result_count;
    if (op->mode & MODE_HOST_ROUNDING)
        fesetround(host_rounding[op->mode & MODE_ROUNDING]);
    EACH_LANE(index, lanes) {
        struct lane lane;
        lane.a = source_count > 0 ? lane_get(warp, sources[0], index) : 0;
        lane.b = source_count > 1 ? lane_get(warp, sources[1], index) : 0;
        lane.c = source_count > 2 ? lane_get(warp, sources[2], index) : 0;
        lane.d = source_count > 3 ? lane_get(warp, sources[3], index) : 0;
        lane_set(warp, op->arg[0], index, op->scalar(op, &lane));
        for (unsigned i = 1; i < op->result_count; i++)
            lane_set(warp, op->arg[i], index, lane.more[i - 1]);
    }
    if (op->mode & MODE_HOST_ROUNDING)
        fesetround(FE_TONEAREST);
    return op + 1;
}
