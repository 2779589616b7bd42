// Looks for a name among a frame's variables, and in the text of the program's sources.
#include "dap/program_names.h"

#include <ctype.h>

#include "binary/sources.h"
#include "debugger/session.h"
#include "debugger/stack.h"
#include "debugger/value.h"

size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

bool frame_has_variable_named(const struct frame *frame, const char *name)
{
    AUTO_ARENA struct arena arena = {0};

    // Evaluating finds members and globals too. In host code it would also find the C library's own names.
    if (frame->side == FRAME_DEVICE) {
        struct value value;
        struct error *error = frame_evaluate(frame, name, &arena, &value);
        bool has_value = !error;
        error_free(error);
        return has_value;
    }

    value_list variables = {0};
    frame_variables(frame, VARIABLES_DECLARED, &arena, &variables);
    bool is_found = false;
    VEC_EACH(variable, variables)
        if (string_equal(variable->name, name))
            is_found = true;
    VEC_FREE(variables);
    return is_found;
}

// A literal that is not closed ends with its line.
static const char *skip_literal(const char *code)
{
    char quote = *code++;
    for (; *code && *code != quote && *code != '\n'; code++)
        if (*code == '\\' && code[1])
            code++;
    return *code ? code + 1 : code;
}

// Passes one comment, literal, name or other character.
static const char *skip_token(const char *code)
{
    if (starts_with(code, "//"))
        return code + strcspn(code, "\n");
    if (starts_with(code, "/*")) {
        const char *end = strstr(code + 2, "*/");
        return end ? end + 2 : code + strlen(code);
    }
    if (*code == '"' || *code == '\'')
        return skip_literal(code);
    return code + MAX(name_length(code), 1);
}

// A file that cannot be read may use any name.
static bool source_uses_name(struct debugger *debugger, const char *path, const char *name)
{
    FILE *file = open_source(debugger_executable(debugger), path);
    if (!file)
        return true;

    AUTO_TEXT struct text content = {0};
    text_add_stream(&content, file);
    fclose(file);

    for (const char *code = text_string(&content); *code; code = skip_token(code))
        if (starts_with(code, name) && name_length(code) == strlen(name))
            return true;
    return false;
}

bool stack_sources_use_name(const struct frame *frame, const char *name)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack = {0};
    error_free(stack_of_thread(frame->debugger, frame->host_thread, ALL_FRAMES, &arena, &stack));

    for (size_t i = 0; i < stack.count; i++) {
        const struct frame *each = &stack.frames[i];
        if (each->is_users && source_uses_name(frame->debugger, each->position.file, name))
            return true;
    }
    return false;
}
