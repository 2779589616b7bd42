#include "device/python/requests.h"

#include "base/json.h"
#include "device/process.h"
#include "device/python/stops.h"
#include "device/python/supplies.h"
#include "device/python/test_findings.h"
#include "device/state.h"
#include "protocol/supplies.h"

// "text" is for the user to read.
static struct error *pass_on_notice(struct process *process, const json_t *request, json_t *reply)
{
    const char *text = json_string_value(json_object_get(request, "text"));
    if (!text)
        return error_new("a notice needs a text");

    event_raise(&process->device->pending_event, DEVICE_NOTICE, "%s", text);
    return NULL;
}

static const struct agent_request {
    const char *name;
    agent_handler *handler;
} agent_requests[] = {
    {"notice", pass_on_notice},
    {"could_stop", answer_could_stop},
    {"describe_test_work", describe_test_work},
    {"take_test_findings", take_test_findings},
    {"settle_test_findings", settle_test_findings},
    {"has_breakpoints", answer_has_breakpoints},
    {SUPPLY_SOURCE, take_supplied_source},
    {SUPPLY_PTX, take_supplied_ptx},
};

static struct error *dispatch(struct client *client, json_t *reply)
{
    json_error_t problem;
    json_auto_t *request = json_loadb(client_payload_text(client), client->payload.count, JSON_ALLOW_NUL, &problem);
    if (!request)
        return error_new("the request is not JSON: %s", problem.text);

    const char *name = json_string_value(json_object_get(request, "request"));
    for (size_t i = 0; name && i < COUNT_OF(agent_requests); i++)
        if (string_equal(name, agent_requests[i].name))
            return agent_requests[i].handler(client->process, request, reply);
    return error_new("there is no such request");
}

enum status request_from_agent(struct client *client, struct reply *reply)
{
    json_auto_t *answer = json_object();
    struct error *error = dispatch(client, answer);
    if (error) {
        json_object_clear(answer);
        json_object_set_new(answer, "error", json_text(error->message));
        error_free(error);
    }

    AUTO_FREE char *text = json_dumps(answer, JSON_COMPACT);
    reply->payload_size = strlen(text);
    VEC_RESERVE(client->payload, reply->payload_size);
    memcpy(client->payload.items, text, reply->payload_size);
    return SUCCESS;
}
