// The command line.
#pragma once

#include "cli/capture.h"
#include "cli/check.h"

enum mode { MODE_DEBUG, MODE_RUN, MODE_CHECK, MODE_CAPTURE, MODE_HELP, MODE_VERSION, MODE_SUPPORTED };

// An -ex command or an -x file.
struct startup_step {
    const char *text;
    bool is_file;
};

struct options {
    enum mode mode;
    struct device_options device;
    struct check_request check;
    struct capture_request capture;
    bool batch, quiet, statistics, announces_device;
    VEC(struct startup_step) startup;
    char **program; // And its arguments.
};

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *options);
extern const char usage[];
MUST_CHECK struct error *parse_number(const char *option, const char *text, unsigned long least, unsigned long most,
                                      unsigned *result);
