// The command language apart from any running program: its sinks, its tables, and what the interpreter gives back.
#include "commands/builtin/tables.h"
#include "commands/completion.h"
#include "commands/interpreter.h"
#include "commands/wording/table.h"
#include "debugger/session.h"
#include "unit.h"

// An interpreter for a program that is never started, with what its last command wrote.
struct command_fixture {
    struct debugger *debugger;
    struct interpreter *interpreter;
    struct text output;
    struct text errors;
};

static int create_fixture(void **state)
{
    struct command_fixture *fixture = NEW(struct command_fixture);
    struct device_options options = {.kind = ON_CPU, .gpus = 1, .threads = 1};
    assert_null(debugger_create("true", options, (struct listener){0}, &fixture->debugger));

    fixture->interpreter = interpreter_create(fixture->debugger);
    *state = fixture;
    return 0;
}

static int destroy_fixture(void **state)
{
    struct command_fixture *fixture = *state;
    interpreter_destroy(fixture->interpreter);
    debugger_destroy(fixture->debugger);
    text_release(&fixture->output);
    text_release(&fixture->errors);
    free(fixture);
    return 0;
}

static struct command_result execute(struct command_fixture *fixture, const char *line)
{
    text_release(&fixture->output);
    text_release(&fixture->errors);

    struct sink output = sink_to_text(&fixture->output);
    struct sink errors = sink_to_text(&fixture->errors);
    return interpreter_execute(fixture->interpreter, line, (struct command_sinks){&output, &errors});
}

static void a_sink_shows_control_characters_unless_written_raw(void **state)
{
    AUTO_TEXT struct text text = {0};
    struct sink sink = sink_to_text(&text);
    sink_print(&sink, "%s", "a\033[2J\t\x7f\n");
    sink_write(&sink, "\033");
    assert_string_equal(text_string(&text), "a\\033[2J\t\\177\n\033");
}

static void a_style_is_coloured_only_if_the_sink_takes_colour(void **state)
{
    AUTO_TEXT struct text text = {0};
    struct sink sink = sink_to_text(&text);
    sink_print_styled(&sink, STYLE_FILE, "a.cu");

    sink.takes_colour = true;
    sink_print_styled(&sink, STYLE_FILE, "b.cu");
    sink_print(&sink, ":7");
    assert_string_equal(text_string(&text), "a.cu\033[32mb.cu\033[m:7");
}

static void a_table_is_as_wide_as_its_widest_cells(void **state)
{
    AUTO_TABLE struct text_table table = table_with_titles("N|Name");
    table_start_row(&table, true);
    table_add_cell(&table, "100");
    table_add_cell(&table, "a");

    AUTO_TEXT struct text text = {0};
    struct sink sink = sink_to_text(&text);
    table_print(&table, &sink);
    assert_string_equal(text_string(&text), "  N    Name\n"
                                            "* 100  a\n");
}

static void assert_finds(const struct command_table *tables, const char *word, const struct command *expected)
{
    const struct command *found = NULL;
    assert_null(command_find(tables, word, strlen(word), &found));
    assert_ptr_equal(found, expected);
}

static void assert_all_are_reachable(const struct command_table *tables)
{
    for (const struct command_table *table = tables; table->commands; table++) {
        for (const struct command *command = table->commands; command->name; command++) {
            assert_non_null(command->run);
            assert_non_null(command->help);
            assert_finds(tables, command->name, command);

            AUTO_FREE char *aliases = command->aliases ? copy_string(command->aliases) : NULL;
            for (char *rest = aliases; rest;)
                assert_finds(tables, strsep(&rest, "|"), command);
        }
    }
}

static void no_name_or_alias_hides_another(void **state)
{
    assert_all_are_reachable(command_tables);
    assert_all_are_reachable(info_tables);
}

static void every_command_has_a_syntax_for_help(void **state)
{
    for (const struct command_table *table = command_tables; table->commands; table++)
        for (const struct command *command = table->commands; command->name; command++)
            assert_non_null(command->syntax);
}

static void a_name_can_be_cut_short_while_it_stays_unique(void **state)
{
    assert_string_equal(command_full_name("backt 3"), "backtrace");
    assert_string_equal(command_full_name("p/x 1"), "print");
    assert_string_equal(command_full_name("dis"), "disable");
    assert_null(command_full_name("rev"));
}

static enum error_kind kind_of_failure(const char *word)
{
    const struct command *command;
    struct error *error = command_find(command_tables, word, strlen(word), &command);
    assert_non_null(error);

    enum error_kind kind = error->kind;
    error_free(error);
    return kind;
}

static void only_a_word_that_matches_nothing_is_left_for_gdb(void **state)
{
    assert_int_equal(kind_of_failure("jump"), ERROR_UNKNOWN_COMMAND);
    assert_int_equal(kind_of_failure("rev"), ERROR_OTHER);
    assert_int_equal(kind_of_failure("detach"), ERROR_OTHER);
}

static void results_and_errors_go_to_their_own_sinks(void **state)
{
    struct command_fixture *fixture = *state;
    assert_true(execute(fixture, "brek").failed);
    assert_string_equal(text_string(&fixture->output), "");
    assert_string_equal(text_string(&fixture->errors), "Undefined command: \"brek\". Did you mean \"break\"?\n");

    assert_false(execute(fixture, "  print 6 * 7\n").failed);
    assert_string_equal(text_string(&fixture->output), "$1 = 42\n");
    assert_string_equal(text_string(&fixture->errors), "");
}

static void quitting_is_left_to_the_front_end(void **state)
{
    struct command_result result = execute(*state, "quit 259");
    assert_true(result.quit);
    assert_int_equal(result.exit_status, 3);

    assert_false(execute(*state, "echo").quit);
}

static void an_empty_line_repeats_only_a_command_that_repeats(void **state)
{
    struct command_fixture *fixture = *state;
    execute(fixture, "p 1");
    assert_string_equal(interpreter_repeat_line(fixture->interpreter), "p 1");

    execute(fixture, "echo a");
    assert_string_equal(interpreter_repeat_line(fixture->interpreter), "");
}

static void program_arguments_are_split_as_by_a_shell(void **state)
{
    struct command_fixture *fixture = *state;
    assert_false(execute(fixture, "set args one 'and two'").failed);

    char *const *arguments = interpreter_program_arguments(fixture->interpreter);
    assert_string_equal(arguments[0], "one");
    assert_string_equal(arguments[1], "and two");
    assert_null(arguments[2]);
}

static void the_word_after_info_completes_from_its_own_tables(void **state)
{
    struct command_fixture *fixture = *state;
    struct completions completions = complete_line(fixture->interpreter, "info hi");
    assert_int_equal(completions.typed_length, 2);
    assert_int_equal(completions.matches.count, 1);
    assert_string_equal(completions.matches.items[0], "history");
    completions_release(&completions);
}

#define WITH_INTERPRETER(test) cmocka_unit_test_setup_teardown(test, create_fixture, destroy_fixture)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sink_shows_control_characters_unless_written_raw),
        cmocka_unit_test(a_style_is_coloured_only_if_the_sink_takes_colour),
        cmocka_unit_test(a_table_is_as_wide_as_its_widest_cells),
        cmocka_unit_test(no_name_or_alias_hides_another),
        cmocka_unit_test(every_command_has_a_syntax_for_help),
        cmocka_unit_test(a_name_can_be_cut_short_while_it_stays_unique),
        cmocka_unit_test(only_a_word_that_matches_nothing_is_left_for_gdb),
        WITH_INTERPRETER(results_and_errors_go_to_their_own_sinks),
        WITH_INTERPRETER(quitting_is_left_to_the_front_end),
        WITH_INTERPRETER(an_empty_line_repeats_only_a_command_that_repeats),
        WITH_INTERPRETER(program_arguments_are_split_as_by_a_shell),
        WITH_INTERPRETER(the_word_after_info_completes_from_its_own_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
