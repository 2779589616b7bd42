// Source files as the protocol names them. A file that the editor can open is named by its path. Any other, such as one
// inside a capture, also gets a "sourceReference", with which the editor asks for its text.
#pragma once

#include "dap/requests.h"
#include "symbols/scope.h"

request_handler on_source;

// Adds a source under `source_key`, and a "line". It adds nothing if the position lacks either.
void add_source_line(struct server *server, json_t *object, const char *source_key, struct source_position position);

// Gives the compiler's name for a source that the client has named. The caller frees it.
MUST_CHECK struct error *source_file_name(struct server *server, const json_t *source, char **file);
