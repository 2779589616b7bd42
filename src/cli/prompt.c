// Reads commands: with a line editor at a terminal, and plainly from anything else.
#include "cli/prompt.h"

#include <errno.h>
#include <unistd.h>

#include "cli/line_editor.h"
#include "cli/terminal.h"
#include "debugger/motion/travel.h"

static const char *prompt_text(struct prompt *prompt)
{
    if (interpreter_awaits_more(prompt->interpreter))
        return ">";

    const struct timeline_entry *past = debugger_past_launch(interpreter_debugger(prompt->interpreter));
    if (!past)
        return "(warpstep) ";
    snprintf(prompt->text, sizeof prompt->text, "(warpstep, past launch %lu) ", past->launch_number);
    return prompt->text;
}

static struct command_sinks terminal_sinks(void)
{
    return (struct command_sinks){.output = standard_output(), .errors = standard_error()};
}

static void record_result(struct prompt *prompt, struct command_result result)
{
    if (result.failed)
        prompt->has_failed = true;
    if (result.quit) {
        prompt->has_quit = true;
        prompt->exit_status = result.exit_status;
    }
}

void prompt_execute(struct prompt *prompt, const char *line)
{
    record_result(prompt, interpreter_execute(prompt->interpreter, line, terminal_sinks()));
}

void prompt_execute_file(struct prompt *prompt, const char *path)
{
    record_result(prompt, interpreter_execute_file(prompt->interpreter, path, terminal_sinks()));
}

void prompt_end_input(struct prompt *prompt)
{
    record_result(prompt, interpreter_end_input(prompt->interpreter, terminal_sinks()));
}

static void execute_or_repeat(struct prompt *prompt, const char *line)
{
    bool repeats = !*skip_spaces(line) && !interpreter_awaits_more(prompt->interpreter);
    prompt_execute(prompt, repeats ? interpreter_repeat_line(prompt->interpreter) : line);
}

// The end of the input is echoed as the command that it stands for.
static void quit_at_end_of_input(struct prompt *prompt)
{
    puts("quit");
    prompt_end_input(prompt);
    prompt->has_quit = true;
}

static void run_edited_lines(struct prompt *prompt, struct line_editor *editor)
{
    while (!prompt->has_quit) {
        const char *line;
        switch (line_editor_read(editor, prompt_text(prompt), &line)) {
        case EDITOR_GOT_LINE:
            execute_or_repeat(prompt, line);
            break;
        case EDITOR_INTERRUPTED:
            putchar('\n');
            prompt_end_input(prompt);
            break;
        case EDITOR_END_OF_INPUT:
            quit_at_end_of_input(prompt);
            break;
        }
    }
}

// It reads a byte at a time, because the program shares this input and must get the rest of it.
// Gives false at the end of the input.
static bool read_plain_line(struct text *line)
{
    for (;;) {
        char byte;
        ssize_t got = read(STDIN_FILENO, &byte, 1);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return line->length > 0;

        text_append(line, &byte, 1);
        if (byte == '\n')
            return true;
    }
}

static void run_plain_lines(struct prompt *prompt)
{
    while (!prompt->has_quit) {
        fputs(prompt_text(prompt), stdout);
        fflush(stdout);

        AUTO_TEXT struct text line = {0};
        if (read_plain_line(&line))
            execute_or_repeat(prompt, text_string(&line));
        else
            quit_at_end_of_input(prompt);
    }
}

// A terminal gives a whole line to one read. Ctrl-C and the end of the input mean no.
static bool ask_at_terminal(const char *question)
{
    enum { LONGEST_TERMINAL_LINE = 4096 };
    for (;;) {
        printf("%s (y or n) ", question);
        fflush(stdout);

        char line[LONGEST_TERMINAL_LINE + 1] = "";
        if (read(STDIN_FILENO, line, LONGEST_TERMINAL_LINE) <= 0) {
            putchar('\n');
            return false;
        }

        const char *answer = skip_spaces(line);
        size_t length = strcspn(answer, " \t\r\n");
        if (word_index("y|Y|yes", answer, length) >= 0)
            return true;
        if (word_index("n|N|no", answer, length) >= 0)
            return false;
    }
}

void prompt_run(struct prompt *prompt)
{
    bool is_at_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    struct line_editor *editor = is_at_terminal ? line_editor_open(prompt->interpreter) : NULL;
    if (editor) {
        interpreter_set_asker(prompt->interpreter, ask_at_terminal);
        run_edited_lines(prompt, editor);
        line_editor_close(editor);
    } else {
        run_plain_lines(prompt);
    }
}
