// Starts the agent in a Python interpreter, just before the user's code.
//
// An audit hook does it, where the usual way is a `sitecustomize` module on PYTHONPATH. That would be lost to a wrapper
// script which sets PYTHONPATH, and to `python -I`.
#include <stdbool.h>
#include <stdlib.h>

#include "base/text.h"
#include "inject/python/interpreter.h"
#include "inject/python/stacks.h"
#include "protocol/python.h"

// It runs in the user's __main__, and so binds no name there.
static const char start_agent[] = "exec('import os\\n'"
                                  "     '__file__ = os.environ[\"" AGENT_VARIABLE "\"]\\n'"
                                  "     'with open(__file__, \"rb\") as file: exec(file.read())', {})";

static int on_audit_event(const char *event, void *arguments, void *data)
{
    python_stacks_hear(event);

    static bool has_started;
    if (has_started || !starts_with(event, "cpython.run_"))
        return 0;

    has_started = true;
    PyRun_SimpleStringFlags(start_agent, NULL);
    return 0;
}

// CPython allows this call before it has been initialised.
__attribute__((constructor)) static void watch_for_start(void)
{
    if (PySys_AddAuditHook && getenv(AGENT_VARIABLE))
        PySys_AddAuditHook(on_audit_event, NULL);
}
