// Runs blocks again to record their data flow, and asks who wrote global memory. Neither moves the session.
#pragma once

#include "debugger/why/state.h"

// Gives a record that has the block's steps before the time. `own_segment` is null unless the time is one of the
// session's own launch.
MUST_CHECK struct error *record_of_block(struct explanation *why, struct run_time time,
                                         const struct segment *own_segment, struct dim3 block,
                                         struct why_record **record);

// As dataflow_trace. The node's inputs last until any record is next asked, and its calls until another one is.
MUST_CHECK struct error *record_trace(struct explanation *why, struct why_record *record, struct flow_place place,
                                      struct flow_node *node);
// The same for one of a node's inputs. Memory from outside the block then has the value that the node read.
MUST_CHECK struct error *record_trace_input(struct explanation *why, struct why_record *record,
                                            const struct flow_node *reader, struct flow_input input,
                                            struct flow_node *node);

// As write_finder_find, before a time of the reader's launch. With no reader, it is before the session's own time.
MUST_CHECK struct error *records_find_write(struct explanation *why, const struct why_record *reader, uint64_t time,
                                            uint64_t address, uint64_t size, struct last_write *write);
// As write_search_find.
MUST_CHECK struct error *records_ask_timeline(struct explanation *why, const struct write_query *query,
                                              struct last_write *writes);

// As debugger_goto_place, for a place in the record.
MUST_CHECK struct error *record_go_to(struct debugger *debugger, const struct why_record *record,
                                      struct run_place place, struct stop *stop);

// The user's line in a host stack, which may be null.
struct source_position host_position_of(struct explanation *why, const uint64_t *origin);

// Closes all that must not be open when the session moves.
void records_end_question(struct explanation *why);
void records_discard(struct explanation *why);
