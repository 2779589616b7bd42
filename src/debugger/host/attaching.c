// Decides what each attach request calls for.
#include "debugger/host/attaching.h"

#include "debugger/host/binaries.h"
#include "debugger/host/binding.h"
#include "debugger/host/breakpoints.h"
#include "debugger/host/process.h"
#include "debugger/state.h"

static bool runs_named_executable(const struct debugger *debugger, pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    struct stat status;
    if (stat(arena_format(&arena, "/proc/%d/exe", (int)pid), &status) != 0)
        return false;
    return status.st_ino == debugger->executable.status.st_ino && status.st_dev == debugger->executable.status.st_dev;
}

// If it does, its binaries stay listed.
static bool uses_cuda(struct debugger *debugger, pid_t pid)
{
    host_forget_binaries(debugger);
    host_list_binaries(debugger, pid);
    if (host_binaries_use_cuda(debugger))
        return true;

    host_forget_binaries(debugger);
    return false;
}

// gdb is for the executable that the user named or, if that is a script or a launcher, for what it starts to use CUDA.
// Gives whether the request's process is now that one.
static bool choose_process(struct debugger *debugger, const struct attach_request *request)
{
    struct host_side *host = &debugger->host;
    if (!host->first_pid)
        host->first_pid = request->pid;
    if (!host->pid)
        host->pid = request->pid;
    if (host->gdb)
        return request->pid == host->pid;

    bool runs_program = runs_named_executable(debugger, request->pid);
    if (!runs_program && request->reason != ATTACH_PATCHING && !uses_cuda(debugger, request->pid))
        return false;

    host->pid = request->pid;
    if (!host->is_chosen)
        host_recheck_breakpoints(debugger); // Catchpoints have been waiting for it.
    host->is_chosen = true;
    host->runs_program = runs_program;
    return true;
}

// The signal comes again when the process goes on. If gdb was attached the first time, the user has already seen it.
static void on_crash(struct debugger *debugger)
{
    debugger->host.passes_crash = debugger->host.gdb != NULL;
    if (!debugger->host.gdb)
        host_try_pause(debugger);
}

static void on_code_change(struct debugger *debugger, bool is_patching)
{
    debugger->host.is_patching = is_patching;
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (!is_patching && host_bind(debugger, breakpoint))
            debugger->listener.bound(debugger->listener.context, breakpoint);

        // One on a call of CUDA's comes out for the patching, and goes back in afterwards.
        if (is_on_cuda_call(breakpoint))
            host_recheck_breakpoints(debugger);
    }
    host_update_breakpoints(debugger);
}

static void serve(struct debugger *debugger, const struct attach_request *request)
{
    if (!choose_process(debugger, request))
        return;

    if (request->reason == ATTACH_CRASHED)
        on_crash(debugger);
    else
        on_code_change(debugger, request->reason == ATTACH_PATCHING);
}

void host_serve_attach_requests(struct debugger *debugger)
{
    struct attach_request request;
    while (attach_request_take(debugger->host.attach_listener, &request)) {
        serve(debugger, &request);
        attach_request_answer(&request);
    }
}
