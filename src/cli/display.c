// How frames, variables and lines look.
#include <unistd.h>

#include "cli/cli.h"
#include "debugger/views.h"

bool takes_colour(FILE *stream)
{
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(fileno(stream)) && terminal && !string_equal(terminal, "dumb") && !(refusal && *refusal);
}

void say(FILE *stream, enum style style, const char *format, ...)
{
    static const char *const colours[] = {"", "33", "32", "36", "1;31", "2"};
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    if (stream == stderr) // So that the two stay in order when they go to one place.
        fflush(stdout);
    AUTO_TEXT struct text shown = {0};
    bool coloured = style != STYLE_PLAIN && takes_colour(stream);
    if (coloured)
        text_format(&shown, "\033[%sm", colours[style]);
    for (const unsigned char *at = (const unsigned char *)text_string(&text); *at; at++) {
        bool is_control = (*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f ||
                          (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0);
        text_format(&shown, is_control ? "\\%03o" : "%c", *at);
    }
    text_add(&shown, coloured ? "\033[m" : "");
    fputs(text_string(&shown), stream);
}

void print_variable(const struct variable *variable, const struct environment *environment, bool brief, FILE *stream)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text value = {0};
    struct error *error = expression_format(expression_of_variable(variable, environment, &arena), environment->subject,
                                            (struct format){.brief = brief}, &value);
    if (error)
        text_format(&value, "<error: %s>", error_to_arena(error, &arena));
    say(stream, STYLE_VARIABLE, "%s", variable->name);
    say(stream, STYLE_PLAIN, brief ? "=%s" : " = %s\n", text_string(&value));
}

static void print_arguments(FILE *stream, const struct environment *environment)
{
    variable_list variables = {0};
    const char *separator = "";
    scope_variables(environment->scope, &variables);
    fputs(" (", stream);
    VEC_EACH(variable, variables) {
        if (variable->is_parameter) {
            fputs(separator, stream);
            print_variable(variable, environment, true, stream);
            separator = ", ";
        }
    }
    fputs(")", stream);
    VEC_FREE(variables);
}

void print_position(FILE *stream, struct source_position position)
{
    say(stream, STYLE_FILE, "%s", base_name(position.file));
    fprintf(stream, ":%u", position.line);
}

void print_frame(FILE *stream, const struct stack_frame *frame, const struct environment *environment)
{
    say(stream, STYLE_FUNCTION, "%s", frame->scope.routine->name);
    if (environment)
        print_arguments(stream, environment);
    if (frame->position.file) {
        fputs(" at ", stream);
        print_position(stream, frame->position);
    }
    fputs("\n", stream);
}

static void print_instruction(const struct stack_frame *frame)
{
    const struct ptx_module *module = frame->call.function->module;
    const struct ptx_instruction *instruction = &frame->call.function->body->instructions[frame->call.instruction];
    AUTO_TEXT struct text text = {0};
    instruction_text(frame->scope, &text);
    say(stdout, STYLE_QUIET, "ptx:%u", ptx_text_line(module, instruction->address));
    say(stdout, STYLE_PLAIN, "\t%s\n", text_string(&text));
}

void print_current_line(struct cli *cli, bool with_instruction)
{
    const struct stack_frame *frames;
    size_t count;
    error_free(debugger_frames(cli->debugger, &frames, &count));
    cli->listed_next.file = NULL;
    const struct host_frame *host = debugger_host_frame(cli->debugger);
    if (!count && !host)
        return;
    const struct stack_frame *frame = host ? NULL : &frames[debugger_selected_frame(cli->debugger)];
    struct source_position position = host ? host->position : frame->position;
    if (position.file && !print_source(cli, position.file, position.line, position.line))
        say(stdout, STYLE_PLAIN, "%u\tin %s\n", position.line, position.file);
    if (host && with_instruction)
        cli_report(cli, pass_to_gdb(cli, "x/i $pc"));
    else if (!host && (with_instruction || !position.file))
        print_instruction(frame);
}

void print_coordinates(FILE *stream, struct dim3 block, struct dim3 thread)
{
    fprintf(stream, "block (%u,%u,%u), thread (%u,%u,%u)", block.x, block.y, block.z, thread.x, thread.y, thread.z);
}
