#include "inject/tap/recording.h"

#include <stdatomic.h>

#include "base/text.h"
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/failures.h"
#include "inject/tap/stream_capture.h"

const struct request undescribed_work = {.kind = REQUEST_ACCESS};

static _Atomic uint64_t unheld_launches;

void count_unheld_launch(void)
{
    if (shared_header()->debugging)
        atomic_fetch_add_explicit(&unheld_launches, 1, memory_order_relaxed);
}

uint64_t unheld_launch_count(void)
{
    return unheld_launches;
}

void count_submission(void)
{
    struct tap_shared_header *header = shared_header();
    if (header->debugging)
        __atomic_add_fetch(&header->submissions, 1, __ATOMIC_RELAXED);
}

// The payload starts with a tap_launch, which this fills in. The caller holds the connection's lock.
static struct reply ask_about_stream(struct request request, CUstream stream, void *payload)
{
    CUcontext context;
    request.device = current_context_number(&context);
    *(struct tap_launch *)payload = (struct tap_launch){
        .stream = (uintptr_t)stream, .context = (uintptr_t)context, .unheld_launches = unheld_launches};

    CUstreamCaptureMode mode = capture_mode_relax(); // The device's commands allocate and wait.
    struct reply reply = connection_ask(request, payload, NULL, NULL);
    capture_mode_restore(mode);
    return reply;
}

static bool can_record(void)
{
    return shared_header()->records && !sticky_status && current_context_number(NULL) != NO_CONTEXT;
}

struct recorded_work recording_begin(CUstream stream)
{
    if (!can_record() || (shared_header()->captures && stream_is_capturing(stream)))
        return (struct recorded_work){0};

    CONNECTION_LOCKED;
    struct tap_launch details;
    struct request request = {.kind = TAP_WORK_COMING, .payload_size = sizeof details};
    bool is_alone = ask_about_stream(request, stream, &details).values[0];

    // Otherwise the call may block until another thread's work has run, so it must not keep that out.
    if (is_alone)
        connection_lock();
    return (struct recorded_work){.is_announced = true, .is_alone = is_alone, .stream = stream};
}

void recording_end(struct recorded_work recorded, const struct request *work, const char *text, enum status status)
{
    struct tap_work description = {
        .kind = work->kind, .was_accepted = status == SUCCESS, .is_alone = recorded.is_alone};
    AUTO_TEXT struct text payload = {0};
    text_append(&payload, (const char *)&description, sizeof description);
    text_add(&payload, text ? text : "");

    struct request request = *work;
    request.kind = TAP_WORK_SUBMITTED;
    request.payload_size = payload.length;
    record_caller(request.origin);

    CONNECTION_LOCKED;
    ask_about_stream(request, recorded.stream, payload.bytes);
    if (recorded.is_alone)
        connection_unlock(NULL);
}

void recording_note_wait(void)
{
    if (!shared_header()->is_behind || !can_record())
        return;

    CONNECTION_LOCKED;
    struct tap_launch details;
    ask_about_stream((struct request){.kind = TAP_WAITED, .payload_size = sizeof details}, NULL, &details);
}
