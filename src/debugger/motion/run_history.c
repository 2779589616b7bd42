#include "debugger/motion/run_history.h"

#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/timeline/switching.h"

struct error *debugger_set_run_history(struct debugger *debugger, bool keeps)
{
    if (!keeps)
        TRY(refuse_in_past(debugger, "turn its history off"));

    debugger->options.run_history = keeps ? RUN_HISTORY_ON : RUN_HISTORY_OFF;
    if (debugger->device)
        device_set_run_history(debugger->device, keeps);
    return NULL;
}

bool debugger_keeps_run_history(const struct debugger *debugger)
{
    if (debugger->device)
        return device_keeps_timelines(debugger->device);
    if (debugger->options.run_history == RUN_HISTORY_DEFAULT)
        return debugger->options.kind != ON_GPU;
    return debugger->options.run_history == RUN_HISTORY_ON;
}
