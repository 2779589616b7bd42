// `goto`: jumps to a launch of the run, or back to the present.
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/motion/travel.h"
#include "debugger/why/tree.h"

static struct error *goto_launch(struct interpreter *interpreter, const char *argument, struct stop *stop)
{
    if (!*argument)
        return error_new("Say which launch. `info launches` lists them.");

    unsigned long number;
    TRY(evaluate_count_argument(interpreter, argument, 0, &number));
    return debugger_goto_launch(interpreter->debugger, number, stop);
}

static struct error *goto_present(struct interpreter *interpreter, const char *argument, struct stop *stop)
{
    if (*argument)
        return error_new("`goto present` takes no argument.");
    return debugger_goto_present(interpreter->debugger, stop);
}

static struct error *goto_node(struct interpreter *interpreter, const char *argument, struct stop *stop)
{
    if (!*argument)
        return error_new("Say which node of `why` to go to, as in `goto node 3`.");

    unsigned long number;
    const struct why_node *node;
    TRY(evaluate_count_argument(interpreter, argument + (*argument == '#'), 0, &number));
    TRY(why_find(interpreter->debugger, number, &node));
    return why_goto(interpreter->debugger, node, stop);
}

static const struct destination {
    const char *word;
    struct error *(*go)(struct interpreter *interpreter, const char *argument, struct stop *stop);
} destinations[] = {
    {"launch", goto_launch},
    {"node", goto_node},
    {"present", goto_present},
};

static struct error *go_to(struct interpreter *interpreter, const char *argument, int variant)
{
    for (size_t i = 0; i < COUNT_OF(destinations); i++) {
        if (!take_word(&argument, destinations[i].word))
            continue;

        struct stop stop;
        TRY(destinations[i].go(interpreter, argument, &stop));
        announce_stop(interpreter, &stop, MOTION_REVERSE_CONTINUE);
        return NULL;
    }
    return error_new("Say where to go, as in `goto launch 3` or `goto present`.");
}

const struct command goto_commands[] = {
    {"goto", .run = go_to, .gives_way = true, .syntax = "launch NUMBER | node NUMBER | present",
     .help = "Go to the start of an earlier launch, with memory as it then was, or back to the present.\n"
             "A node is one that `why` has shown, and this goes to just before its value was computed.\n"
             "The past is read-only. `continue` runs forwards through it, and stops when it comes to the present."},
    {0},
};
