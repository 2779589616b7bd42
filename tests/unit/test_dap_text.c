// The text that the DAP server reads from an editor: base64, program arguments and paths.
#include "dap/base64.h"
#include "dap/paths.h"
#include "dap/words.h"
#include "unit.h"

// The test vectors of RFC 4648, section 10.
static const struct {
    const char *bytes, *digits;
} base64_vectors[] = {
    {"", ""},
    {"f", "Zg=="},
    {"fo", "Zm8="},
    {"foo", "Zm9v"},
    {"foob", "Zm9vYg=="},
    {"fooba", "Zm9vYmE="},
    {"foobar", "Zm9vYmFy"},
};

static void base64_follows_the_standard(void **state)
{
    for (size_t i = 0; i < COUNT_OF(base64_vectors); i++) {
        AUTO_TEXT struct text digits = {0};
        base64_encode((const uint8_t *)base64_vectors[i].bytes, strlen(base64_vectors[i].bytes), &digits);
        assert_string_equal(text_string(&digits), base64_vectors[i].digits);

        AUTO_TEXT struct text bytes = {0};
        assert_null(base64_decode(base64_vectors[i].digits, &bytes));
        assert_string_equal(text_string(&bytes), base64_vectors[i].bytes);
    }
}

static void base64_refuses_foreign_digits_and_half_bytes(void **state)
{
    static const char *const malformed[] = {"Zm9v!", "Zg==Zg==", "Zm9vY"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        AUTO_TEXT struct text bytes = {0};
        struct error *error = base64_decode(malformed[i], &bytes);
        assert_non_null(error);
        error_free(error);
    }
}

static void redirections_are_taken_out_of_the_arguments_unless_quoted(void **state)
{
    json_auto_t *configuration = json_pack("{s:s}", "args", "one '> two' <in.txt three >>out.txt");
    AUTO_ARENA struct arena arena = {0};
    word_list words = {0};
    struct redirections redirections = {0};
    assert_null(read_program_arguments(configuration, &arena, &words, &redirections));

    assert_int_equal(words.count, 3);
    assert_string_equal(words.items[0], "one");
    assert_string_equal(words.items[1], "> two");
    assert_string_equal(words.items[2], "three");

    assert_string_equal(redirections.input, "in.txt");
    assert_string_equal(redirections.output, "out.txt");
    assert_true(redirections.appends);
    VEC_FREE(words);
}

static void windows_paths_and_uris_lead_into_wsl(void **state)
{
    static const struct {
        const char *editor_path, *local_path;
    } cases[] = {
        {"Q:\\work\\a.cu", "/mnt/q/work/a.cu"},
        {"file:///q%3A/my%20work/a.cu", "/mnt/q/my work/a.cu"},
        {"\\\\wsl.localhost\\Ubuntu\\nowhere\\a.cu", "/nowhere/a.cu"},
        {"file://localhost/nowhere/a.cu", "/nowhere/a.cu"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct paths paths = {0};
        AUTO_FREE char *path = path_on_this_machine(&paths, cases[i].editor_path);
        assert_string_equal(path, cases[i].local_path);
    }
}

static void the_longest_mapped_folder_wins_and_only_at_a_separator(void **state)
{
    json_auto_t *folders = json_pack("{s:s, s:s}", "/nowhere", "/short", "/nowhere/lib", "Q:\\long");
    struct paths paths = {0};
    paths_set_folders(&paths, folders);

    AUTO_FREE char *inside = path_for_editor(&paths, "/nowhere/lib/sub/a.cu");
    assert_string_equal(inside, "Q:\\long\\sub\\a.cu");
    AUTO_FREE char *beside = path_for_editor(&paths, "/nowhere/library/a.cu");
    assert_string_equal(beside, "/short/library/a.cu");
    paths_release(&paths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_follows_the_standard),
        cmocka_unit_test(base64_refuses_foreign_digits_and_half_bytes),
        cmocka_unit_test(redirections_are_taken_out_of_the_arguments_unless_quoted),
        cmocka_unit_test(windows_paths_and_uris_lead_into_wsl),
        cmocka_unit_test(the_longest_mapped_folder_wins_and_only_at_a_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
