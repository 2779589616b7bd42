// Serves attach requests. A process that starts, loads a library or crashes announces itself and waits. That is the
// moment to choose which process gdb is for, and to put breakpoints in before their code can run.
#pragma once

struct debugger;

void host_serve_attach_requests(struct debugger *debugger);
