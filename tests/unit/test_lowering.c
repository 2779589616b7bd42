// Lowering, from PTX text: what the decoders emit, what the optimiser makes of it, and how it is laid out.
#include "unit.h"

#include "base/text.h"
#include "engine/code.h"
#include "engine/constants.h"
#include "engine/image.h"

// In every test, the kernel has these. Its registers hold nothing that the optimiser knows of.
static const char prologue[] = ".version 8.0\n"
                               ".target sm_90, debug\n"
                               ".entry kernel(.param .u64 argument) {\n"
                               ".reg .b64 pointer, wide<4>; .reg .b32 index, named, word<4>; .reg .pred flag, p<2>;\n"
                               ".local .align 8 .b8 depot[16];\n";

enum setting { PLAIN_RUN, UNDER_DEBUGGER };

static struct ptx_module *module;
static struct image *image;

// The user can ask only for the register called `named`.
static void mark_named(void *context, const struct ptx_function *function, bool *registers)
{
    uint32_t index;
    assert_true(ptx_find_register(function->body, "named", &index));
    registers[index] = true;
}

static const struct code *lower(enum setting setting, const char *body)
{
    struct text text = {0};
    text_format(&text, "%s%s }", prologue, body);
    size_t length = text.length;
    assert_null(ptx_parse(text_take(&text), length, &module));

    struct image_host host = {.mark_visible = setting == UNDER_DEBUGGER ? mark_named : NULL};
    assert_null(image_create(&module, 1, host, &image));
    return function_code(image->functions.items[0]);
}

static int release_code(void **state)
{
    image_destroy(image);
    ptx_module_destroy(module);
    image = NULL;
    module = NULL;
    return 0;
}

static void check_kinds(const struct code *code, const enum op_kind *kinds, size_t count)
{
    assert_int_equal(code->op_count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(code->ops[i].kind, kinds[i]);
}

#define ASSERT_KINDS(code, ...) \
    check_kinds(code, (enum op_kind[]){__VA_ARGS__}, COUNT_OF(((enum op_kind[]){__VA_ARGS__})))

static uint32_t constant_in(slot_t slot)
{
    assert_int_equal(slot_base(slot), BASE_CONSTANT);
    return *(const uint32_t *)(constant_rows() + slot_offset(slot));
}

static void indexing_becomes_one_multiply_add(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "cvt.s64.s32 wide0, index;"
                                               "shl.b64 wide1, wide0, 2;"
                                               "add.s64 wide2, pointer, wide1;"
                                               "st.u32 [wide2], index;");
    ASSERT_KINDS(code, OP_MAD_WIDE_S32, OP_STORE, OP_EXIT);
    assert_int_equal(constant_in(code->ops[0].arg[2]), 4);
}

static void a_product_that_is_read_twice_is_not_fused(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "mul.lo.s32 word0, index, 3;"
                                               "add.s32 word1, word0, index;"
                                               "st.v2.u32 [pointer], {word0, word1};");
    ASSERT_KINDS(code, OP_MUL_32, OP_ADD_32, OP_STORE, OP_EXIT);
}

static void a_product_is_not_fused_past_a_write_to_its_factor(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "mul.lo.s32 word0, index, 3;"
                                               "ld.u32 index, [pointer];"
                                               "add.s32 word1, word0, 1;"
                                               "st.u32 [pointer], word1;");
    ASSERT_KINDS(code, OP_MUL_32, OP_LOAD, OP_ADD_32, OP_STORE, OP_EXIT);
}

static void constants_fold_through_copies(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "mov.b32 word0, 6;"
                                               "mul.lo.s32 word1, word0, 7;"
                                               "st.u32 [pointer], word1;");
    ASSERT_KINDS(code, OP_STORE, OP_EXIT);
    assert_int_equal(constant_in(code->ops[0].arg[1]), 42);
}

static void an_unread_load_stays_because_it_may_fault(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "ld.u32 word0, [pointer]; add.s32 word1, word0, 1;");
    ASSERT_KINDS(code, OP_LOAD, OP_EXIT);
}

static void a_guard_absorbs_a_negation(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "not.pred p0, flag; @p0 st.u32 [pointer], index;");
    ASSERT_KINDS(code, OP_STORE, OP_EXIT);
    assert_int_equal(code->ops[0].guard_flip, UINT32_MAX);
}

static void only_an_aligned_word_inside_the_frame_skips_its_check(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "mov.u64 wide0, depot;"
                                               "cvta.local.u64 wide1, wide0;"
                                               "st.u32 [wide1+12], index;"
                                               "st.u32 [wide1+16], index;"
                                               "st.u32 [wide1+2], index;");
    ASSERT_KINDS(code, OP_LOCAL_ADDRESS, OP_STORE_FRAME, OP_STORE, OP_STORE, OP_EXIT);
    assert_int_equal(code->ops[1].offset, 12);
}

static void a_variable_is_written_even_if_nothing_reads_it(void **state)
{
    const struct code *code = lower(UNDER_DEBUGGER, "add.s32 word0, index, 1; mov.b32 named, word0;");
    ASSERT_KINDS(code, OP_ADD_32, OP_EXIT);

    uint32_t named;
    assert_true(ptx_find_register(code->function->source->body, "named", &named));
    assert_int_equal(code->ops[0].arg[0], code->registers[named].slot);
}

static const char two_lines[] = ".loc 1 1 0\n mul.lo.s32 word0, index, 3;"
                                ".loc 1 2 0\n add.s32 word1, word0, 1; st.u32 [pointer], word1;";

static void work_moves_between_lines_in_a_plain_run(void **state)
{
    ASSERT_KINDS(lower(PLAIN_RUN, two_lines), OP_MAD_32, OP_STORE, OP_EXIT);
}

static void work_stays_on_its_line_under_a_debugger(void **state)
{
    ASSERT_KINDS(lower(UNDER_DEBUGGER, two_lines), OP_MUL_32, OP_ADD_32, OP_STORE, OP_EXIT);
}

static void a_line_that_is_optimised_away_keeps_a_place_to_stop(void **state)
{
    const struct code *code = lower(UNDER_DEBUGGER, ".loc 1 1 0\n st.u32 [pointer], index;"
                                                    ".loc 1 2 0\n add.s32 word0, index, 1;"
                                                    ".loc 1 3 0\n st.u32 [pointer], index;");
    ASSERT_KINDS(code, OP_STORE, OP_LINE_MARK, OP_STORE, OP_EXIT);
    assert_true(code->ops[1].flags & OP_STARTS_LINE);
}

static void a_side_that_the_text_puts_last_is_laid_out_before_its_join(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "@flag bra RARE;"
                                               "JOIN: st.u32 [pointer], index; exit;"
                                               "RARE: ld.u32 index, [pointer]; bra JOIN;");
    // The last exit is the one that ends every body, which nothing reaches here.
    ASSERT_KINDS(code, OP_CONDITIONAL_JUMP, OP_JUMP, OP_LOAD, OP_STORE, OP_EXIT, OP_EXIT);
}

static void a_loop_is_laid_out_before_its_exit(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "TOP: @flag bra BODY;"
                                               "st.u32 [pointer], index; exit;"
                                               "BODY: ld.u32 index, [pointer]; bra TOP;");
    ASSERT_KINDS(code, OP_CONDITIONAL_JUMP, OP_JUMP, OP_LOAD, OP_JUMP_BACK, OP_STORE, OP_EXIT, OP_EXIT);
}

static void an_if_that_only_computes_is_a_short_branch(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "@flag bra JOIN;"
                                               "add.s32 index, index, 1;"
                                               "JOIN: st.u32 [pointer], index;");
    ASSERT_KINDS(code, OP_SHORT_BRANCH, OP_ADD_32, OP_STORE, OP_EXIT);
    assert_int_equal(code->ops[0].join_distance, 2);
}

static void a_register_that_one_path_leaves_unwritten_is_zeroed(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "ld.param.u64 pointer, [argument]; setp.eq.u64 flag, pointer, 0;"
                                               "@flag bra JOIN;"
                                               "ld.u32 index, [pointer];"
                                               "JOIN: st.u32 [pointer], index;");
    const struct op *store = &code->ops[code->op_count - 2];
    assert_int_equal(code->zeroed_count, 1);
    assert_int_equal(code->zeroed[0], store->arg[1]);
}

static void what_is_not_modelled_is_refused_by_name(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "frob.u32 index; add.odd.s32 index, index, 1; sured.b.add [pointer];");
    ASSERT_KINDS(code, OP_UNSUPPORTED, OP_UNSUPPORTED, OP_UNSUPPORTED, OP_EXIT);
    assert_string_equal(code->ops[0].refusal, "the PTX instruction 'frob.u32' cannot run: it is not modelled");
    assert_string_equal(code->ops[1].refusal,
                        "the PTX instruction 'add.odd.s32' cannot run: the modifier .odd is not modelled");
}

static void a_proxy_fence_is_an_ordinary_fence(void **state)
{
    const struct code *code = lower(PLAIN_RUN, "fence.proxy.async; fence.sc.cta;");
    ASSERT_KINDS(code, OP_FENCE, OP_FENCE, OP_EXIT);
    assert_true(code->ops[0].beyond_block);
    assert_false(code->ops[1].beyond_block);
}

static void every_kind_is_either_pure_or_has_an_effect(void **state)
{
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) {
        const struct op_effects *effects = &op_kind_effects[kind];
        bool has_effect = effects->reads_memory || effects->writes_memory || effects->jumps || effects->moves_lanes ||
                          effects->is_opaque;
        assert_int_not_equal(effects->is_pure, has_effect);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(indexing_becomes_one_multiply_add, release_code),
        cmocka_unit_test_teardown(a_product_that_is_read_twice_is_not_fused, release_code),
        cmocka_unit_test_teardown(a_product_is_not_fused_past_a_write_to_its_factor, release_code),
        cmocka_unit_test_teardown(constants_fold_through_copies, release_code),
        cmocka_unit_test_teardown(an_unread_load_stays_because_it_may_fault, release_code),
        cmocka_unit_test_teardown(a_guard_absorbs_a_negation, release_code),
        cmocka_unit_test_teardown(only_an_aligned_word_inside_the_frame_skips_its_check, release_code),
        cmocka_unit_test_teardown(a_variable_is_written_even_if_nothing_reads_it, release_code),
        cmocka_unit_test_teardown(work_moves_between_lines_in_a_plain_run, release_code),
        cmocka_unit_test_teardown(work_stays_on_its_line_under_a_debugger, release_code),
        cmocka_unit_test_teardown(a_line_that_is_optimised_away_keeps_a_place_to_stop, release_code),
        cmocka_unit_test_teardown(a_side_that_the_text_puts_last_is_laid_out_before_its_join, release_code),
        cmocka_unit_test_teardown(a_loop_is_laid_out_before_its_exit, release_code),
        cmocka_unit_test_teardown(an_if_that_only_computes_is_a_short_branch, release_code),
        cmocka_unit_test_teardown(a_register_that_one_path_leaves_unwritten_is_zeroed, release_code),
        cmocka_unit_test_teardown(what_is_not_modelled_is_refused_by_name, release_code),
        cmocka_unit_test_teardown(a_proxy_fence_is_an_ordinary_fence, release_code),
        cmocka_unit_test_teardown(every_kind_is_either_pure_or_has_an_effect, release_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
