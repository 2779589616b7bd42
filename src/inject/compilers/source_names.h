// Names the sources that a program compiles from strings, so that the user can tell them apart and type them.
#pragma once

#include "inject/export.h"

// A source with no name of its own is called after its first kernel, as in "fill.cu". A name that another text has
// already gets a number, as in "fill-2.cu". `name` may be null. The result lasts as long as the process.
EXPORT const char *warpstep_name_source(const char *name, const char *text);
