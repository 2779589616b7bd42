#include "debugger/python/asking.h"

#include "debugger/host/process.h"
#include "debugger/state.h"
#include "device/python/questions.h"

// If gdb has stopped the program, the answering thread must be let run. At a stop in a kernel gdb has stopped it only
// to look, so all threads may run, and the GIL's holder can lend it.
static bool thaw(struct debugger *debugger, pid_t pid, pid_t thread)
{
    if (pid != debugger->host.pid)
        return false;
    return debugger->host.is_at_stop ? host_run_one_thread(debugger, thread) : host_run_all_threads(debugger);
}

struct asker {
    struct debugger *debugger;
    unsigned interruptions; // How many there had been before the question.
};

// An import may load a library, which the process announces and then waits to be let go.
static struct error *attend(void *context)
{
    const struct asker *asker = context;
    attach_requests_dismiss(asker->debugger->host.attach_listener);
    return asker->debugger->interruptions == asker->interruptions ? NULL : error_new("Interrupted.");
}

struct error *python_ask(struct debugger *debugger, pid_t pid, json_t *question, json_t **answer)
{
    json_auto_t *owned = question;
    pid_t thread = device_answering_thread(debugger->device, pid);
    if (!thread)
        return error_new("The Python process has ended.");

    debugger->host.asked_python = pid;
    bool has_thawed = thaw(debugger, pid, thread);
    struct while_waiting waiting = {attend, &(struct asker){debugger, debugger->interruptions}};
    struct error *error = device_ask_python(debugger->device, pid, owned, waiting, answer);
    if (has_thawed)
        host_stop_one_thread(debugger, thread);
    return error;
}

struct error *python_ask_in_frame(struct debugger *debugger, const struct host_frame *frame, json_t *question,
                                  json_t **answer)
{
    if (!frame->held_process) {
        json_decref(question);
        return error_new("This frame's variables are gone, because Python has gone on since the launch.");
    }

    json_t *place = json_pack("{s:I, s:i, s:i}", "thread", (json_int_t)frame->python.thread, "depth",
                              (int)frame->python.depth, "line", (int)frame->position.line);
    json_object_set_new(question, "frame", place);
    return python_ask(debugger, frame->held_process, question, answer);
}

// The answer is awaited, since a tensor that the agent still held would not be freed where the program frees it.
void python_leave_stop(struct debugger *debugger)
{
    pid_t pid = debugger->host.asked_python;
    if (!pid)
        return;

    json_auto_t *question = json_pack("{s:s}", "question", "leave");
    json_auto_t *answer = NULL;
    if (!succeeded(python_ask(debugger, pid, json_incref(question), &answer)))
        device_tell_python(debugger->device, pid, question);
    debugger->host.asked_python = 0;
}
