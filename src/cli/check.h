// `warpstep check`: what its parts share.
#pragma once

#include <getopt.h>
#include <regex.h>
#include <stdio.h>

#include "device/device.h"

struct kernel_pattern {
    enum { PATTERN_NAME, PATTERN_EXACT, PATTERN_SUBSTRING, PATTERN_REGEX } kind;
    bool excludes;
    char *text;
    regex_t *regex;
};

struct suppression {
    uint32_t kinds;
    char *pattern;
};

struct check_request {
    const char *json, *sarif, *log;
    uint32_t tools, added, removed; // Kinds of finding.
    unsigned error_status, launches_skipped, most_launches, launches_matched;
    bool needs_no_kernel;
    VEC(struct kernel_pattern) kernels;
    VEC(struct suppression) suppressions;
};

// check_options.c

enum { FIRST_CHECK_OPTION = 1024 };
extern const struct option check_options[]; // Ends with one that has no name.
extern const char check_usage[];

MUST_CHECK struct error *check_apply_option(int option, const char *value, struct check_request *request,
                                            struct device_options *device);
uint32_t check_kinds(const struct check_request *request);
MUST_CHECK struct error *parse_kinds(const char *option, const char *list, uint32_t *kinds);
void check_request_release(struct check_request *request);
bool check_wants_launch(void *request, const char *mangled_kernel);

// suppressions.c

MUST_CHECK struct error *suppressions_read(struct check_request *request, const char *path);
bool check_suppresses(void *request, const struct finding *finding);

// check_reports.c

struct check_report {
    const struct finding *const *findings;
    size_t count, suppressed;
    uint64_t launches;
    int status;
    struct checked_process process; // The only one whose findings it has, unless its pid is zero.
};

// Fills in %p, %r, %q{VARIABLE} and %%. The caller frees the result.
char *report_path(const char *pattern, struct checked_process process);
bool report_path_names_process(const char *pattern);
MUST_CHECK struct error *write_json_report(const char *pattern, const struct check_report *report);
MUST_CHECK struct error *write_sarif_report(const char *pattern, const struct check_report *report);
