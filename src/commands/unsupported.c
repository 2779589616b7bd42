// Lists gdb's other commands.
#include "commands/unsupported.h"

#include "commands/arguments.h"
#include "commands/interpreter.h"

// These would take the program away from warpstep, wait for a terminal, or work on what warpstep does not have.
static const char never_supported[] =
    "attach|detach|file|target|starti|inferior|record|checkpoint|restart|python-interactive|pi|guile-repl|gr|tui|"
    "layout|edit|actions|compile|expression|while-stepping|ws|stepping|define-prefix|add-inferior|clone-inferior|"
    "remove-inferiors|bookmark|goto-bookmark|core-file|exec-file|disconnect|load|explore|new-ui|interpreter-exec|focus|"
    "fs|refresh|update|winheight|winwidth|collect|teval|passcount|tdump|tfind|tsave|tstart|tstatus|tstop|tvariable|"
    "agent-printf|flash-erase|monitor|remote|reverse-search|forward-search|search";

static const char host_only[] =
    "add-auto-load-scripts-directory|add-symbol-file|add-symbol-file-from-memory|apropos|"
    "compare-sections|complete|demangle|faas|taas|tfaas|function|gcore|generate-core-file|guile|gu|interrupt|"
    "jit-reader-load|jit-reader-unload|jump|maintenance|maint|mt|mem|memory-tag|nosharedlibrary|overlay|"
    "print-object|python|py|queue-signal|remove-symbol-file|return|section|sharedlibrary|signal|symbol-file|task";

static const char host_only_info[] =
    "address|all-registers|auto-load|auxv|bookmarks|checkpoints|classes|common|connections|copying|dcache|exceptions|"
    "extensions|files|float|frame-filter|guile|handle|inferiors|macro|macros|mem|module|modules|os|pretty-printer|"
    "probes|proc|program|record|scope|selectors|set|sharedlibrary|shared|signals|target|tasks|terminal|tracepoints|"
    "tvariables|type-printers|types|unwinder|variables|vector|vtbl|warranty|win|xmethod";

// In a host frame, these are refused with the reason.
static const char refused_by_host[] = "break-range|trace|tp|ftrace|strace|path|tty";

// Whether the word is the name, or enough of its start for gdb.
static bool take_name(const char **line, const char *name, size_t shortest)
{
    return command_word_length(*line) >= shortest && take_abbreviation(line, name);
}

// `compile` takes its code from the same line if there is any, after words such as "code -raw --" or "print/x".
static bool has_no_code(const char *argument)
{
    if (!take_abbreviation(&argument, "code"))
        take_abbreviation(&argument, "print");
    while (*argument == '-' || *argument == '/')
        argument = skip_spaces(argument + strcspn(argument, " \t"));
    return !*argument;
}

enum body_kind unsupported_body_kind(const char *line)
{
    if (take_name(&line, "python", strlen("py")) || take_name(&line, "guile", strlen("gu")))
        return *line ? BODY_NONE : BODY_TEXT;
    if (take_name(&line, "compile", strlen("compi")) || take_name(&line, "expression", strlen("expr")))
        return has_no_code(line) ? BODY_TEXT : BODY_NONE;

    bool is_for_tracepoints = take_name(&line, "actions", strlen("ac")) || take_word(&line, "ws|stepping") ||
                              take_name(&line, "while-stepping", strlen("while-"));
    return is_for_tracepoints ? BODY_COMMANDS : BODY_NONE;
}

struct error *refuse_unsupported(const char *word, size_t length)
{
    if (word_index(never_supported, word, length) < 0)
        return NULL;
    return error_new("The command \"%.*s\" is not supported in this version.", (int)length, word);
}

struct error *refuse_host_only(const char *word, size_t length)
{
    if (word_index(refused_by_host, word, length) >= 0)
        return error_new("The command \"%.*s\" is not supported in this version.", (int)length, word);
    if (word_index(host_only, word, length) < 0)
        return NULL;
    return error_new("The command \"%.*s\" is gdb's own, and is not supported unless a host frame is selected.",
                     (int)length, word);
}

struct error *refuse_host_only_info(const char *word, size_t length)
{
    if (word_index(host_only_info, word, length) < 0)
        return NULL;
    return error_new("\"%.*s\" is gdb's own, and is not supported unless a host frame is selected.", (int)length, word);
}
