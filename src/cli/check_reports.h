// The outcome of `warpstep check`, and the JSON and SARIF files that hold it.
#pragma once

#include "base/error.h"
#include "device/findings.h"

// warpstep's exit status, unless there is a finding. Then it is the request's `status_if_found`.
enum { CHECK_CLEAN = 0, CHECK_INCOMPLETE = 2, CHECK_PROGRAM_FAILED = 3 };

struct check_report {
    struct checked_process process;        // The only one that it is about, unless its pid is zero.
    const struct finding *const *findings; // Of every process.
    size_t finding_count;
    size_t suppressed_count;
    uint64_t launches;
    bool is_complete; // The program was checked to its end, whatever was found and whatever the status is.
    int status;
};

bool check_report_covers(const struct check_report *report, pid_t process);

// The path is as report_path takes it, or "-" for standard output.
MUST_CHECK struct error *write_json_report(const char *pattern, const struct check_report *report);
MUST_CHECK struct error *write_sarif_report(const char *pattern, const struct check_report *report);
