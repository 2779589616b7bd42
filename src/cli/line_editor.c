// Sets libedit up, and answers its calls for the prompt and for completions.
#include "cli/line_editor.h"

#include <errno.h>
#include <histedit.h>
#include <sys/stat.h>

#include "cli/terminal.h"
#include "commands/completion.h"

enum { HISTORY_SIZE = 1000, MOST_COMPLETIONS_SHOWN = 100 };

struct line_editor {
    EditLine *libedit;
    History *history;
    struct text history_path; // Empty if there is nowhere to keep it.
    const char *prompt;
    const struct interpreter *interpreter;
};

static struct line_editor *editor_of(EditLine *libedit)
{
    struct line_editor *editor;
    el_get(libedit, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *give_prompt(EditLine *libedit)
{
    return editor_of(libedit)->prompt;
}

// Completion

// How many bytes all the matches have in common at their starts. There must be at least one match.
static size_t common_length(const struct completions *completions)
{
    const char *first = completions->matches.items[0];
    size_t length = strlen(first);
    VEC_EACH(match, completions->matches)
        while (strncmp(*match, first, length) != 0)
            length--;
    return length;
}

static void print_matches(const struct completions *completions)
{
    const struct sink *out = standard_output();
    size_t count = completions->matches.count;
    for (size_t i = 0; i < MIN(count, MOST_COMPLETIONS_SHOWN); i++)
        sink_print(out, "%s%s", i == 0 ? "\n" : "  ", completions->matches.items[i]);
    if (count > MOST_COMPLETIONS_SHOWN)
        sink_print(out, "  ...");
    sink_print(out, "\n");
}

// Types as much as all the matches agree on. If that is nothing, it lists them. Gives what libedit must redraw.
static unsigned char apply_completions(EditLine *libedit, const struct completions *completions)
{
    if (!completions->matches.count)
        return CC_ERROR;

    size_t typed = completions->typed_length;
    size_t common = common_length(completions);
    if (common > typed) {
        AUTO_FREE char *addition = strndup(completions->matches.items[0] + typed, common - typed);
        el_insertstr(libedit, addition);
        return CC_REFRESH;
    }

    if (completions->matches.count > 1)
        print_matches(completions);
    return CC_REDISPLAY;
}

static unsigned char complete(EditLine *libedit, int key)
{
    const LineInfo *line = el_line(libedit);
    AUTO_FREE char *before_cursor = strndup(line->buffer, (size_t)(line->cursor - line->buffer));

    struct completions completions = complete_line(editor_of(libedit)->interpreter, skip_spaces(before_cursor));
    unsigned char redraw = apply_completions(libedit, &completions);
    completions_release(&completions);
    return redraw;
}

// History

// It is under the user's state folder, and never in the working folder.
static void find_history_file(struct text *path)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && *state == '/')
        text_format(path, "%s/warpstep/history", state);
    else if (home && *home == '/')
        text_format(path, "%s/.local/state/warpstep/history", home);
}

static void make_folders_above(const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *folder = strndup(path, (size_t)(slash - path));
        mkdir(folder, 0700);
    }
}

static void load_history(struct line_editor *editor)
{
    find_history_file(&editor->history_path);
    if (editor->history_path.length)
        make_folders_above(text_string(&editor->history_path));

    HistEvent event;
    editor->history = history_init();
    history(editor->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(editor->history, &event, H_SETUNIQUE, 1);
    history(editor->history, &event, H_LOAD, text_string(&editor->history_path));
}

struct line_editor *line_editor_open(const struct interpreter *interpreter)
{
    EditLine *libedit = el_init("warpstep", stdin, stdout, stderr);
    if (!libedit)
        return NULL;

    struct line_editor *editor = NEW(struct line_editor);
    *editor = (struct line_editor){.libedit = libedit, .prompt = "", .interpreter = interpreter};
    load_history(editor);

    el_set(libedit, EL_CLIENTDATA, editor);
    el_set(libedit, EL_PROMPT, give_prompt);
    el_set(libedit, EL_EDITOR, "emacs");
    el_set(libedit, EL_SIGNAL, 1);
    el_set(libedit, EL_HIST, history, editor->history);
    el_set(libedit, EL_ADDFN, "complete", "Complete a command or a name", complete);
    el_set(libedit, EL_BIND, "^I", "complete", NULL);
    el_set(libedit, EL_BIND, "^R", "em-inc-search-prev", NULL);
    return editor;
}

void line_editor_close(struct line_editor *editor)
{
    HistEvent event;
    history(editor->history, &event, H_SAVE, text_string(&editor->history_path));
    history_end(editor->history);

    el_end(editor->libedit);
    text_release(&editor->history_path);
    free(editor);
}

enum editor_outcome line_editor_read(struct line_editor *editor, const char *prompt, const char **line)
{
    int count;
    editor->prompt = prompt;
    *line = el_gets(editor->libedit, &count);
    if (!*line)
        return count < 0 && errno == EINTR ? EDITOR_INTERRUPTED : EDITOR_END_OF_INPUT;

    HistEvent event;
    if (*skip_spaces(*line))
        history(editor->history, &event, H_ENTER, *line);
    return EDITOR_GOT_LINE;
}
