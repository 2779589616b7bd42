// A real GPU's part in following tensors.
#include "inject/python/tensors.h"

#include "inject/tap/annotations.h"
#include "inject/tap/connection.h"
#include "inject/tap/driver.h"
#include "inject/tap/stream_capture.h"

enum following tensors_wanted(void)
{
    const struct tap_shared_header *header = shared_header();
    if (!header->watching)
        return FOLLOW_NOT;
    return header->idle ? FOLLOW_QUIETLY : FOLLOW_CLOSELY;
}

bool tensors_are_captured_in(CUstream stream)
{
    return shared_header()->captures && stream_is_capturing(stream);
}

// A notification never waits for a held launch, which may itself be waiting for the thread that frees a tensor.
void tensors_send(const struct tensor_event *event)
{
    if (shared_header()->checking)
        annotations_note_pool();
    connection_notify((struct tap_notification){.kind = NOTIFY_TENSOR, .tensor = *event});
}

// Earlier work in the stream may still be using the block, so the fill takes its turn there. It is then waited for,
// because the program may write a new tensor from another stream. That wait could spoil another thread's capture.
void tensors_mark_unwritten(uint64_t address, size_t size, CUstream stream)
{
    if (!shared_header()->marks_unwritten || shared_header()->captures)
        return;

    connection_wait_until_free();
    if (DRIVER(cuMemsetD32Async)(address, TAP_UNWRITTEN, size / sizeof(uint32_t), stream) == SUCCESS)
        DRIVER(cuStreamSynchronize)(stream);
}
