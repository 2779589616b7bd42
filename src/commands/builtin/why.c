// `why`, which explains a value as a tree.
#include "commands/wording/why.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"

// Moves past a size such as "/50".
static struct error *take_size(const char **argument, struct arena *arena, unsigned *most_nodes)
{
    *most_nodes = USUAL_WHY_NODES;
    if (**argument != '/')
        return NULL;

    size_t length = strcspn(*argument + 1, " \t");
    const char *digits = arena_string(arena, *argument + 1, length);
    unsigned long count = is_all_digits(digits) ? strtoul(digits, NULL, 10) : 0;
    if (!count || count > MOST_WHY_NODES)
        return error_new("After the slash, give how many nodes to show, from 1 to %d, as in `why/50 a[i]`.",
                         MOST_WHY_NODES);

    *most_nodes = (unsigned)count;
    *argument = skip_spaces(*argument + 1 + length);
    return NULL;
}

static struct error *find_top(struct debugger *debugger, const char *argument, const struct why_node **top)
{
    if (*argument == '#') {
        if (!is_all_digits(argument + 1))
            return error_new("Give the number of a node, as in `why #3`.");
        return why_find(debugger, strtoul(argument + 1, NULL, 10), top);
    }

    struct frame frame = frame_selected(debugger);
    return why_explain(&frame, argument, top);
}

static struct error *explain_value(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    unsigned most_nodes;
    TRY(take_size(&argument, &arena, &most_nodes));
    if (!*argument)
        return error_new("Say which value to explain, as in `why a[i]`.");

    const struct why_node *top = NULL;
    struct why_outline outline;
    TRY(find_top(interpreter->debugger, argument, &top));
    TRY(why_outline(interpreter->debugger, top, most_nodes, &arena, &outline));
    print_why_outline(interpreter, &outline);
    return NULL;
}

const struct command why_commands[] = {
    {"why", .run = explain_value, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "[/COUNT] EXPRESSION|#NODE",
     .help = "Explain a value: the line that computed it, what went into that, and so on, through the whole run.\n"
             "Loops, reductions and repeated launches are folded to the terms that stand out. A NaN, an infinity\n"
             "or an unwritten value is followed to its first cause. The program does not move.\n"
             "`why #3` opens a node, `why/50` shows about 50 nodes, and `goto node 3` goes to a node's line."},
    {0},
};
