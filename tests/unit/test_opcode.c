// Opcodes as data.
#include "unit.h"

#include "ptx/module.h"

static struct arena arena;

static const struct ptx_opcode *parse(const char *text)
{
    return ptx_opcode_parse(&arena, text, strlen(text));
}

static int release_arena(void **state)
{
    arena_release(&arena);
    return 0;
}

static void a_load_has_its_space_vector_type_and_modifiers(void **state)
{
    const struct ptx_opcode *opcode = parse("ld.volatile.global.v4.f32");
    assert_int_equal(opcode->mnemonic, PTX_LD);
    assert_int_equal(opcode->space, PTX_GLOBAL);
    assert_int_equal(opcode->vector_length, 4);
    assert_int_equal(opcode->first_type, PTX_F32);
    assert_int_equal(opcode->word_count, 4);

    assert_true(ptx_has_modifier(opcode, PTX_MOD_VOLATILE));
    assert_false(ptx_has_modifier(opcode, PTX_MOD_RELAXED));
    assert_true(ptx_has_trait(opcode, PTX_READS_MEMORY));
    assert_false(ptx_has_trait(opcode, PTX_WRITES_MEMORY));
}

static void a_bare_mnemonic_has_the_defaults(void **state)
{
    const struct ptx_opcode *opcode = parse("ret");
    assert_int_equal(opcode->mnemonic, PTX_RET);
    assert_int_equal(opcode->space, PTX_GENERIC);
    assert_int_equal(opcode->vector_length, 1);
    assert_int_equal(opcode->last_type, PTX_NO_TYPE);
    assert_int_equal(opcode->word_count, 0);
}

static void a_qualifier_is_part_of_the_space_and_not_a_scope(void **state)
{
    const struct ptx_opcode *in_block = parse("atom.shared::cta.add.u32");
    assert_int_equal(in_block->space, PTX_SHARED);
    assert_false(ptx_has_modifier(in_block, PTX_MOD_CTA));

    const struct ptx_opcode *in_cluster = parse("atom.cta.shared::cluster.add.u32");
    assert_int_equal(in_cluster->space, PTX_SHARED);
    assert_true(ptx_has_modifier(in_cluster, PTX_MOD_CTA));
    assert_false(ptx_has_modifier(in_cluster, PTX_MOD_CLUSTER));
}

static void a_modifier_matches_whole_words_only(void **state)
{
    assert_false(ptx_has_modifier(parse("cp.async.bulk_group"), PTX_MOD_BULK));
    assert_false(ptx_has_modifier(parse("cvt.rni.s32.f32"), PTX_MOD_RN));
    assert_false(ptx_has_modifier(parse("ld.L2::128B.u32"), PTX_MOD_CACHE_HINT));
    assert_true(ptx_has_modifier(parse("ld.L2::cache_hint.u32"), PTX_MOD_CACHE_HINT));
}

static void a_conversion_has_two_types(void **state)
{
    const struct ptx_opcode *opcode = parse("cvt.rz.f16.s64");
    assert_int_equal(opcode->first_type, PTX_F16);
    assert_int_equal(opcode->last_type, PTX_S64);
    assert_true(ptx_names_rounding(opcode));
}

static void a_matrix_instruction_has_its_shape(void **state)
{
    const struct ptx_opcode *opcode = parse("wmma.mma.sync.aligned.row.col.m32n8k16.f32.f32");
    assert_int_equal(opcode->shape.m, 32);
    assert_int_equal(opcode->shape.n, 8);
    assert_int_equal(opcode->shape.k, 16);
    assert_int_equal(parse("ldmatrix.m8n8.x4.b16")->shape.k, 0);
}

static void an_unknown_mnemonic_keeps_its_text_and_has_no_traits(void **state)
{
    const struct ptx_opcode *opcode = parse("ldx.global.u32");
    assert_int_equal(opcode->mnemonic, PTX_UNKNOWN_MNEMONIC);
    assert_int_equal(opcode->traits, 0);
    assert_string_equal(opcode->text, "ldx.global.u32");
}

static void every_mnemonic_is_found_by_its_own_name(void **state)
{
    for (int mnemonic = PTX_UNKNOWN_MNEMONIC + 1; mnemonic < PTX_MNEMONIC_COUNT; mnemonic++)
        assert_int_equal(parse(ptx_mnemonic_name(mnemonic))->mnemonic, mnemonic);
}

static void only_a_reducing_barrier_writes_its_first_operand(void **state)
{
    assert_false(ptx_writes_first_operand(parse("bar.sync")));
    assert_true(ptx_writes_first_operand(parse("bar.red.popc.u32")));
    assert_true(ptx_writes_first_operand(parse("add.s32")));
}

static void instructions_share_an_opcode_however_it_is_spaced(void **state)
{
    static const char text[] = ".version 8.0\n.func f() { .reg .b32 a; add.s32 a, a, 1; add .s32 a, a, 2; }";
    struct ptx_module *module;
    assert_null(ptx_parse(copy_string(text), strlen(text), &module));
    struct ptx_function *function = module->functions.items[0];
    assert_null(ptx_parse_body(function));

    const struct ptx_instruction *instructions = function->body->instructions;
    assert_string_equal(instructions[0].parsed->text, "add.s32");
    assert_ptr_equal(instructions[0].parsed, instructions[1].parsed);
    ptx_module_destroy(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_has_its_space_vector_type_and_modifiers),
        cmocka_unit_test(a_bare_mnemonic_has_the_defaults),
        cmocka_unit_test(a_qualifier_is_part_of_the_space_and_not_a_scope),
        cmocka_unit_test(a_modifier_matches_whole_words_only),
        cmocka_unit_test(a_conversion_has_two_types),
        cmocka_unit_test(a_matrix_instruction_has_its_shape),
        cmocka_unit_test(an_unknown_mnemonic_keeps_its_text_and_has_no_traits),
        cmocka_unit_test(every_mnemonic_is_found_by_its_own_name),
        cmocka_unit_test(only_a_reducing_barrier_writes_its_first_operand),
        cmocka_unit_test(instructions_share_an_opcode_however_it_is_spaced),
    };
    return cmocka_run_group_tests(tests, NULL, release_arena);
}
