// What `warpstep check` has been asked to do.
#pragma once

#include "cli/launch_filter.h"
#include "cli/suppressions.h"
#include "commands/options.h"

// Each is a set of kinds of finding.
struct kind_choice {
    uint32_t only; // Takes the place of the default checks, unless it is empty.
    uint32_t added;
    uint32_t removed;
};

// A finding names its kernel briefly. The other styles add a line.
enum kernel_name_style { KERNEL_NAMES_BRIEF, KERNEL_NAMES_FULL, KERNEL_NAMES_MANGLED };

struct check_request {
    // warpstep was started in compute-sanitizer's place, by CTest or by a script. It then logs to standard output,
    // passes the program's own exit status on, and is content with a program that uses CUDA without a launch.
    bool stands_in;

    // These may be null, and may have the placeholders that report_path fills in.
    const char *json_path;
    const char *sarif_path;
    const char *log_path;

    const char *log_prefix; // Unless it is null, the log is as sanitizer_log.h describes.
    enum kernel_name_style kernel_names;
    bool prints_only_totals;

    struct kind_choice kinds;
    bool strict_writes;
    bool adds_lifetime_races;       // They are looked for even if other races are not.
    unsigned hidden_lifetime_races; // A set of enum lifetime_race.
    struct launch_filter launches;
    suppression_list suppressions;

    unsigned status_if_found;   // warpstep's exit status if there is a finding.
    bool requires_launch;       // A run in which no launch is checked counts as a failure to check.
    bool judges_program_status; // Without this, a program's own status is passed on without a word.

    VEC(struct option) options; // The table that check_options_for has made for getopt.
};

extern const char check_usage[];

struct check_request check_request_defaults(void);
void check_request_release(struct check_request *request);
// The options that fill in a request.
struct subcommand_options check_options_for(struct check_request *request);

// Gives the device's options for carrying out the request, which must outlive the device.
struct device_options check_device_options(struct check_request *request, struct device_options device);

// Adds a list such as "race,barrier" to a set of kinds. `option` is the option's name, for the error.
MUST_CHECK struct error *parse_kinds(const char *option, const char *list, uint32_t *kinds);
uint32_t chosen_kinds(struct kind_choice choice);
