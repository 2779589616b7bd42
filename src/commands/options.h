// The options of a session, such as --arch and -ex. The command line and an editor's launch configuration are both read
// here, so that the two always agree.
#pragma once

#include <getopt.h>

#include "device/device.h"

// An option such as --help asks for something to be printed in place of a session.
enum query { QUERY_NONE, QUERY_HELP, QUERY_VERSION, QUERY_SUPPORTED, QUERY_PYTHON_PACKAGE };

// An -ex command or an -x file.
struct startup_step {
    const char *text;
    bool is_file;
};

// Its strings are those of the arguments that were parsed.
struct session_options {
    enum query query;
    struct device_options device;
    bool batch;
    bool quiet;
    bool statistics;
    bool announces_device; // The user left the choice of device to warpstep, and is told which it is.
    VEC(struct startup_step) startup;
    VEC(const char *) natvis_files;
    char **program; // The program and its arguments, ending with null. The first is null if none was named.
};

// The values that a subcommand gives to its own options start here.
enum { FIRST_SUBCOMMAND_OPTION = 1024 };

// The options that one subcommand takes beside the session's.
struct subcommand_options {
    const struct option *options; // Ends with one that has no name. Null if there are none.
    const char *letters;          // Its short options, as getopt takes them, which go by their letters. It may be null.
    struct error *(*apply)(void *context, int option, const char *value);
    void *context;
    bool (*allows_yes)(int option); // Whether a `yes` may follow an option, and means nothing. It may be null.
};

// Reads the arguments from `first` up to the program's name. Release the options even after an error.
MUST_CHECK struct error *session_options_parse(int count, char **arguments, int first,
                                               const struct subcommand_options *subcommand,
                                               struct session_options *options);
void session_options_release(struct session_options *options);

// Refuses --verify anywhere but in `warpstep run`.
MUST_CHECK struct error *session_options_check_verify(const struct session_options *options, bool is_plain_run);

// Reads the "options" of a launch configuration, which may only be about the device.
MUST_CHECK struct error *parse_launch_options(char *const *words, size_t count, char *program,
                                              struct device_options *device);

// Reads the value of a numeric option. `option` is its name, for the error.
MUST_CHECK struct error *parse_option_number(const char *option, const char *text, unsigned long least,
                                             unsigned long most, unsigned *result);
