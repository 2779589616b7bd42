// Says how an operation combines its inputs. A sum has *terms*: a + b has two, and so has a * b + c.
#pragma once

#include "debugger/why/state.h"

size_t count_data_inputs(const struct flow_node *node);

// A move or a conversion combines nothing.
enum why_combination combination_of(const struct flow_node *node);

// Both take the position of an input among those whose role is FLOW_DATA.
uint16_t term_of_input(const struct flow_node *node, size_t position);
// Whether the input is a term as it stands, and is neither a factor of one nor taken away.
bool is_whole_term(const struct flow_node *node, size_t position);

// Gives the statement the combination and the terms of its last operation. The node's inputs must be a copy.
MUST_CHECK struct error *find_terms(struct explanation *why, struct why_statement *statement,
                                    const struct flow_node *node);
