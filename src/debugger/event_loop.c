// Runs the device, one event at a time.
#include "debugger/event_loop.h"

void event_loop_run(struct device *device, const struct event_loop *loop)
{
    for (;;) {
        struct device_turn turn = {.control = {.until = TIME_UNKNOWN, .interrupt = loop->interrupt}};
        if (loop->prepare && !loop->prepare(loop->context, &turn))
            return;

        struct device_event event;
        device_run(device, &turn.control, turn.subject, &event);
        if (!loop->handle(loop->context, &event))
            return;
    }
}
