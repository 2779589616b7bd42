// Picks the line of a compiler's or a linker's output that says what is wrong.
#include "dap/build_errors.h"

#include "base/text.h"

static const char missing_code_advice[] =
    "Define it, or add its source file or library to \"nvccArgs\", as in [\"other.cu\", \"-lcublas\"].";
static const char missing_device_code_advice[] = "Define it, or add \"-rdc=true\" and its source file to \"nvccArgs\".";
static const char missing_library_advice[] = "Check the library's name, or add its folder to \"nvccArgs\" with -L.";

// The host's linker does not call its errors errors. Only its last line does, and that gives no cause.
static const struct cause_mark {
    const char *text;
    const char *advice;    // It may be null.
    bool starts_the_cause; // What is before it on its line is only the linker's name, or a temporary file's.
} cause_marks[] = {
    {"undefined reference to `main'", "A file that is debugged by itself needs a main function.", true},
    {"undefined reference to", missing_code_advice, true},
    {"undefined symbol:", missing_code_advice, true},
    {"Undefined reference to", missing_device_code_advice, true},
    {"Unresolved extern function", missing_device_code_advice, true},
    {"multiple definition of", NULL, true},
    {"cannot find -l", missing_library_advice, true},
    {"ld: cannot", NULL, true},
    {": error"},
    {" error:"},
    {" error   :"},
    {" fatal   :"},
};

static const struct cause_mark *find_mark(const char *line)
{
    // A line that starts with a space quotes the user's code, and collect2 only repeats that the linker has failed.
    if (*line == ' ' || starts_with(line, "collect2"))
        return NULL;

    for (size_t i = 0; i < COUNT_OF(cause_marks); i++)
        if (strstr(line, cause_marks[i].text))
            return &cause_marks[i];
    return NULL;
}

static char *word_cause(const char *source_path, const char *line, const struct cause_mark *mark)
{
    // The line usually starts with the source's path, of which the file's name is enough.
    size_t folder_length = (size_t)(base_name(source_path) - source_path);
    if (mark->starts_the_cause)
        line = strstr(line, mark->text);
    else if (strncmp(line, source_path, folder_length) == 0)
        line += folder_length;

    struct text cause = {0};
    text_add(&cause, line);
    if (mark->advice)
        text_format(&cause, ". %s", mark->advice);
    return text_take(&cause);
}

char *explain_build_failure(const char *source_path, const char *messages)
{
    AUTO_FREE char *copy = copy_string(messages);
    for (char *rest = copy; rest;) {
        const char *line = strsep(&rest, "\n");
        const struct cause_mark *mark = find_mark(line);
        if (mark)
            return word_cause(source_path, line, mark);
    }

    if (!*messages)
        return copy_string("The compiler failed, and gave no reason.");
    return strndup(messages, strcspn(messages, "\n"));
}
