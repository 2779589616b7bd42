// Decodes the tensor maps in a value that gdb has printed, where each is only sixteen numbers.
#pragma once

#include "base/text.h"

// Appends gdb's text, with each map in it replaced.
void add_with_tensor_maps_decoded(struct text *text, const char *value);
