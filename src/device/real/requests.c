#include "device/real/requests.h"

#include "device/python/requests.h"
#include "device/real/commands.h"
#include "device/real/discovery.h"
#include "device/real/dumped_faults.h"
#include "device/real/notices.h"
#include "device/real/notifications.h"
#include "device/real/state.h"
#include "device/real/variables.h"
#include "device/real/view.h"
#include "device/reports/places.h"
#include "device/requests.h"

static void serve_notifications(struct real_gpu *real, struct client *client)
{
    real->shared_at = client->request.shared_at;
    notifications_apply(real, (const struct tap_notification *)client->payload.items,
                        client->payload.count / sizeof(struct tap_notification));
    request_reply_status(client, SUCCESS);
}

void real_receive_notifications(struct device *device)
{
    struct real_device *state = real_device_of(device);
    if (state->has_synced_memory_maps)
        return;
    state->has_synced_memory_maps = true;

    VEC_EACH(client, device->clients) {
        while (client_next_request_is(*client, TAP_NOTIFICATIONS)) {
            if (!client_receive(*client))
                break;
        }
    }
}

// Kernels

static bool has_ptx_for(const struct loaded_module *module, const char *name)
{
    VEC_EACH(source, module->sources)
        if (name_map_find(&(*source)->function_names, name))
            return true;
    return false;
}

// Making the image gives commands, which go in the request's stream.
static enum status make_image(struct real_gpu *real, const struct request *request, struct loaded_module *module)
{
    unsigned context = request->device;
    if (module->images[context])
        return SUCCESS;

    real->hold.details.stream = request->stream;
    enum status status = module_load_image(module, context);
    if (status == SUCCESS)
        variables_adopt_image(real, module, module->images[context]);

    views_close(real);
    discovery_forget(real);
    return status;
}

static void serve_variables(struct real_gpu *real, struct client *client)
{
    struct loaded_module *module = process_module(client->process, client->request.module);
    if (module && module->sources.count)
        make_image(real, &client->request, module);
    request_reply_status(client, SUCCESS);
}

static void serve_kernel(struct real_gpu *real, struct client *client)
{
    struct loaded_module *module = process_module(client->process, client->request.module);
    struct reply reply = {.status = NO_KERNEL_IMAGE};
    if (module && has_ptx_for(module, client_payload_text(client)))
        reply.status = make_image(real, &client->request, module);
    if (reply.status == SUCCESS)
        reply.status = request_find_kernel(client, &reply);

    // A kernel that the engine cannot load is no reason to refuse the program here, since the GPU can run it.
    struct pending_event *pending = &client->process->device->pending_event;
    if (pending->is_raised)
        pending->kind = DEVICE_NOTICE;
    client_reply(client, reply, client->payload.items);
}

// Launches

// Starts a new hold from the payload, and leaves only the parameters there, as REQUEST_LAUNCH has them.
static void begin_hold(struct held_launch *hold, struct client *client, size_t parameter_bytes)
{
    const uint8_t *parameters = client->payload.items + sizeof hold->details;
    const char *obstacle = (const char *)parameters + parameter_bytes;

    free(hold->obstacle);
    *hold = (struct held_launch){.obstacle = *obstacle ? copy_string(obstacle) : NULL};
    memcpy(&hold->details, client->payload.items, sizeof hold->details);

    memmove(client->payload.items, parameters, parameter_bytes);
    client->payload.count = parameter_bytes;
}

// The tap leaves a launch that is turned down here to the driver, which knows which error to give.
static void serve_launch(struct real_gpu *real, struct client *client)
{
    struct process *process = client->process;
    struct loaded_kernel *kernel = process_kernel(process, client->request.launch.kernel);
    if (!kernel || client->payload.count < sizeof(struct tap_launch) + kernel->facts.parameter_bytes) {
        request_reply_status(client, INVALID_VALUE);
        return;
    }
    begin_hold(&real->hold, client, kernel->facts.parameter_bytes);

    // The driver's limits replace the model's. Its limit on threads allows for the registers already.
    const struct tap_launch *details = &real->hold.details;
    kernel->facts.most_threads = details->most_threads;
    kernel->facts.registers = 1;
    process->model.multiprocessors = MAX(details->multiprocessors, 1);
    process->gpu.multiprocessors = process->model.multiprocessors;

    process->real_gpu_count = details->gpu_count;
    process->gpu_of_context[client->request.device % MOST_GPUS] = details->gpu;

    // It is the tap that remembers a fault from one call to the next.
    process->sticky_status = SUCCESS;
    client->request.kind = REQUEST_LAUNCH;
    client->request.stream = details->stream;
    recorder_begin_hold(real, client->request.device);
    work_submit(client);
}

// Failed calls

// The report explains a call by the work that was turned down.
static void note_rejected_work(struct client *client, const struct tap_failure *failure)
{
    client->rejected_work = failure->work;
    if (failure->work.kind != REQUEST_LAUNCH)
        return;

    struct loaded_kernel *kernel = process_kernel(client->process, failure->work.launch.kernel);
    if (kernel) {
        kernel->facts.most_threads = failure->most_threads;
        kernel->facts.registers = failure->registers;
    }
}

// Makes the request into a REQUEST_FAILED_CALL.
static struct tap_failure unwrap_failure(struct client *client)
{
    struct tap_failure failure = {0};
    if (client->payload.count > sizeof failure)
        memcpy(&failure, client->payload.items, sizeof failure);
    note_rejected_work(client, &failure);

    size_t names_offset = MIN(client->payload.count, sizeof(struct tap_failure));
    client->payload.count -= names_offset;
    memmove(client->payload.items, client->payload.items + names_offset, client->payload.count + 1);
    client->request.kind = REQUEST_FAILED_CALL;
    return failure;
}

static void tell_of_kernel_fault(struct real_gpu *real, const struct client *client)
{
    AUTO_FREE char *site = host_site(client->process->pid, client->request.origin);
    const char *advice = "To find the access, use `warpstep check`, or debug with --scout-all or --device cpu.";
    if (shared_header(client->process->device)->checking)
        advice = "The driver has given warpstep no core dump of it. If the kernel has PTX, try --device cpu.";

    notice_add(real, "A kernel has faulted on the GPU: %s%s%s gave %s. %s", client_payload_text(client),
               site ? " at " : "", site ? site : "", client_payload_second_text(client), advice);
}

static void serve_failure(struct real_gpu *real, struct client *client)
{
    struct tap_failure failure = unwrap_failure(client);
    if (failure.has_dump && explain_dumped_fault(real, failure.dump)) {
        request_answer_after_findings(client);
        return;
    }

    if (client->request.failure.is_kernel_fault)
        tell_of_kernel_fault(real, client);

    if (shared_header(client->process->device)->checking)
        request_serve_failed_call(client);
    else
        request_reply_status(client, SUCCESS);
}

// Dispatch

void real_serve(struct client *client)
{
    struct real_gpu *real = real_gpu_of(client->process);
    uint32_t kind = client->request.kind;
    if (kind == TAP_HELPER_THREAD) {
        request_reply_status(client, SUCCESS);
        idle_access_adopt_helper(client);
        return;
    }

    real->client = client;

    // The tap follows no more contexts than the model has GPUs. This only keeps a broken one within the tables.
    bool needs_context = kind == REQUEST_LOAD || kind == TAP_KERNEL || kind == TAP_LAUNCH || kind >= TAP_WORK_COMING;
    if (needs_context && !request_has_valid_gpu(client)) {
        request_reply_status(client, kind == REQUEST_LOAD ? INVALID_VALUE : SUCCESS);
        return;
    }

    switch (kind) {
    case REQUEST_HELLO:
        request_answer(client, request_hello);
        break;
    case REQUEST_NOTICE:
        request_answer(client, request_notice);
        break;
    case REQUEST_LOAD:
        request_answer(client, request_load_module);
        break;
    case REQUEST_FROM_AGENT:
        request_answer(client, request_from_agent);
        break;
    case REQUEST_ANNOTATE:
        request_serve_annotation(client);
        break;
    case REQUEST_COPY:
    case REQUEST_FILL:
        request_serve_transfer_check(client);
        break;
    case TAP_NOTIFICATIONS:
        serve_notifications(real, client);
        break;
    case TAP_KERNEL:
        serve_kernel(real, client);
        break;
    case TAP_LAUNCH:
        serve_launch(real, client);
        break;
    case TAP_WORK_COMING:
        recorder_serve_work_coming(real, client);
        break;
    case TAP_WORK_SUBMITTED:
        recorder_serve_work_submitted(real, client);
        break;
    case TAP_WAITED:
        recorder_serve_waited(real, client);
        break;
    case TAP_VARIABLES:
        serve_variables(real, client);
        break;
    case TAP_FAILED:
        serve_failure(real, client);
        break;
    default:
        // TAP_EXIT asks for nothing but an answer, which shows that all before it has been served.
        request_reply_status(client, SUCCESS);
    }
}
