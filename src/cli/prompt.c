// Reads commands: with libedit at a terminal, and plainly from anything else.
#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

enum { HISTORY_SIZE = 1000, MOST_COMPLETIONS_SHOWN = 100 };

static char *prompt_text(EditLine *editor)
{
    return "(warpstep) ";
}

static void offer(void *context, const char *name)
{
    struct completer *completer = context;
    if (strncmp(name, completer->word, completer->length) != 0)
        return;
    VEC_EACH(match, completer->matches)
        if (string_equal(*match, name))
            return;
    VEC_PUSH(completer->matches, arena_format(&completer->arena, "%s", name));
}

static void offer_commands(struct completer *completer, const struct command *const *tables)
{
    for (; *tables; tables++)
        for (const struct command *command = *tables; command->name; command++)
            offer(completer, command->name);
}

// After "p.pos" or "q->", the members of what comes before.
static bool offer_members(struct cli *cli, struct completer *completer, const char *line)
{
    const char *end = completer->word - (completer->word[-1] == '.'                                 ? 1
                                         : completer->word[-1] == '>' && completer->word[-2] == '-' ? 2
                                                                                                    : 0),
               *start = end;
    if (end == completer->word)
        return false;
    while (start > line && (isalnum((unsigned char)start[-1]) || strchr("_.[]->$", start[-1])))
        start--;
    struct environment environment = debugger_environment(cli->debugger, debugger_selected_frame(cli->debugger));
    const struct type *type = NULL;
    struct error *error = expression_type_of(arena_string(&completer->arena, start, (size_t)(end - start)),
                                             &environment, &completer->arena, &type);
    error_free(error);
    type = error ? NULL : type->kind == TYPE_POINTER ? type->target : type;
    size_t count = 0;
    const struct member *members = type && type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (members[i].name)
            offer(completer, members[i].name);
    return true;
}

void find_completions(struct cli *cli, const char *line, struct completer *completer)
{
    const struct command *command = NULL;
    size_t first = command_word_length(line);
    struct error *error = line[first] ? command_find(command_tables, line, first, &command) : NULL;
    enum completion kind = error ? COMPLETE_NOTHING : command ? command->completion : COMPLETE_COMMAND;
    error_free(error);
    kind = kind == COMPLETE_PLACE && strstr(line, " if ") ? COMPLETE_EXPRESSION : kind;
    completer->word = line + strlen(line);
    while (completer->word > line && (isalnum((unsigned char)completer->word[-1]) ||
                                      strchr(kind == COMPLETE_EXPRESSION ? "_:" : "_:.-", completer->word[-1])))
        completer->word--;
    completer->length = strlen(completer->word);
    if (kind == COMPLETE_COMMAND || kind == COMPLETE_INFO)
        offer_commands(completer,
                       kind == COMPLETE_COMMAND ? command_tables : (const struct command *[]){info_commands, NULL});
    if (kind == COMPLETE_NOTHING || kind >= COMPLETE_COMMAND ||
        (kind == COMPLETE_EXPRESSION && offer_members(cli, completer, line)))
        return;
    debugger_visit_names(cli->debugger, kind == COMPLETE_PLACE, offer, completer);
    for (size_t i = 0; i < 4 && kind == COMPLETE_EXPRESSION; i++)
        offer(completer, (const char *[]){"threadIdx", "blockIdx", "blockDim", "gridDim"}[i]);
}

static unsigned char complete(EditLine *editor, int key)
{
    struct cli *cli;
    struct completer completer = {0};
    const LineInfo *info = el_line(editor);
    el_get(editor, EL_CLIENTDATA, &cli);
    find_completions(cli,
                     skip_spaces(arena_string(&completer.arena, info->buffer, (size_t)(info->cursor - info->buffer))),
                     &completer);
    size_t count = completer.matches.count, shared = count ? strlen(completer.matches.items[0]) : 0;
    VEC_EACH(match, completer.matches)
        while (strncmp(*match, completer.matches.items[0], shared) != 0)
            shared--;
    if (shared > completer.length) {
        el_insertstr(editor, arena_string(&completer.arena, completer.matches.items[0] + completer.length,
                                          shared - completer.length));
    } else if (count > 1) {
        for (size_t i = 0; i < MIN(count, MOST_COMPLETIONS_SHOWN); i++)
            say(stdout, STYLE_PLAIN, "%s%s", i ? "  " : "\n", completer.matches.items[i]);
        puts(count > MOST_COMPLETIONS_SHOWN ? "  ..." : "");
    }
    unsigned char result = !count ? CC_ERROR : shared > completer.length ? CC_REFRESH : CC_REDISPLAY;
    VEC_FREE(completer.matches);
    arena_release(&completer.arena);
    return result;
}

// Under the user's state folder, never the working folder. Empty if there is none.
static void find_history_file(struct text *path)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        text_format(path, "%s/warpstep/history", state);
    else if (home && *home == '/')
        text_format(path, "%s/.local/state/warpstep/history", home);
    for (char *slash = path->bytes; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path->bytes, 0700);
        *slash = '/';
    }
}

static void execute_or_repeat(struct cli *cli, const char *line)
{
    cli_execute(cli, *skip_spaces(line) ? line : text_string(&cli->repeatable));
}

static void edit_commands(struct cli *cli, EditLine *editor)
{
    AUTO_TEXT struct text path = {0};
    History *past = history_init();
    HistEvent event;
    find_history_file(&path);
    history(past, &event, H_SETSIZE, HISTORY_SIZE);
    history(past, &event, H_SETUNIQUE, 1);
    history(past, &event, H_LOAD, text_string(&path));
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, past);
    el_set(editor, EL_CLIENTDATA, cli);
    el_set(editor, EL_ADDFN, "complete", "Complete a command or a name", complete);
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    while (!cli->quitting) {
        int count;
        const char *line = el_gets(editor, &count);
        if (!line) {
            cli->quitting = count >= 0 || errno != EINTR;
            puts(cli->quitting ? "quit" : "");
            continue;
        }
        if (*skip_spaces(line))
            history(past, &event, H_ENTER, line);
        execute_or_repeat(cli, line);
    }
    history(past, &event, H_SAVE, text_string(&path));
    history_end(past);
}

// A byte at a time, because the program shares this input and must get the rest of it.
static bool read_line(struct text *line)
{
    line->length = 0;
    for (char c = 0; c != '\n'; text_append(line, &c, 1)) {
        ssize_t got;
        while ((got = read(STDIN_FILENO, &c, 1)) < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return line->length > 0;
    }
    return true;
}

void run_prompt(struct cli *cli)
{
    EditLine *editor = cli->interactive && isatty(STDOUT_FILENO) ? el_init("warpstep", stdin, stdout, stderr) : NULL;
    if (editor) {
        edit_commands(cli, editor);
        el_end(editor);
    }
    AUTO_TEXT struct text line = {0};
    while (!cli->quitting) {
        fputs(prompt_text(NULL), stdout);
        fflush(stdout);
        if (!read_line(&line)) {
            puts("quit");
            return;
        }
        execute_or_repeat(cli, line.bytes);
    }
}
