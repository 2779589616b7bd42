// The server's state, and what its parts share.
#pragma once

#include "cli/cli.h"
#include "dap/children.h"
#include "dap/inbox.h"
#include "debugger/lines.h"
#include "debugger/views.h"

enum { DEVICE_THREAD = 1 }; // A host thread's id is this plus gdb's number for it.

// A frame of either side. It lasts until the program moves.
struct dap_frame {
    size_t index;                  // Among those of the device thread in focus,
    const struct host_frame *host; // unless this is set.
};

enum breakpoint_set { SET_SOURCE, SET_FUNCTION, SET_DATA, SET_INSTRUCTION };

// A breakpoint as the client asked for it. It can come before the debugger does, and outlasts a restart.
struct wish {
    enum breakpoint_set set;
    unsigned id, number; // The protocol's, and the debugger's or zero.
    json_t *request, *source;
    json_t *reported; // What the client was last told.
    char *refusal;
    unsigned long hits_between_stops;
};

// Something that has a value or children.
struct item {
    enum item_kind {
        ITEM_FRAME,
        ITEM_ARGUMENTS,
        ITEM_LOCALS,
        ITEM_SHARED,
        ITEM_GLOBALS,
        ITEM_COORDINATES,
        ITEM_WARP,
        ITEM_REGISTERS,
        ITEM_LANES, // One expression's values.
        ITEM_TEXT,  // One lane's value, or a remark.
        ITEM_VALUE,
        ITEM_HOST_VALUE,
        ITEM_RANGE, // Some of a value's elements.
    } kind;
    struct dap_frame frame;
    const char *name, *path; // The path is an expression that gives the same value, or null.
    const struct expression *expression;
    const char *text; // An ITEM_TEXT's value.
    uint64_t first, count;
    const struct host_value *host;
};

struct server {
    struct wire wire;
    struct streams streams;
    struct inbox inbox;
    struct paths paths;
    struct surroundings surroundings;

    json_t *client; // The arguments of `initialize`.
    int first_line, first_column;
    bool invited, configured, start_due, ended, leaving; // `invited`: to send its breakpoints.
    json_t *unanswered;                                  // The request that is being served.
    bool answers_on_moving;

    json_t *launch; // Its arguments.
    struct configuration configuration;
    struct built_program built;
    struct debugger *debugger;
    struct cli cli;

    VEC(struct wish) wishes;
    unsigned wishes_made;
    unsigned entry_breakpoint;
    bool has_filters;
    uint32_t filters; // The kinds of finding to stop at.
    size_t findings_reported;
    json_t *sources; // The compiler's name of each file that has a `sourceReference`.

    struct stop stop;
    bool moving;
    bool stop_due, focus_moved, values_changed; // The client has yet to be told.
    json_t *threads;                            // As last listed. The inbox answers with it while the program runs.
    char *progress;                             // What the progress bar says, while there is one.

    // Numbers are never used again, so that one from an earlier stop is an error and not another value.
    VEC(struct item) items;
    json_int_t items_forgotten, console_frame;
    struct arena stop_arena;
};

typedef struct error *request_handler(struct server *server, json_t *arguments, json_t *body);

// server.c
// Serves the requests that cannot wait for a stop.
void serve_meanwhile(struct server *server);
void answer_now(struct server *server, json_t *body);
bool client_stays(void *context);
PRINTF_LIKE(3, 4) void tell_user(struct server *server, const char *category, const char *format, ...);

// lifecycle.c
request_handler on_initialize, on_launch, on_attach, on_configuration_done, on_restart, on_terminate, on_disconnect;
void start_program(struct server *server);
void announce_end(struct server *server, const int *wait_status);
void close_program(struct server *server);

// motion.c
request_handler on_continue, on_next, on_step_in, on_step_out, on_step_back, on_reverse_continue, on_pause;
struct listener server_listener(struct server *server);
void show_progress(struct server *server, const char *title, const char *message); // A null title ends it.

// stops.c
void announce_changes(struct server *server);
// At a watchpoint or an origin.
void describe_access(struct server *server, const struct stop *stop, struct text *text);

// breakpoints.c
request_handler on_set_breakpoints, on_set_function_breakpoints, on_set_data_breakpoints,
    on_set_instruction_breakpoints, on_breakpoint_locations;
void wishes_apply(struct server *server);
// Tells the client of those that have bound, moved or been deleted.
void wishes_report(struct server *server);
void wishes_release(struct server *server);
// Gives null if the client did not set that breakpoint.
const struct wish *wish_hit(struct server *server, unsigned number);

// findings.c
request_handler on_set_exception_breakpoints, on_exception_info;
json_t *exception_filters(void);
void filters_apply(struct server *server);
void findings_report(struct server *server);                             // Those that are new.
char *full_report(const struct server *server, const struct stop *stop); // The caller frees it.

// sources.c
request_handler on_source;
// Adds the members `source_key` and "line", unless the file is null.
void add_source_line(struct server *server, json_t *object, const char *source_key, struct source_position position);
MUST_CHECK struct error *source_file(struct server *server, const json_t *source, char **file);

// stack.c
request_handler on_threads, on_stack_trace;
// Gives gdb's number for a host thread, or zero for the device's.
MUST_CHECK struct error *requested_thread(struct server *server, json_t *arguments, unsigned *host_thread);
struct dap_frame selected_frame(struct server *server);
// The frame that `frameId` names, or else the selected one.
MUST_CHECK struct error *requested_frame(struct server *server, json_t *arguments, struct dap_frame *frame);
// For a call that works in the selected frame. Gives the frame to select again afterwards.
struct dap_frame borrow_frame(struct server *server, struct dap_frame frame);

// items.c
typedef VEC(struct item) item_list;
json_int_t item_number(struct server *server, struct item item);
MUST_CHECK struct error *item_find(struct server *server, json_t *arguments, const char *key, struct item *item);
void items_forget(struct server *server);
// The path, fit to have a member or a subscript put after it.
const char *as_operand(struct server *server, const char *path);
struct environment item_environment(struct server *server, const struct item *item);
MUST_CHECK struct error *item_compile(struct server *server, struct dap_frame frame, const char *text,
                                      struct item *item);
void item_named_children(struct server *server, const struct item *parent, item_list *children);
// A range, which is empty unless the parent has elements.
struct item item_elements(struct server *server, const struct item *parent);
void item_list_elements(struct server *server, const struct item *range, item_list *children);
MUST_CHECK struct error *item_child(struct server *server, const struct item *parent, const char *name,
                                    struct item *child);

// host_items.c
bool host_has_elements(const struct host_value *value); // And knows how many.
void host_named_children(struct server *server, const struct item *parent, item_list *children);
void host_list_elements(struct server *server, const struct item *range, item_list *children);
void describe_host_value(struct server *server, const struct item *item, const char *key, json_t *description);

// variables.c
request_handler on_scopes, on_variables;
// As `evaluate` and its kin answer: the value under `key`, its type, and how to reach its children and its memory.
MUST_CHECK struct error *describe_value(struct server *server, const struct item *item, const json_t *arguments,
                                        const char *key, json_t *description);

// changes.c
request_handler on_set_variable, on_set_expression, on_data_breakpoint_info;

// console.c
request_handler on_evaluate, on_completions;
// Gives whether it succeeded.
bool run_command(struct server *server, const char *command, struct text *output);

// memory.c
request_handler on_read_memory, on_write_memory, on_disassemble;
// `address` is the reference under `key`, plus any "offset".
MUST_CHECK struct error *read_address(json_t *arguments, const char *key, uint64_t *reference, uint64_t *address);
json_t *json_address(uint64_t address);

// views.c and arrays.c
request_handler on_focus, on_lanes, on_block, on_array, on_origin;
// An expression in each lane of the warp in focus. What it gives lasts until the next stop.
MUST_CHECK struct error *lane_values(struct server *server, struct dap_frame frame, const char *expression,
                                     struct lane_row **lanes, size_t *count);
