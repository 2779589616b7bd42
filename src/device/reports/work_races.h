// Words the races between two pieces of work.
#pragma once

#include "device/reports/races.h"

struct work;

// `own` is the touch by which the work that has just run clashes with the other, at this address.
void report_stream_race(struct work *work, const struct touch *own, struct racing_work other, uint64_t address);
