// The code that truly belongs to a closing brace destroys something, jumps or returns. A capture does none of those.
#include "debugger/host/borrowed_lines.h"

#include "binary/sources.h"
#include "debugger/host/requests.h"
#include "debugger/state.h"

// The captures of one lambda take fewer bytes of code than this.
enum { MOST_BYTES = 2048 };

static bool is_closing_brace(const struct debugger *debugger, struct source_position position)
{
    FILE *file = open_source(&debugger->executable, position.file);
    if (!file)
        return false;

    AUTO_TEXT struct text line = {0};
    bool has_line = read_source_line(file, position.line, &line);
    fclose(file);

    const char *text = skip_spaces(text_string(&line));
    if (!has_line || *text != '}')
        return false;
    const char *rest = text + strspn(text, "}); \t");
    return !*rest || *rest == '/';
}

// Such as "call 0x1067e <_ZN6HandleD2Ev>". A destructor's name may also come demangled.
static bool could_copy_capture(const char *instruction)
{
    if (starts_with(instruction, "call"))
        return !strchr(instruction, '~') && !strstr(instruction, "D1Ev") && !strstr(instruction, "D2Ev");
    return word_index("ret|retq|leave|leaveq|pop|jmp|jmpq", instruction, strcspn(instruction, " ")) < 0;
}

bool host_line_is_borrowed(struct debugger *debugger, const struct host_frame *frame)
{
    if (!frame->position.file || !is_closing_brace(debugger, frame->position))
        return false;

    // This mode gives the instructions in the order of their addresses, grouped by line.
    json_auto_t *results = NULL;
    error_free(host_ask(debugger, &results, "-data-disassemble -s 0x%lx -e 0x%lx -- 4", frame->address,
                        frame->address + MOST_BYTES));
    const json_t *groups = json_object_get(results, "asm_insns");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const json_t *instructions = json_object_get(group, "line_asm_insn");
        if (json_array_size(instructions) && !mi_is(group, "fullname", frame->position.file))
            return true;
        if (json_array_size(instructions) && mi_number(group, "line") != frame->position.line)
            return mi_number(group, "line") < frame->position.line;

        for (size_t j = 0; j < json_array_size(instructions); j++)
            if (!could_copy_capture(mi_text_or(json_array_get(instructions, j), "inst", "")))
                return false;
    }
    return false;
}
