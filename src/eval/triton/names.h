// What a name stands for in a Triton kernel.
#pragma once

#include "eval/tree.h"

// A local or an argument, whose name may have ENTRY_SUFFIX or be that of a tuple's item, as "shape[0]" is. Gives null
// if there is none.
node_t find_triton_variable(const struct node_builder *builder, const char *name);

// For a name that nothing has.
MUST_CHECK struct error *explain_missing_triton_name(const struct node_builder *builder, const char *name);

// tl.program_id(axis), or tl.num_programs(axis).
node_t program_coordinate(const struct node_builder *builder, bool is_count, unsigned axis);
