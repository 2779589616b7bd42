#include "device/requests.h"

#include "device/annotations.h"
#include "device/process.h"
#include "device/reports/host.h"
#include "device/state.h"
#include "symbols/bare/parameters.h"
#include "symbols/host_lines.h"

void request_answer(struct client *client, request_handler *handler)
{
    struct reply reply = {0};
    reply.status = handler(client, &reply);
    if (!event_is_pending(&client->process->device->pending_event, DEVICE_REFUSED))
        client_reply(client, reply, client->payload.items);
}

void request_reply_status(struct client *client, enum status status)
{
    client_reply(client, (struct reply){.status = status}, NULL);
}

bool request_has_valid_gpu(const struct client *client)
{
    return client->request.device < client->process->model.count;
}

enum status request_hello(struct client *client, struct reply *reply)
{
    const struct process *process = client->process;
    reply->hello.model = process->model;
    reply->hello.debugging = process->device->options.debugging;
    reply->hello.checking = process->checker != NULL;
    reply->hello.repeatable = process->gpu.repeatable;
    return SUCCESS;
}

enum status request_notice(struct client *client, struct reply *reply)
{
    event_raise(&client->process->device->pending_event, DEVICE_NOTICE, "%s", client_payload_text(client));
    return SUCCESS;
}

enum status request_load_module(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    struct device *device = process->device;
    uint64_t producer = client->request.load.producer;
    if (producer >= PRODUCER_COUNT)
        return INVALID_VALUE;

    const struct loaded_module *module = module_load(process, client_payload(client), (enum producer)producer);
    reply->module = process->modules.count - 1;

    if (client->request.load.must_work && module->problem && !module->sources.count) {
        event_raise(&device->pending_event, DEVICE_NOTICE, "cannot load device code: %s", module->problem);
        return module->resources->cubin ? NO_KERNEL_IMAGE : INVALID_PTX;
    }

    if (device->options.debugging)
        event_raise(&device->pending_event, DEVICE_CODE_LOADED, "%s", "");
    return SUCCESS;
}

static void reply_with_parameters(struct client *client, const struct kernel_info *info, struct reply *reply)
{
    const struct ptx_function *function = info->function;
    reply->payload_size = function->parameter_count * sizeof(struct kernel_parameter);
    VEC_RESERVE(client->payload, reply->payload_size);

    struct kernel_parameter *parameters = (struct kernel_parameter *)client->payload.items;
    for (size_t i = 0; i < function->parameter_count; i++)
        parameters[i] = (struct kernel_parameter){info->parameter_offsets[i], (uint32_t)function->parameters[i]->size};
}

// Optimised code gets its types from the binary that has its stubs, which may be a library.
static void note_binary_of_stub(struct process *process, const struct loaded_kernel *kernel)
{
    const struct ptx_function *function = kernel_describe(kernel->kernel)->function;
    const struct ptx_module *module = function->module;
    if (!kernel->stub || module->debug || !module->lines.count)
        return;

    uint64_t address = kernel->stub;
    const char *path = host_file_at(process->host_lines, &address);
    if (path)
        symbols_note_stub(library_symbols(process->device->library, module), function, path, address);
}

enum status request_find_kernel(struct client *client, struct reply *reply)
{
    struct loaded_module *module = process_module(client->process, client->request.module);
    if (!module)
        return INVALID_HANDLE;

    struct loaded_kernel *kernel;
    enum status status = module_find_kernel(module, client->request.device, client_payload_text(client), &kernel);
    if (status != SUCCESS)
        return status;

    kernel->stub = client->request.kernel_search.stub;
    note_binary_of_stub(client->process, kernel);
    reply->kernel = kernel->facts;
    reply_with_parameters(client, kernel_describe(kernel->kernel), reply);
    return SUCCESS;
}

void request_answer_after_findings(struct client *client)
{
    struct device *device = client->process->device;
    client->rejected_work = (struct request){0};
    if (finding_log_has_unreported(&device->findings) && !device->held_client)
        device->held_client = client;
    else
        request_reply_status(client, SUCCESS);
}

void request_serve_failed_call(struct client *client)
{
    report_failed_call(client);
    request_answer_after_findings(client);
}

void request_serve_host_fault(struct client *client)
{
    report_host_fault(client);
    request_answer_after_findings(client);
}

void request_serve_lost_buffer(struct client *client)
{
    report_lost_buffer(client);
    request_answer_after_findings(client);
}

// A thread that is given a handle cannot be held, since its answer would be lost.
void request_serve_annotation(struct client *client)
{
    uint64_t handle = annotations_serve(client);
    if (handle == NO_ANNOTATION)
        request_answer_after_findings(client);
    else
        client_reply(client, (struct reply){.handle = handle}, NULL);
}

void request_serve_transfer_check(struct client *client)
{
    annotations_check_transfer(client->process, &client->request);
    request_answer_after_findings(client);
}
