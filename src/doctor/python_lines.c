#include "doctor/python_lines.h"

#include "base/encoding.h"
#include "binary/sources.h"

// What the lines so far say of the next.
struct python_reading {
    const char *open_quotes; // Those of a string that goes on from an earlier line, or null.
    unsigned open_brackets;
    bool follows_decorator; // Of a compiler.

    // The indentations of the outermost function, and of the outermost kernel, that the line is in. Each may be -1.
    long function, kernel;
};

static bool is_compilers_decorator(const char *code)
{
    return *code == '@' && (strstr(code, "jit") || strstr(code, "kernel") || strstr(code, "triton"));
}

static void begin_statement(struct python_reading *reading, const char *line)
{
    const char *code = line + strspn(line, " \t");
    if (strchr("#\r\n", *code))
        return;

    long indentation = code - line;
    if (indentation <= reading->function)
        reading->function = -1;
    if (indentation <= reading->kernel)
        reading->kernel = -1;

    bool is_definition = starts_with(code, "def ") || starts_with(code, "async def ");
    if (is_definition && reading->function < 0)
        reading->function = indentation;
    if (is_definition && reading->follows_decorator && reading->kernel < 0)
        reading->kernel = indentation;
    reading->follows_decorator = is_compilers_decorator(code) || (*code == '@' && reading->follows_decorator);
}

static const char *find_quotes(const char *at)
{
    static const char *const all_quotes[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t i = 0; i < COUNT_OF(all_quotes); i++)
        if (starts_with(at, all_quotes[i]))
            return all_quotes[i];
    return NULL;
}

static void follow_strings_and_brackets(struct python_reading *reading, const char *at)
{
    while (*at && (reading->open_quotes || *at != '#')) {
        const char *quotes = reading->open_quotes ? reading->open_quotes : find_quotes(at);
        if (quotes && starts_with(at, quotes)) {
            reading->open_quotes = reading->open_quotes ? NULL : quotes;
            at += strlen(quotes);
            continue;
        }

        if (!quotes && strchr("([{", *at))
            reading->open_brackets++;
        if (!quotes && strchr(")]}", *at) && reading->open_brackets)
            reading->open_brackets--;
        at += *at == '\\' && at[1] ? 2 : 1;
    }
}

static bool may_hold_device_code(const char *line)
{
    const char *code = line + strspn(line, " \t");
    return find_quotes(code) || strstr(code, "lambda") || strstr(code, "Kernel(") || strstr(code, "__global__");
}

static enum python_line_kind read_line(struct python_reading *reading, const char *line)
{
    bool starts_in_string = reading->open_quotes != NULL;
    if (!starts_in_string && !reading->open_brackets)
        begin_statement(reading, line);
    follow_strings_and_brackets(reading, line);

    bool has_long_string = starts_in_string || reading->open_quotes;
    if (has_long_string || reading->kernel >= 0 || reading->follows_decorator || may_hold_device_code(line))
        return PYTHON_LINE_FOR_DEVICE;
    return reading->function >= 0 ? PYTHON_LINE_IN_FUNCTION : PYTHON_LINE_ON_HOST;
}

enum python_line_kind classify_python_line(const struct executable *executable, const char *path, unsigned line)
{
    FILE *file = open_source(executable, path);
    if (!file)
        return PYTHON_LINE_UNKNOWN;

    struct python_reading reading = {.function = -1, .kernel = -1};
    enum python_line_kind kind = PYTHON_LINE_UNKNOWN;
    AUTO_FREE char *text = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    for (; number < line && getline(&text, &capacity, file) > 0; number++)
        kind = read_line(&reading, skip_byte_order_mark(text));

    fclose(file);
    return number == line ? kind : PYTHON_LINE_UNKNOWN;
}
