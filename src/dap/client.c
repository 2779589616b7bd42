// `initialize`, messages for the user, and the progress bar.
#include "dap/client.h"

#include "dap/server.h"

static const char *const server_capabilities[] = {
    "supportsBreakpointLocationsRequest",
    "supportsCancelRequest",
    "supportsClipboardContext",
    "supportsCompletionsRequest",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpointBytes",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLogPoints",
    "supportsReadMemoryRequest",
    "supportsRestartRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
};

static const char progress_id[] = "warpstep";

struct error *on_initialize(struct server *server, json_t *arguments, json_t *body)
{
    struct dap_client *client = &server->client;
    if (client->capabilities)
        return error_new("The session has been initialized already.");

    int lines_start_at_1 = true;
    int columns_start_at_1 = true;
    const char *path_format = "path";
    TRY(json_take(arguments, "{s?b, s?b, s?s}", "linesStartAt1", &lines_start_at_1, "columnsStartAt1",
                  &columns_start_at_1, "pathFormat", &path_format));

    client->capabilities = json_incref(arguments);
    client->first_line = lines_start_at_1 ? 1 : 0;
    client->first_column = columns_start_at_1 ? 1 : 0;
    server->paths.uses_uris = string_equal(path_format, "uri");
    server->paths.on_windows = json_word_is(arguments, "clientID", "visualstudio");

    for (size_t i = 0; i < COUNT_OF(server_capabilities); i++)
        json_add(body, "{s:b}", server_capabilities[i], true);
    json_add(body, "{s:o}", "exceptionBreakpointFilters", describe_filters());
    json_add(body, "{s:[s, s]}", "completionTriggerCharacters", ".", ">");
    return NULL;
}

bool client_supports(const struct dap_client *client, const char *capability)
{
    return json_flag(client->capabilities, capability);
}

json_int_t line_from_client(const struct dap_client *client, json_int_t line)
{
    return line + (1 - client->first_line);
}

json_int_t line_for_client(const struct dap_client *client, unsigned line)
{
    return (json_int_t)line - (1 - client->first_line);
}

void tell_user(struct server *server, const char *category, const char *format, ...)
{
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);

    streams_forward(&server->streams);
    if (!text.length)
        return;

    // The category "stderr" alone would not tell this from what the program writes.
    json_t *output = json_text_of(text.bytes, text.length);
    wire_event(&server->wire, "output",
               json_pack("{s:s, s:o, s:b}", "category", category, "output", output, "isFromWarpstep", true));
}

void progress_show(struct server *server, const char *title, const char *message)
{
    struct dap_client *client = &server->client;
    if (!client_supports(client, "supportsProgressReporting"))
        return;
    if (client->progress_message && string_equal(client->progress_message, message))
        return;

    json_t *body = json_pack("{s:s, s:o}", "progressId", progress_id, "message", json_text(message));
    if (client->progress_message) {
        wire_event(&server->wire, "progressUpdate", body);
    } else {
        json_add(body, "{s:s, s:b}", "title", title, "cancellable", true);
        wire_event(&server->wire, "progressStart", body);
    }

    free(client->progress_message);
    client->progress_message = copy_string(message);
}

void progress_end(struct server *server)
{
    struct dap_client *client = &server->client;
    if (!client->progress_message)
        return;

    wire_event(&server->wire, "progressEnd", json_pack("{s:s}", "progressId", progress_id));
    free(client->progress_message);
    client->progress_message = NULL;
}
