#include "device/pending_event.h"

#include "base/assert.h"

void event_raise(struct pending_event *pending, enum device_event_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pending->message.length = 0;
    text_vformat(&pending->message, format, arguments);
    va_end(arguments);

    pending->is_raised = true;
    pending->kind = kind;
}

bool event_is_pending(const struct pending_event *pending, enum device_event_kind kind)
{
    return pending->is_raised && pending->kind == kind;
}

struct device_event event_take(struct pending_event *pending)
{
    ASSERT(pending->is_raised);
    pending->is_raised = false;
    return (struct device_event){.kind = pending->kind, .message = text_string(&pending->message)};
}
