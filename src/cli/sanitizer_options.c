// Lists compute-sanitizer's options, and carries out those that mean something to warpstep.
#include "cli/sanitizer_options.h"

#include <limits.h>

#include "base/assert.h"
#include "base/text.h"

// The options that are honoured. Each gets a value that has been checked against its row.

#define ADDRESS_CHECKS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_USE_AFTER_FREE) | CHECK_OF(FINDING_MISALIGNED) | \
     CHECK_OF(FINDING_NULL_POINTER) | CHECK_OF(FINDING_HOST_POINTER) | CHECK_OF(FINDING_DEVICE_POINTER))

static uint32_t kinds_of_tool(const char *tool)
{
    if (string_equal(tool, "memcheck"))
        return ADDRESS_CHECKS | CHECK_OF(FINDING_API_ERROR);
    if (string_equal(tool, "racecheck"))
        return CHECK_OF(FINDING_RACE);
    if (string_equal(tool, "initcheck"))
        return CHECK_OF(FINDING_UNINITIALIZED);
    ASSERT(string_equal(tool, "synccheck"));
    return CHECK_OF(FINDING_BARRIER);
}

static struct error *add_tool(struct check_request *request, const char *value)
{
    request->kinds.only |= kinds_of_tool(value);
    return NULL;
}

static struct error *set_leak_check(struct check_request *request, const char *value)
{
    if (string_equal(value, "full"))
        request->kinds.added |= CHECK_OF(FINDING_LEAK);
    return NULL;
}

static struct error *set_api_errors(struct check_request *request, const char *value)
{
    if (string_equal(value, "no"))
        request->kinds.removed |= CHECK_OF(FINDING_API_ERROR);
    return NULL;
}

static struct error *set_stream_ordered_races(struct check_request *request, const char *value)
{
    unsigned tracked = 0;
    if (string_equal(value, "all") || string_equal(value, "use-before-alloc"))
        tracked |= RACE_WITH_ALLOCATION;
    if (string_equal(value, "all") || string_equal(value, "use-after-free"))
        tracked |= RACE_WITH_FREE;

    request->adds_lifetime_races = tracked != 0;
    request->hidden_lifetime_races = ~tracked;
    return NULL;
}

static struct error *include_kernels(struct check_request *request, const char *value)
{
    return launch_filter_add_patterns(&request->launches, value, false);
}

static struct error *exclude_kernels(struct check_request *request, const char *value)
{
    return launch_filter_add_patterns(&request->launches, value, true);
}

static struct error *set_launch_skip(struct check_request *request, const char *value)
{
    return parse_option_number("--launch-skip", value, 0, UINT_MAX, &request->launches.skip);
}

static struct error *set_launch_count(struct check_request *request, const char *value)
{
    return parse_option_number("--launch-count", value, 0, UINT_MAX, &request->launches.limit);
}

static struct error *set_error_status(struct check_request *request, const char *value)
{
    return parse_option_number("--error-exitcode", value, 0, UINT8_MAX, &request->status_if_found);
}

static struct error *set_requires_cuda(struct check_request *request, const char *value)
{
    request->requires_launch = string_equal(value, "yes");
    return NULL;
}

static struct error *set_checks_exit_code(struct check_request *request, const char *value)
{
    request->judges_program_status = string_equal(value, "yes");
    return NULL;
}

static struct error *set_log_file(struct check_request *request, const char *value)
{
    request->log_path = value;
    return NULL;
}

static struct error *read_suppressions(struct check_request *request, const char *value)
{
    return suppressions_read(&request->suppressions, value);
}

static struct error *set_prefix(struct check_request *request, const char *value)
{
    request->log_prefix = value;
    return NULL;
}

// Every finding is an error, so only the level above that leaves any out.
static struct error *set_print_level(struct check_request *request, const char *value)
{
    request->prints_only_totals = string_equal(value, "fatal");
    return NULL;
}

static struct error *set_demangling(struct check_request *request, const char *value)
{
    if (string_equal(value, "full"))
        request->kernel_names = KERNEL_NAMES_FULL;
    else if (string_equal(value, "no"))
        request->kernel_names = KERNEL_NAMES_MANGLED;
    else
        request->kernel_names = KERNEL_NAMES_BRIEF;
    return NULL;
}

// The program inherits warpstep's environment, and warpstep itself has been loaded already.
static struct error *preload_libraries(struct check_request *request, const char *value)
{
    AUTO_TEXT struct text list = {0};
    for (const char *at = value; *at; at++)
        text_append(&list, *at == ',' ? ":" : at, 1);

    const char *old = getenv("LD_PRELOAD");
    if (old)
        text_format(&list, ":%s", old);
    setenv("LD_PRELOAD", text_string(&list), true);
    return NULL;
}

// The table

enum option_value { NO_VALUE, ANY_TEXT, WHOLE_NUMBER, YES_OR_NO, ONE_OF };

struct sanitizer_option {
    const char *name;
    enum option_value takes;
    const char *choices; // With ONE_OF, a list such as "no|full".

    // An option that has neither `apply` nor `advice` is needless.
    struct error *(*apply)(struct check_request *request, const char *value);
    const char *advice;   // It is refused, and this says what to do instead,
    const char *accepted; // unless it has this value, which asks for what is done anyway.
};

static const char always_checked[] =
    "this is checked with the rest; to leave findings out, use --suppressions FILE or --skip KINDS";
static const char use_json[] = "write the findings with --json FILE or --sarif FILE";
static const char no_optix[] = "OptiX is not checked, so leave the option out";
static const char not_looked_for[] = "warpstep does not look for this, so leave the option out";

static const struct sanitizer_option sanitizer_options[] = {
    {"check-exit-code", YES_OR_NO, .apply = set_checks_exit_code},
    {"demangle", ONE_OF, "full|simple|no", .apply = set_demangling},
    {"error-exitcode", ANY_TEXT, .apply = set_error_status},
    {"kernel-name", ANY_TEXT, .apply = include_kernels},
    {"kernel-name-exclude", ANY_TEXT, .apply = exclude_kernels},
    {"launch-count", ANY_TEXT, .apply = set_launch_count},
    {"c", ANY_TEXT, .apply = set_launch_count},
    {"launch-skip", ANY_TEXT, .apply = set_launch_skip},
    {"s", ANY_TEXT, .apply = set_launch_skip},
    {"leak-check", ONE_OF, "no|full", .apply = set_leak_check},
    {"log-file", ANY_TEXT, .apply = set_log_file},
    {"prefix", ANY_TEXT, .apply = set_prefix},
    {"preload-library", ANY_TEXT, .apply = preload_libraries},
    {"print-level", ONE_OF, "info|warn|error|fatal", .apply = set_print_level},
    {"report-api-errors", ONE_OF, "no|explicit|extended|all", .apply = set_api_errors},
    {"require-cuda-init", YES_OR_NO, .apply = set_requires_cuda},
    {"suppressions", ANY_TEXT, .apply = read_suppressions},
    {"tool", ONE_OF, "memcheck|racecheck|initcheck|synccheck", .apply = add_tool},
    {"track-stream-ordered-races", ONE_OF, "all|use-before-alloc|use-after-free|no", .apply = set_stream_ordered_races},

    // These are about how compute-sanitizer reaches the program, and what it has room for.
    {"force-blocking-launches", NO_VALUE},
    {"force-synchronization-limit", WHOLE_NUMBER},
    {"injection-path", ANY_TEXT},
    {"injection-path32", ANY_TEXT},
    {"kill", NO_VALUE},
    {"launch-timeout", WHOLE_NUMBER},
    {"max-connections", WHOLE_NUMBER},
    {"num-cuda-barriers", WHOLE_NUMBER},
    {"padding", WHOLE_NUMBER},
    {"port", WHOLE_NUMBER},
    {"racecheck-num-workers", WHOLE_NUMBER},
    {"support-32bit", NO_VALUE},
    {"target-processes", ONE_OF, "application-only|all"},

    // These are about its reports. warpstep prints one finding for each cause, and its JSON has whole stacks and paths.
    {"backtrace-short", YES_OR_NO},
    {"num-callers-device", WHOLE_NUMBER},
    {"num-callers-host", WHOLE_NUMBER},
    {"print-limit", WHOLE_NUMBER},
    {"print-session-details", NO_VALUE},
    {"racecheck-detect-level", ONE_OF, "info|warn|error"},
    {"racecheck-report", ONE_OF, "all|hazard|analysis"},
    {"show-backtrace", ONE_OF, "no|host|device|yes"},
    {"strip-paths", YES_OR_NO},

    // These choose among ways of checking, where warpstep has one. It goes on after a finding wherever it can.
    {"check-api-memory-access", YES_OR_NO},
    {"destroy-on-device-error", ONE_OF, "context|kernel"},
    {"ignore-getprocaddress-notfound", NO_VALUE},
    {"initcheck-address-space", ONE_OF, "global|shared|all"},
    {"missing-barrier-init-is-fatal", YES_OR_NO},
    {"racecheck-continue-on-deadlock", YES_OR_NO},
    {"racecheck-deadlock-timeout", WHOLE_NUMBER},
    {"racecheck-indirect-barrier-dependency", NO_VALUE},
    {"report-device-side-allocation-failure", YES_OR_NO},

    // These have an effect only beside an option that is refused.
    {"coredump-behavior", ONE_OF, "full|exit"},
    {"coredump-name", ANY_TEXT},
    {"save-session-details", NO_VALUE},
    {"unused-memory-threshold", WHOLE_NUMBER},
    {"unused-shared-memory-report-limit", WHOLE_NUMBER},

    {"check-bulk-copy", YES_OR_NO, .accepted = "yes", .advice = always_checked},
    {"check-device-heap", YES_OR_NO, .accepted = "yes", .advice = always_checked},
    {"check-warpgroup-mma", YES_OR_NO, .accepted = "yes", .advice = always_checked},
    {"nvtx", YES_OR_NO, .accepted = "yes", .advice = always_checked},
    {"racecheck-memcpy-async", YES_OR_NO, .accepted = "yes", .advice = always_checked},
    {"language", ONE_OF, "c|fortran", .accepted = "c",
     .advice = "threads and blocks count from 0, so leave the option out"},
    {"mode", ONE_OF, "launch-and-attach|launch|attach", .accepted = "launch-and-attach",
     .advice = "warpstep starts the program itself, so name the program and leave the option out"},
    {"racecheck-trace-sync", YES_OR_NO, .accepted = "no",
     .advice = "debug the program with `warpstep PROGRAM`, and use `info barriers` at the finding"},

    {"check-cache-control", NO_VALUE, .advice = not_looked_for},
    {"detect-missing-module-unload", NO_VALUE, .advice = not_looked_for},
    {"track-unused-memory", NO_VALUE, .advice = not_looked_for},
    {"check-optix", NO_VALUE, .advice = no_optix},
    {"check-optix-leaks", NO_VALUE, .advice = no_optix},
    {"generate-coredump", NO_VALUE, .advice = "save the launch with `warpstep capture --on-finding -o FILE PROGRAM`"},
    {"read", ANY_TEXT, .advice = use_json},
    {"save", ANY_TEXT, .advice = use_json},
    {"xml", NO_VALUE, .advice = use_json},
    {"target-processes-filter", ANY_TEXT,
     .advice = "every process is followed, so put `warpstep check` in front of the one to be checked"},
};

size_t sanitizer_option_count(void)
{
    return COUNT_OF(sanitizer_options);
}

struct option sanitizer_option_describe(size_t index, int code)
{
    const struct sanitizer_option *option = &sanitizer_options[index];
    return (struct option){option->name, option->takes == NO_VALUE ? no_argument : required_argument, NULL, code};
}

int sanitizer_option_find(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(sanitizer_options); i++)
        if (word_index(sanitizer_options[i].name, word, strcspn(word, "=")) == 0)
            return (int)i;
    return -1;
}

static bool is_one_of(const char *choices, const char *value)
{
    return word_index(choices, value, strlen(value)) >= 0;
}

// Every way to write a yes or a no becomes that word.
static struct error *check_value(const struct sanitizer_option *option, const char **value)
{
    switch (option->takes) {
    case NO_VALUE:
    case ANY_TEXT:
        break;
    case WHOLE_NUMBER:
        if (!**value || (*value)[strspn(*value, "0123456789")])
            return error_new("--%s takes a number, not '%s'", option->name, *value);
        break;
    case YES_OR_NO:
        if (is_one_of("yes|on|true|1", *value))
            *value = "yes";
        else if (is_one_of("no|off|false|0", *value))
            *value = "no";
        else
            return error_new("--%s takes one of no|yes, not '%s'", option->name, *value);
        break;
    case ONE_OF:
        if (!is_one_of(option->choices, *value))
            return error_new("--%s takes one of %s, not '%s'", option->name, option->choices, *value);
        break;
    }
    return NULL;
}

struct error *sanitizer_option_apply(size_t index, const char *value, struct check_request *request)
{
    const struct sanitizer_option *option = &sanitizer_options[index];
    TRY(check_value(option, &value));
    if (option->apply)
        return option->apply(request, value);

    if (option->accepted && !string_equal(option->accepted, value))
        return error_new("compute-sanitizer's --%s %s is not supported: %s", option->name, value, option->advice);
    if (option->advice && !option->accepted)
        return error_new("compute-sanitizer's --%s is not supported: %s", option->name, option->advice);
    return NULL;
}
