// Findings, which the protocol calls exceptions.
#include "dap/server.h"

json_t *exception_filters(void)
{
    return json_array();
}

struct error *on_set_exception_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    return NULL;
}

struct error *on_exception_info(struct server *server, json_t *arguments, json_t *body)
{
    TRY(check_thread(server, arguments));
    if (server->stop.kind != STOP_FAULT)
        return error_new("The program is not stopped at a finding.");
    json_add(body, "{s:s, s:s, s:o}", "exceptionId", "fault", "breakMode", "always", "description",
             json_text(server->stop.message));
    return NULL;
}
