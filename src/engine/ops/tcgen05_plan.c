// Reads and checks the instruction descriptor of tcgen05.mma.
#include "engine/ops/tcgen05_plan.h"

#include "engine/ops/tile_product.h"

// Where the fields start. Products with block scaling have others in some places.
enum {
    SELECTOR_AT = 0,
    SPARSE_AT = 2,
    SATURATE_AT = 3,
    D_TYPE_AT = 4,
    A_TYPE_AT = 7,
    B_TYPE_AT = 10,
    NEGATE_A_AT = 13,
    NEGATE_B_AT = 14,
    TRANSPOSE_A_AT = 15,
    TRANSPOSE_B_AT = 16,
    N_AT = 17,
    M_AT = 24,

    B_SCALE_AT = 4,
    SCALE_TYPE_AT = 23,
    A_SCALE_AT = 29,
};

// The bits that must be clear. With block scaling, the last asks for a K of 96, which only sm_103 has.
#define UNMODELLED_BITS (1U << 6 | 1U << 23 | 1U << 29)
#define UNMODELLED_SCALED_BITS (1U << 3 | 1U << 6 | 1U << 31)

enum { TYPE_CODES = 8 };

#define NARROW_FLOATS \
    { \
        PTX_E4M3, PTX_E5M2, PTX_NO_TYPE, PTX_E2M3, PTX_E3M2, PTX_E2M1 \
    }

// The types are indexed by the descriptor's codes.
static const struct {
    uint32_t chunk_elements;
    enum ptx_type factors[TYPE_CODES], sums[TYPE_CODES];
} kinds[] = {
    [KIND_F16] = {8, {PTX_F16, PTX_BF16}, {PTX_F16, PTX_F32}},
    [KIND_TF32] = {4, {[2] = PTX_TF32}, {[1] = PTX_F32}},
    [KIND_I8] = {16, {PTX_U8, PTX_S8}, {[2] = PTX_S32}},
    [KIND_F8F6F4] = {16, NARROW_FLOATS, {PTX_F16, PTX_F32}},
    [KIND_MXF8F6F4] = {16, NARROW_FLOATS},
    [KIND_MXF4] = {32, {[1] = PTX_E2M1}},
    [KIND_MXF4NVF4] = {32, {[1] = PTX_E2M1}},
};

// Six-bit floats take a byte in a register, but are packed here.
static uint32_t bits_of(enum ptx_type type)
{
    return type == PTX_E2M3 || type == PTX_E3M2 ? 6 : ptx_type_bits(type);
}

static uint32_t field(uint32_t descriptor, unsigned start, unsigned bits)
{
    return (uint32_t)low_bits(descriptor >> start, bits);
}

static const struct mma_form *form_of(struct issuer issuer)
{
    return &issuer.op->tensor_core_form->product;
}

static bool plan_factor(struct issuer issuer, uint32_t descriptor, bool is_a, struct factor_plan *factor)
{
    const struct mma_form *form = form_of(issuer);
    const char *name = is_a ? "A" : "B";
    uint32_t code = field(descriptor, is_a ? A_TYPE_AT : B_TYPE_AT, 3);
    factor->type = kinds[form->kind].factors[code];
    if (!factor->type)
        return misused(issuer, "has the type %u for %s in its instruction descriptor, which its .kind lacks", code,
                       name);

    factor->element_bits = bits_of(factor->type);
    factor->line_bytes = form->is_sparse && !is_a ? 2 * TILE_LINE_BYTES : TILE_LINE_BYTES;
    factor->is_negated = field(descriptor, is_a ? NEGATE_A_AT : NEGATE_B_AT, 1);
    factor->is_mn_major = field(descriptor, is_a ? TRANSPOSE_A_AT : TRANSPOSE_B_AT, 1);

    if (factor->is_negated && form->kind == KIND_I8)
        return misused(issuer, "cannot negate %s, since it has integers", name);
    if (factor->is_mn_major && factor->element_bits < 8)
        return misused(issuer, "cannot transpose %s, since its elements have %u bits", name, factor->element_bits);
    return true;
}

static bool check_a_in_tensor_memory(struct issuer issuer, const struct product_plan *plan)
{
    bool is_padded = plan->a.element_bits * plan->chunk_elements < 128;
    if (plan->a.is_mn_major)
        return misused(issuer, "cannot transpose an A that is in tensor memory");
    if (is_padded)
        return not_modelled(issuer, "has an A in tensor memory whose %u-bit elements take a byte each",
                            plan->a.element_bits);
    return true;
}

static bool plan_sums(struct issuer issuer, uint32_t descriptor, struct product_plan *plan)
{
    enum product_kind kind = form_of(issuer)->kind;
    uint32_t code = field(descriptor, D_TYPE_AT, 2);
    plan->d_type = kinds[kind].sums[code];
    plan->saturates = field(descriptor, SATURATE_AT, 1);

    bool has_bf16 = plan->a.type == PTX_BF16 || plan->b.type == PTX_BF16;
    if (!plan->d_type || (has_bf16 && plan->d_type != PTX_F32))
        return misused(issuer, "has the type %u for D in its instruction descriptor, which does not go with A and B",
                       code);
    if (plan->saturates && kind != KIND_I8)
        return misused(issuer, "can saturate only integers");
    return true;
}

static bool plan_scales(struct issuer issuer, uint32_t descriptor, struct product_plan *plan)
{
    uint32_t scales = form_of(issuer)->scales;
    plan->d_type = PTX_F32;
    plan->scale_type = field(descriptor, SCALE_TYPE_AT, 1) ? PTX_UE8M0 : PTX_UE4M3;
    plan->a.first_scale = field(descriptor, A_SCALE_AT, 2);
    plan->b.first_scale = field(descriptor, B_SCALE_AT, 2);

    if (plan->scale_type == PTX_UE4M3 && scales != MOST_SCALES)
        return misused(issuer, "can have scale factors of the type ue4m3 only with .block16");
    if (plan->a.first_scale % scales || plan->b.first_scale % scales)
        return misused(issuer, "has the scale factor IDs %u and %u, which must be multiples of %u", plan->a.first_scale,
                       plan->b.first_scale, scales);
    return true;
}

static bool is_valid_m(const struct tensor_core_form *form, uint32_t m)
{
    if (m == TENSOR_LANES * form->blocks)
        return true;
    if (form->product.scales)
        return m == TENSOR_LANES && !form->product.is_sparse;
    return m == TENSOR_LANES / 2 * form->blocks || (form->product.keeps_weights && m == TENSOR_LANES / 4);
}

static bool is_valid_n(const struct tensor_core_form *form, const struct factor_plan *b, uint32_t n)
{
    if (form->product.keeps_weights)
        return n == 64 || n == 128 || (n == MOST_COLUMNS && !form->product.is_sparse);

    bool has_wide_integers = form->product.kind == KIND_I8 && (n > 32 || form->blocks == 2);
    bool transposes_bytes = b->is_mn_major && b->element_bits == 8;
    uint32_t step = has_wide_integers || transposes_bytes ? 16 : 8;
    return n && n <= MOST_COLUMNS && n % (step * form->blocks) == 0;
}

static bool plan_shape(struct issuer issuer, uint32_t descriptor, struct product_plan *plan)
{
    const struct tensor_core_form *form = issuer.op->tensor_core_form;
    const struct mma_form *product = &form->product;
    uint32_t m = field(descriptor, M_AT, 5) * 16;
    uint32_t n = field(descriptor, N_AT, 6) * 8;
    if (!is_valid_m(form, m) || !is_valid_n(form, &plan->b, n))
        return misused(issuer, "has M = %u and N = %u in its instruction descriptor, which this form does not allow", m,
                       n);

    plan->rows = m / form->blocks;
    plan->columns = n;
    bool is_short = plan->rows < TENSOR_LANES;
    bool has_parts = product->keeps_weights || (form->blocks == 2 && !product->is_sparse);
    plan->parts = has_parts ? TENSOR_LANES / plan->rows : 1;
    plan->uses_half_the_lanes = is_short && !has_parts;

    if (is_short && product->keeps_weights && (product->is_sparse || product->has_a_in_tensor_memory))
        return not_modelled(issuer, "has .ws and M = %u with an A that is sparse or is in tensor memory", m);
    return true;
}

static bool plan_sparsity(struct issuer issuer, uint32_t descriptor, struct product_plan *plan)
{
    const struct mma_form *form = form_of(issuer);
    if (field(descriptor, SPARSE_AT, 1) != form->is_sparse)
        return misused(issuer, "must have .sp if its instruction descriptor says sparse, and only then");
    if (!form->is_sparse || form->scales)
        return true;

    // The metadata of the wider types takes one column, so it has a choice of two.
    uint32_t choices = plan->a.element_bits > 8 ? 2 : 1;
    plan->selector = field(descriptor, SELECTOR_AT, 2);
    if (plan->selector >= choices)
        return not_modelled(issuer, "has the sparsity selector %u", plan->selector);
    return true;
}

bool plan_product(struct issuer issuer, uint32_t descriptor, struct product_plan *plan)
{
    const struct mma_form *form = form_of(issuer);
    uint32_t unmodelled = descriptor & (form->scales ? UNMODELLED_SCALED_BITS : UNMODELLED_BITS);
    if (unmodelled)
        return not_modelled(issuer, "has bit %d set in its instruction descriptor", __builtin_ctz(unmodelled));

    *plan = (struct product_plan){.chunk_elements = kinds[form->kind].chunk_elements};
    if (!plan_factor(issuer, descriptor, true, &plan->a) || !plan_factor(issuer, descriptor, false, &plan->b))
        return false;
    if (form->has_a_in_tensor_memory && !check_a_in_tensor_memory(issuer, plan))
        return false;
    if (!plan_shape(issuer, descriptor, plan) || !plan_sparsity(issuer, descriptor, plan))
        return false;
    return form->scales ? plan_scales(issuer, descriptor, plan) : plan_sums(issuer, descriptor, plan);
}
