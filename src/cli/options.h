// The command line.
#pragma once

#include "device/device.h"

enum mode { MODE_DEBUG, MODE_RUN, MODE_HELP, MODE_VERSION, MODE_SUPPORTED };

// An -ex command or an -x file.
struct startup_step {
    const char *text;
    bool is_file;
};

struct options {
    enum mode mode;
    struct device_options device;
    bool batch, quiet, statistics, announces_device;
    VEC(struct startup_step) startup;
    char **program; // And its arguments.
};

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *options);
extern const char usage[];
