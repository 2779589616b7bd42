// The words for a row of the list of launches, which the prompt puts in a table and an editor in a tree.
#pragma once

#include "base/text.h"
#include "debugger/launch_list.h"

// As in "3" or "3-10". It adds nothing for a row without launches.
void add_launch_numbers(struct text *text, const struct launch_row *row);
// As in "relax<<<1, 32>>>, 6 times" or "copy 128 bytes from the allocation at a.cu:20 to the host".
void add_launch_row(struct text *text, const struct launch_row *row);
// As in "4" or "1 to 64".
void add_count_range(struct text *text, struct count_range range);

// The line at which the host asked for the work. For a graph's node that is the graph's launch.
struct source_position launch_row_position(const struct launch_row *row);
