// Contexts, textures, and the calls that are only watched for errors.
#include "inject/tap/tap.h"

int sticky_status;

static struct context {
    word handle, id;
} contexts[MOST_GPUS];

// The sides of a copy or fill, whose arguments are its destination, its source or value, and its size.
static struct request work_of(const struct call *call)
{
    const char *name = call->hook->name;
    const word *words = call->words;
    if (starts_with(name, "cuMemcpy"))
        return (struct request){REQUEST_COPY, .copy = {{words[0], .must_be_device = strstr(name, "toD") != NULL},
                                                       {words[1], .must_be_device = strstr(name, "Dto") != NULL},
                                                       words[2],
                                                       1,
                                                       1}};
    if (starts_with(name, "cuMemset"))
        return (struct request){REQUEST_FILL, .fill = {words[0], 0, words[2], 1, 0, 1}};
    return (struct request){starts_with(name, "cuMemFree")  ? REQUEST_FREE
                            : starts_with(name, "cuLaunch") ? REQUEST_LAUNCH
                                                            : REQUEST_HELLO,
                            .memory = {words[0]}};
}

int outcome(const struct call *call, int status)
{
    static bool told_of_fault;
    bool is_fault = status == ILLEGAL_ADDRESS || status == LAUNCH_TIMEOUT || status == ASSERTION ||
                    (status >= ILLEGAL_INSTRUCTION - 1 && status <= LAUNCH_FAILURE);
    if (status == SUCCESS || status == NOT_READY || sticky_status || told_of_fault || (!is_fault && !board()->checking))
        return status;
    told_of_fault = is_fault;
    const char *error = NULL;
    AUTO_TEXT struct text payload = {0};
    DRIVE(cuGetErrorName, (word)status, AT(&error));
    text_append(&payload, (const char *)&(struct tap_failure){work_of(call)}, sizeof(struct tap_failure));
    text_format(&payload, "%.*s%c%s", (int)strcspn(call->hook->name, "_"), call->hook->name, 0,
                error ? error : "an error");
    struct request request = {.kind = TAP_FAILED, .payload_size = payload.length, .values = {(word)status, is_fault}};
    record_origin(request.origin);
    LINE_LOCKED;
    converse(request, payload.bytes, NULL, NULL);
    return status;
}

int watch(const struct call *call)
{
    return sticky_status ? sticky_status : outcome(call, forward(call));
}

HOOK(cuCtxSynchronize, 2000, watch)
HOOK(cuCtxSynchronize_v2, 13000, watch)
HOOK(cuEventSynchronize, 2000, watch)
HOOK(cuEventQuery, 2000, watch)
STREAM_HOOK(cuStreamSynchronize, _ptsz, 2000, watch)
STREAM_HOOK(cuStreamQuery, _ptsz, 2000, watch)

// The driver would let a transfer run on into an allocation's margin, or use what is only in quarantine.
static int transfer(const struct call *call)
{
    bool copies = starts_with(call->hook->name, "cuMemcpy");
    bool strays = board()->checking && !sticky_status &&
                  (is_beyond_allocation(call->words[0], call->words[2]) ||
                   (copies && is_beyond_allocation(call->words[1], call->words[2])));
    return strays ? outcome(call, INVALID_VALUE) : watch(call);
}
STREAM_HOOK(cuMemcpy, _ptds, 4000, transfer)
STREAM_HOOK(cuMemcpyHtoD_v2, _ptds, 3020, transfer)
STREAM_HOOK(cuMemcpyDtoH_v2, _ptds, 3020, transfer)
STREAM_HOOK(cuMemcpyDtoD_v2, _ptds, 3020, transfer)
STREAM_HOOK(cuMemsetD8_v2, _ptds, 3020, transfer)
STREAM_HOOK(cuMemcpyAsync, _ptsz, 4000, transfer)
STREAM_HOOK(cuMemcpyHtoDAsync_v2, _ptsz, 3020, transfer)
STREAM_HOOK(cuMemcpyDtoHAsync_v2, _ptsz, 3020, transfer)
STREAM_HOOK(cuMemcpyDtoDAsync_v2, _ptsz, 3020, transfer)
STREAM_HOOK(cuMemsetD8Async, _ptsz, 3020, transfer)

static void end_context(unsigned number)
{
    contexts[number] = (struct context){0};
    kernels_forget_context(number);
    quarantine_forget(number);
    add_note((struct tap_notification){NOTIFY_CONTEXT_GONE, {.device = number}});
}

// A primary context that has been reset comes back with the same handle and another id.
unsigned context_number(word *context)
{
    struct context current = {0};
    DRIVE(cuCtxGetCurrent, AT(&current.handle));
    if (context)
        *context = current.handle;
    if (!current.handle)
        return MOST_GPUS;
    DRIVE(cuCtxGetId, current.handle, AT(&current.id));
    servant_start();
    TABLES_LOCKED;
    unsigned number = MOST_GPUS;
    for (unsigned i = MOST_GPUS; i-- > 0;) {
        if (contexts[i].handle == current.handle && contexts[i].id == current.id)
            return i;
        if (contexts[i].handle == current.handle)
            end_context(i);
        number = contexts[i].handle ? number : i;
    }
    if (number < MOST_GPUS)
        contexts[number] = current;
    return number;
}

word context_handle(word number)
{
    return contexts[number % MOST_GPUS].handle;
}

// Waiting for a whole context would spoil a capture.
static int count_captures(const struct call *call)
{
    bool was_capturing = board()->watching && is_capturing(plain_stream(call, call->words[0]));
    int status = forward(call);
    if (board()->watching)
        __atomic_add_fetch(&board()->captures, is_capturing(plain_stream(call, call->words[0])) - was_capturing,
                           __ATOMIC_RELAXED);
    return status;
}
STREAM_HOOK(cuStreamBeginCapture_v2, _ptsz, 10010, count_captures)
STREAM_HOOK(cuStreamBeginCaptureToGraph, _ptsz, 12030, count_captures)
STREAM_HOOK(cuStreamEndCapture, _ptsz, 10000, count_captures)

static int destroy_context(const struct call *call)
{
    int status = forward(call);
    TABLES_LOCKED;
    for (unsigned i = 0; i < MOST_GPUS && status == SUCCESS; i++) {
        if (contexts[i].handle == call->words[0]) {
            end_context(i);
            sticky_status = SUCCESS;
        }
    }
    return status;
}
HOOK(cuCtxDestroy_v2, 4000, destroy_context)

static int reset_device(const struct call *call)
{
    sticky_status = SUCCESS;
    return forward(call);
}
HOOK(cuDevicePrimaryCtxReset, 7000, reset_device)
HOOK(cuDevicePrimaryCtxReset_v2, 11000, reset_device)

static int create_texture(const struct call *call)
{
    int status = watch(call);
    if (status != SUCCESS)
        return status;
    struct tap_notification note = {NOTIFY_TEXTURE,
                                    {.address = *POINTER(word, call->words[0]), .device = context_number(NULL)}};
    memcpy(&note.texture.resource, POINTER(void, call->words[1]), sizeof note.texture.resource);
    memcpy(&note.texture.sampling, POINTER(void, call->words[2]), sizeof note.texture.sampling);
    note.texture.has_view = call->words[3] != 0;
    add_note(note);
    return SUCCESS;
}
HOOK(cuTexObjectCreate, 5000, create_texture)

static int destroy_texture(const struct call *call)
{
    add_note(
        (struct tap_notification){NOTIFY_TEXTURE_GONE, {.address = call->words[0], .device = context_number(NULL)}});
    return forward(call);
}
HOOK(cuTexObjectDestroy, 5000, destroy_texture)
