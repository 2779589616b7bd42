// The scout must test, knowingly pass, or refuse every instruction that uses memory.
#include "unit.h"

#include "scout/accesses.h"

// Classifies an opcode that has three operands, of which the first may be an address.
static enum scout_access access_of(const char *opcode, bool has_address)
{
    AUTO_ARENA struct arena arena = {0};
    struct ptx_operand operands[3] = {{.kind = has_address ? PTX_OPERAND_ADDRESS : PTX_OPERAND_REGISTER}};
    struct ptx_instruction instruction = {
        .parsed = ptx_opcode_parse(&arena, opcode, strlen(opcode)),
        .operands = operands,
        .operand_count = COUNT_OF(operands),
    };
    return scout_access_of(&instruction);
}

static void no_mnemonic_that_uses_memory_is_overlooked(void **state)
{
    AUTO_ARENA struct arena arena = {0};
    for (int mnemonic = PTX_UNKNOWN_MNEMONIC + 1; mnemonic < PTX_MNEMONIC_COUNT; mnemonic++) {
        const char *name = ptx_mnemonic_name(mnemonic);
        const struct ptx_opcode *opcode = ptx_opcode_parse(&arena, name, strlen(name));

        // A call's accesses are those of its callee.
        bool uses_memory = ptx_has_trait(opcode, PTX_READS_MEMORY | PTX_WRITES_MEMORY) && mnemonic != PTX_CALL;
        if (uses_memory && access_of(name, false) == SCOUT_ACCESS_NONE)
            fail_msg("the scout overlooks %s", name);
    }
}

static void an_unknown_instruction_with_an_address_is_refused(void **state)
{
    assert_int_equal(access_of("multimem.st.global.u32", true), SCOUT_ACCESS_UNSUPPORTED);
    assert_int_equal(access_of("add.u32", false), SCOUT_ACCESS_NONE);
}

static void bulk_forms_of_known_instructions_are_refused(void **state)
{
    assert_int_equal(access_of("st.global.u32", true), SCOUT_ACCESS_PLAIN);
    assert_int_equal(access_of("st.bulk.shared::cta", true), SCOUT_ACCESS_UNSUPPORTED);
    assert_int_equal(access_of("cp.async.ca.shared.global", true), SCOUT_ACCESS_ASYNC_COPY);
    assert_int_equal(access_of("cp.async.bulk.global.shared::cta.bulk_group", true), SCOUT_ACCESS_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mnemonic_that_uses_memory_is_overlooked),
        cmocka_unit_test(an_unknown_instruction_with_an_address_is_refused),
        cmocka_unit_test(bulk_forms_of_known_instructions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
