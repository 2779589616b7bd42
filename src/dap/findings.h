// Findings, which the protocol calls exceptions. A filter is a group of kinds, which the editor shows as a check box.
#pragma once

#include "dap/requests.h"

struct stop;

struct finding_filters {
    bool are_chosen; // Until the client chooses, the usual kinds apply.
    uint32_t kinds;  // The set of the kinds of finding that it has chosen to stop at.

    // One more filter stands for `catch launch end`.
    bool stops_at_launch_end;
    unsigned launch_end_catchpoint; // The debugger's number for it, or zero.
};

request_handler on_set_exception_breakpoints, on_exception_info;

// Lists the filters, for the answer to `initialize`.
json_t *describe_filters(void);

// Gives the debugger the checks that the filters and the launch configuration ask for.
void filters_apply(struct server *server);

// Sends a "warpstep/finding" event for each finding that is new.
void findings_report(struct server *server);

// These are for a stop that is an exception. The message is one line, and the report is what the prompt would show.
const char *exception_message(const struct stop *stop);
void write_exception_report(const struct server *server, const struct stop *stop, struct text *report);
