// What is done at a stop: `hook-stop`, and the commands that breakpoints have been given.
//
// A stop only makes its breakpoints' commands due. They run when the statement that moved the program is over. If they
// move it again, the rest of them are dropped, and the next stop's take their place. So `continue` among them is a
// loop, and no recursion, however many times the breakpoint is hit.
#pragma once

#include "base/text.h"
#include "debugger/motion/motion.h"

struct interpreter;

// They are kept by number, because a temporary breakpoint has been deleted by the time that its stop is reported.
struct breakpoint_actions {
    unsigned number;
    char *body;
};

// Gives null if the breakpoint has none.
const char *actions_of(const struct interpreter *interpreter, unsigned number);
// An empty body removes them.
void set_actions(struct interpreter *interpreter, unsigned number, const char *body);
void release_actions(struct interpreter *interpreter);

// Runs the hook, shows the stop unless it is silent, and makes its commands due.
void announce_stop(struct interpreter *interpreter, const struct stop *stop, enum motion motion);
// The same for a stop that a front end shows in its own way.
void note_stop(struct interpreter *interpreter, const struct stop *stop);
// For a stop that is passed over, as by `continue 3`.
void pass_stop(struct interpreter *interpreter);
void run_due_actions(struct interpreter *interpreter);
