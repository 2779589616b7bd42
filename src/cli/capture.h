// `warpstep capture`, and what is particular to `warpstep replay`.
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "capture/capture.h"

struct capture_request {
    const char *kernel, *path;
    unsigned launch; // Of that kernel, from one. Zero if it was not given.
    bool on_finding;
};

struct options;

enum { FIRST_CAPTURE_OPTION = 2048 };
extern const struct option capture_options[];
extern const char capture_usage[];
MUST_CHECK struct error *capture_apply_option(int option, const char *value, struct options *options);
int capture_program(struct options *options);
void print_capture(FILE *stream, const struct capture *capture);
