// Finds and words the arguments of a launch whose layout the host and the device disagree on.
#pragma once

struct work;

// The work is a launch that is about to start. A kernel's types are compared only the first time.
void report_bad_arguments(struct work *work);
