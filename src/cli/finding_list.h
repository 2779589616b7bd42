// The list at the end of `warpstep check`, which has one line for each finding.
#pragma once

#include "cli/check_reports.h"
#include "commands/sink.h"

void print_finding_list(const struct sink *log, const struct check_report *report);
