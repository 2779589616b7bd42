// Says which GPU, process and graph a finding comes from. Where the program has only one of a kind, nothing is said.
#pragma once

#include "device/reports/draft.h"

// Fills in the finding's whereabouts, and adds them to its message.
void add_whereabouts(struct draft *draft);
