// Shows the expressions that the user wants to see at each stop.
#pragma once

struct interpreter;

// Those that have no meaning in the selected frame are left out.
void print_displays(struct interpreter *interpreter);
