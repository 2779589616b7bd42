// Draws an array as a heat map. Numbers go from blue through green to yellow, which leaves grey for cells that nothing
// has written, white for infinities and red for NaNs.
#pragma once

#include "base/error.h"
#include "commands/sink.h"

struct array_view;
struct comparison;

// Fits the map to the sink's width, in colour if the sink takes it and otherwise in characters, and adds a legend.
void heat_map_print(const struct sink *out, const struct array_view *view);
// Draws which numbers of a comparison differ. A cell that stands for several shows if any one of them does.
void heat_map_print_differences(const struct sink *out, const struct comparison *comparison);

MUST_CHECK struct error *heat_map_write_png(const struct array_view *view, const char *path);
