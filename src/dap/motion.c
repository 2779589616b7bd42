// Turns each of the protocol's motions into one of the debugger's.
#include "dap/motion.h"

#include "dap/run_to.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/motion/motion.h"

// The protocol's motions are a thread's, whichever frame is selected.
static struct error *move(struct server *server, json_t *arguments, enum motion by_line, enum motion by_instruction)
{
    const char *granularity = "line";
    TRY(json_take(arguments, "{s?s}", "granularity", &granularity));
    enum motion motion = string_equal(granularity, "instruction") ? by_instruction : by_line;

    unsigned thread;
    TRY(requested_thread(server, arguments, &thread));

    struct stop stop; // The listener keeps its own copy.
    return debugger_resume_thread(server->debugger, thread, motion, &stop);
}

struct error *on_continue(struct server *server, json_t *arguments, json_t *body)
{
    unsigned thread; // It is only checked. All threads go on together.
    TRY(requested_thread(server, arguments, &thread));
    return continue_program(server);
}

struct error *on_next(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_NEXT, MOTION_NEXT_INSTRUCTION);
}

struct error *on_step_in(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_STEP, MOTION_STEP_INSTRUCTION);
}

struct error *on_step_out(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_FINISH, MOTION_FINISH);
}

struct error *on_step_back(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_REVERSE_NEXT, MOTION_REVERSE_STEP_INSTRUCTION);
}

struct error *on_reverse_continue(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_REVERSE_CONTINUE, MOTION_REVERSE_CONTINUE);
}

struct error *on_pause(struct server *server, json_t *arguments, json_t *body)
{
    return NULL;
}
