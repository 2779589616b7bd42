// Which register holds a variable, given a location list that follows the text and not the control flow.
//
// As in nvcc's output, a list's entries begin at labels. There is no source. Each expected register was worked out by
// following the paths of the PTX by hand.
#include "unit.h"

#include "base/text.h"
#include "ptx/flow.h"
#include "symbols/liveness.h"

static struct ptx_module *module;
static struct symbols *symbols;
static const struct ptx_body *body;
static claim_list claims;

static void parse_kernel(const char *instructions)
{
    struct text text = {0};
    text_format(&text,
                ".version 8.0\n.target sm_90\n.address_size 64\n.entry kernel() {\n"
                ".reg .b32 %%r<8>; .reg .b64 %%rd<2>; .reg .pred %%p<2>;\n%s\n$end: ret;\n}\n",
                instructions);

    size_t size = text.length;
    assert_null(ptx_parse(text_take(&text), size, &module));
    assert_null(ptx_parse_body(module->functions.items[0]));
    body = module->functions.items[0]->body;
    symbols = symbols_create(module);
}

static int release_kernel(void **state)
{
    symbols_destroy(symbols);
    VEC_FREE(claims);
    return 0;
}

static uint32_t label_address(const char *label)
{
    AUTO_TEXT struct text definition = {0};
    text_format(&definition, "%s:", label);
    const char *found = strstr(module->text, definition.bytes);
    assert_non_null(found);
    return (uint32_t)(found - module->text);
}

static uint32_t register_index(const char *name)
{
    uint32_t index = NO_REGISTER;
    if (name)
        assert_true(ptx_find_register(body, name, &index));
    return index;
}

// Adds an entry to the variable's location list. A null register stands for a place that is no register.
static void list(const char *begin, const char *reg)
{
    struct location location = reg ? register_location(register_index(reg)) : absent_location("elsewhere");
    VEC_PUSH(claims, {location, first_instruction_from(body, label_address(begin))});
}

static void survey_registers(struct register_facts *facts)
{
    register_list written = {0};
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        ptx_written_registers(&body->instructions[i], &written);
        VEC_EACH(reg, written)
            facts[*reg] = (struct register_facts){.writes = facts[*reg].writes + 1, .writer = i, .is_kept = true};
    }
    VEC_FREE(written);
}

// The variable's register, just before the instruction that follows the label.
static uint32_t holder_at(const char *label)
{
    AUTO_FREE struct register_facts *facts = NEW_ARRAY(struct register_facts, body->register_count);
    survey_registers(facts);

    struct variable_evidence evidence = {symbols_scope(symbols, module->functions.items[0], 0), facts, claims,
                                         .type = type_builtin("int")};
    AUTO_FREE struct holding *holdings = find_holdings(&evidence);

    uint32_t holder = holdings[first_instruction_from(body, label_address(label))].holder;
    return holder < body->register_count ? holder : NO_REGISTER;
}

#define assert_holder(label, reg) assert_int_equal(holder_at(label), register_index(reg))
#define assert_no_holder(label) assert_int_equal(holder_at(label), NO_REGISTER)

static void straight_code_follows_the_list(void **state)
{
    parse_kernel("$start:  mov.u32 %r1, 1;"
                 "$first:  add.u32 %r2, %r1, 1;"
                 "$second: st.u32 [%rd1], %r2;");
    list("$first", "%r1");
    list("$second", "%r2");

    assert_no_holder("$start");
    assert_holder("$first", "%r1");
    assert_holder("$second", "%r2");
}

// x = 0; if (c) x = 1; use(x);
static void a_join_keeps_the_copy_that_both_paths_made(void **state)
{
    parse_kernel("        mov.u32 %r1, 0;"
                 "$zero:  mov.u32 %r3, %r1;"
                 "        @!%p1 bra $join;"
                 "        mov.u32 %r2, 1;"
                 "$one:   mov.u32 %r3, %r2;"
                 "$join:  st.u32 [%rd1], %r3;"
                 "$later: st.u32 [%rd1], %r3;");
    list("$zero", "%r1");
    list("$one", "%r2");
    list("$later", "%r3");

    assert_holder("$one", "%r2");
    assert_holder("$join", "%r3");
}

static void paths_with_no_register_in_common_give_none(void **state)
{
    parse_kernel("       mov.u32 %r1, 0;"
                 "$zero: @!%p1 bra $join;"
                 "       mov.u32 %r2, 1;"
                 "$one:  st.u32 [%rd1], %r2;"
                 "$join: st.u32 [%rd1], %r5;");
    list("$zero", "%r1");
    list("$one", "%r2");

    assert_no_holder("$join");
}

static void an_else_branch_does_not_see_the_assignment_above_it(void **state)
{
    parse_kernel("       mov.u32 %r1, 0;"
                 "$zero: @!%p1 bra $else;"
                 "       mov.u32 %r2, 1;"
                 "$one:  bra $end;"
                 "$else: st.u32 [%rd1], %r1;");
    list("$zero", "%r1");
    list("$one", "%r2");

    assert_holder("$else", "%r1");
}

// for (i = 0; c; i++) body(i);  At $head the list still names %r1, which is zero on every lap.
static void a_loop_head_has_the_register_of_this_lap(void **state)
{
    parse_kernel("       mov.u32 %r1, 0;"
                 "$zero: mov.u32 %r4, %r1;"
                 "$head: @!%p1 bra $end;"
                 "$body: add.u32 %r3, %r4, 1;"
                 "$next: mov.u32 %r4, %r3;"
                 "       bra $head;");
    list("$zero", "%r1");
    list("$body", "%r4");
    list("$next", "%r3");

    assert_holder("$head", "%r4");
    assert_holder("$next", "%r3");
    assert_holder("$end", "%r4");
}

static void a_guarded_copy_is_no_holder(void **state)
{
    parse_kernel("       mov.u32 %r1, 0;"
                 "$zero: @%p1 mov.u32 %r3, %r1;"
                 "       @!%p1 bra $join;"
                 "       mov.u32 %r2, 1;"
                 "$one:  mov.u32 %r3, %r2;"
                 "$join: st.u32 [%rd1], %r3;");
    list("$zero", "%r1");
    list("$one", "%r2");

    assert_no_holder("$join");
}

static size_t count_written(uint32_t instruction)
{
    register_list written = {0};
    ptx_written_registers(&body->instructions[instruction], &written);
    size_t count = written.count;
    VEC_FREE(written);
    return count;
}

// x = 0; x += 5;  Both values are in %r1, so the list has one entry for them.
static void a_write_inside_an_entry_is_an_assignment(void **state)
{
    parse_kernel("        mov.u32 %r1, 0;"
                 "$zero:  mov.u32 %r2, %r1;"
                 "        add.u32 %r1, %r1, 5;"
                 "$five:  st.u32 [%rd1], %r1;"
                 "$later: st.u32 [%rd1], %r2;");
    list("$later", "%r2"); // This is listed first, so that the stale copy would be preferred if it were kept.
    list("$zero", "%r1");

    assert_holder("$five", "%r1");
}

static void every_part_of_a_vector_is_written(void **state)
{
    parse_kernel("ld.v2.u32 {%r2, %r1}, [%rd1];");
    assert_int_equal(count_written(0), 2);
}

static void a_first_operand_may_be_only_read(void **state)
{
    parse_kernel("st.shared.u32 [%r1], %r2;"
                 "bar.sync %r1;"
                 "nanosleep.u32 %r1;"
                 "bar.red.popc.u32 %r1, 0, %p1;");

    for (uint32_t i = 0; i < 3; i++)
        assert_int_equal(count_written(i), 0);
    assert_int_equal(count_written(3), 1);
}

static void every_target_of_a_jump_table_is_followed(void **state)
{
    parse_kernel("        mov.u32 %r1, 0;"
                 "$table: .branchtargets $left, $right;"
                 "$zero:  brx.idx %r5, $table;"
                 "$left:  mov.u32 %r2, 1;"
                 "$one:   exit;"
                 "$right: st.u32 [%rd1], %r1;");
    list("$zero", "%r1");
    list("$one", "%r2");

    assert_holder("$left", "%r1");
    assert_holder("$right", "%r1");
}

static void an_entry_that_names_no_register_ends_all_holders(void **state)
{
    parse_kernel("            mov.u32 %r1, 0;"
                 "$zero:      st.u32 [%rd1], %r1;"
                 "$elsewhere: st.u32 [%rd1], %r1;");
    list("$zero", "%r1");
    list("$elsewhere", NULL);

    assert_no_holder("$elsewhere");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(straight_code_follows_the_list, release_kernel),
        cmocka_unit_test_teardown(a_join_keeps_the_copy_that_both_paths_made, release_kernel),
        cmocka_unit_test_teardown(paths_with_no_register_in_common_give_none, release_kernel),
        cmocka_unit_test_teardown(an_else_branch_does_not_see_the_assignment_above_it, release_kernel),
        cmocka_unit_test_teardown(a_loop_head_has_the_register_of_this_lap, release_kernel),
        cmocka_unit_test_teardown(a_guarded_copy_is_no_holder, release_kernel),
        cmocka_unit_test_teardown(a_write_inside_an_entry_is_an_assignment, release_kernel),
        cmocka_unit_test_teardown(every_part_of_a_vector_is_written, release_kernel),
        cmocka_unit_test_teardown(a_first_operand_may_be_only_read, release_kernel),
        cmocka_unit_test_teardown(every_target_of_a_jump_table_is_followed, release_kernel),
        cmocka_unit_test_teardown(an_entry_that_names_no_register_ends_all_holders, release_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
