// `rerun` and `origin/rerun`, which run the program again with its history kept.
#include "commands/builtin/rerun.h"

#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/dumps.h"
#include "debugger/rerun/rerun.h"

static struct error *announce_outcome(struct interpreter *interpreter, const struct stop *stop, bool has_arrived)
{
    announce_stop(interpreter, stop, MOTION_REVERSE_CONTINUE);
    return has_arrived ? NULL : error_new("The program is not where it was before.");
}

static struct error *rerun(struct interpreter *interpreter, const char *argument, int variant)
{
    if (*argument)
        return error_new("\"rerun\" takes no argument. `origin/rerun EXPRESSION` goes on to a value's write.");

    struct stop stop;
    bool has_arrived;
    TRY(debugger_rerun(interpreter->debugger, &stop, &has_arrived));
    return announce_outcome(interpreter, &stop, has_arrived);
}

struct error *origin_by_rerun(struct interpreter *interpreter, const char *expression)
{
    struct stop stop;
    bool has_arrived;
    TRY(debugger_origin_rerun(interpreter->debugger, expression, &stop, &has_arrived));
    return announce_outcome(interpreter, &stop, has_arrived);
}

// A script's next line is no answer, so only a command that the user has just typed may ask.
static bool can_ask(const struct interpreter *interpreter)
{
    const struct script_context *script = &interpreter->script;
    bool is_in_script = interpreter->script_depth || script->call_depth || script->is_in_loop || script->defers_actions;
    return interpreter->asker && !is_in_script && !interpreter->capture_depth;
}

struct error *offer_rerun(struct interpreter *interpreter, const char *expression, struct error *error)
{
    if (!error_is(error, ERROR_NO_HISTORY))
        return error;
    error_free(error);

    const char *lack = debugger_dump(interpreter->debugger)
                           ? "The GPU's core dump has no history to find that write in."
                           : "Finding that write takes the history of the whole run, which was not kept.";
    if (!can_ask(interpreter))
        return error_new("%s\n`origin/rerun %s` runs the program again, with its side effects, and goes to the write.",
                         lack, expression);

    sink_print(interpreter->out, "%s\n", lack);
    if (interpreter->asker("Run the program again, with its side effects, and go to the write?"))
        return origin_by_rerun(interpreter, expression);
    return NULL;
}

const struct command rerun_commands[] = {
    {"rerun", .run = rerun, .gives_way = true, .syntax = "",
     .help = "Run the program again to this stop with `set history run on`, which is off on a real GPU.\n"
             "Breakpoints are passed in silence. The program's output and other effects happen again."},
    {0},
};
