// Parses the options of `warpstep check`, which include compute-sanitizer's common ones.
#include "cli/check_options.h"

#include <limits.h>

#include "base/assert.h"
#include "base/text.h"

const char check_usage[] =
    "Options of `check`:\n"
    "  --json FILE, --sarif FILE   also write a report; %r is the MPI rank, %p the process, %q{NAME} a variable\n"
    "  --log-file FILE             write warpstep's words there\n"
    "  --leaks, --nan              also find leaks, and the operation that first makes a NaN or infinity\n"
    "  --only KINDS, --skip KINDS  choose kinds of finding, such as race,uninitialized\n"
    "  --strict-writes             count unordered writes of one same value as a race\n"
    "  --suppressions FILE         leave out the findings that its lines, such as race:reduce.cu:42, match\n"
    "  --kernel NAME               check only this kernel; --launch-skip N and --launch-count N choose launches\n"
    "  --tool, --error-exitcode, --leak-check, --kernel-name, --kernel-name-exclude   as in compute-sanitizer\n";

enum {
    OPTION_JSON = FIRST_SUBCOMMAND_OPTION,
    OPTION_SARIF,
    OPTION_LOG_FILE,
    OPTION_LEAKS,
    OPTION_NAN,
    OPTION_ONLY,
    OPTION_SKIP,
    OPTION_STRICT_WRITES,
    OPTION_SUPPRESSIONS,
    OPTION_KERNEL,
    // The rest are compute-sanitizer's.
    OPTION_KERNEL_NAME,
    OPTION_KERNEL_NAME_EXCLUDE,
    OPTION_LAUNCH_SKIP,
    OPTION_LAUNCH_COUNT,
    OPTION_TOOL,
    OPTION_ERROR_EXITCODE,
    OPTION_LEAK_CHECK,
    OPTION_REPORT_API_ERRORS,
    OPTION_REQUIRE_CUDA_INIT,
    OPTION_NEEDLESS, // It asks for what is done anyway.
};

static const struct option options[] = {
    {"json", required_argument, NULL, OPTION_JSON},
    {"sarif", required_argument, NULL, OPTION_SARIF},
    {"log-file", required_argument, NULL, OPTION_LOG_FILE},
    {"leaks", no_argument, NULL, OPTION_LEAKS},
    {"nan", no_argument, NULL, OPTION_NAN},
    {"only", required_argument, NULL, OPTION_ONLY},
    {"skip", required_argument, NULL, OPTION_SKIP},
    {"strict-writes", no_argument, NULL, OPTION_STRICT_WRITES},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"kernel", required_argument, NULL, OPTION_KERNEL},
    {"kernel-name", required_argument, NULL, OPTION_KERNEL_NAME},
    {"kernel-name-exclude", required_argument, NULL, OPTION_KERNEL_NAME_EXCLUDE},
    {"launch-skip", required_argument, NULL, OPTION_LAUNCH_SKIP},
    {"launch-count", required_argument, NULL, OPTION_LAUNCH_COUNT},
    {"s", required_argument, NULL, OPTION_LAUNCH_SKIP},
    {"c", required_argument, NULL, OPTION_LAUNCH_COUNT},
    {"tool", required_argument, NULL, OPTION_TOOL},
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE},
    {"leak-check", required_argument, NULL, OPTION_LEAK_CHECK},
    {"report-api-errors", required_argument, NULL, OPTION_REPORT_API_ERRORS},
    {"require-cuda-init", required_argument, NULL, OPTION_REQUIRE_CUDA_INIT},
    {"target-processes", required_argument, NULL, OPTION_NEEDLESS},
    {"print-limit", required_argument, NULL, OPTION_NEEDLESS},
    {"show-backtrace", required_argument, NULL, OPTION_NEEDLESS},
    {"racecheck-report", required_argument, NULL, OPTION_NEEDLESS},
    {"padding", required_argument, NULL, OPTION_NEEDLESS},
    {0},
};

#define ADDRESS_CHECKS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_USE_AFTER_FREE) | CHECK_OF(FINDING_MISALIGNED) | \
     CHECK_OF(FINDING_NULL_POINTER) | CHECK_OF(FINDING_HOST_POINTER) | CHECK_OF(FINDING_DEVICE_POINTER))

static struct error *unknown_kind(const char *option, const char *name)
{
    AUTO_TEXT struct text all = {0};
    for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
        text_format(&all, "%s%s", i ? ", " : "", finding_kind_names[i]);
    return error_new("%s does not know '%s'. The kinds are %s", option, name, text_string(&all));
}

struct error *parse_kinds(const char *option, const char *list, uint32_t *kinds)
{
    AUTO_FREE char *copy = copy_string(list);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, ",");
        int kind = finding_kind_named(name, strlen(name));
        if (kind < 0)
            return unknown_kind(option, name);
        *kinds |= CHECK_OF(kind);
    }
    return NULL;
}

// `choices` is a list such as "no|yes".
static struct error *require_choice(const char *option, const char *choices, const char *value)
{
    if (word_index(choices, value, strlen(value)) < 0)
        return error_new("%s takes one of %s, not '%s'", option, choices, value);
    return NULL;
}

// The kinds of finding that one of compute-sanitizer's tools looks for.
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

static struct error *apply_sanitizer_option(struct check_request *request, int option, const char *value)
{
    switch (option) {
    case OPTION_KERNEL_NAME:
    case OPTION_KERNEL_NAME_EXCLUDE:
        return launch_filter_add_patterns(&request->launches, value, option == OPTION_KERNEL_NAME_EXCLUDE);
    case OPTION_LAUNCH_SKIP:
        return parse_option_number("--launch-skip", value, 0, UINT_MAX, &request->launches.skip);
    case OPTION_LAUNCH_COUNT:
        return parse_option_number("--launch-count", value, 0, UINT_MAX, &request->launches.limit);
    case OPTION_ERROR_EXITCODE:
        return parse_option_number("--error-exitcode", value, 0, UINT8_MAX, &request->status_if_found);
    case OPTION_TOOL:
        TRY(require_choice("--tool", "memcheck|racecheck|initcheck|synccheck", value));
        request->kinds.only |= kinds_of_tool(value);
        break;
    case OPTION_LEAK_CHECK:
        TRY(require_choice("--leak-check", "no|full", value));
        if (string_equal(value, "full"))
            request->kinds.added |= CHECK_OF(FINDING_LEAK);
        break;
    case OPTION_REPORT_API_ERRORS:
        TRY(require_choice("--report-api-errors", "no|explicit|all", value));
        if (string_equal(value, "no"))
            request->kinds.removed |= CHECK_OF(FINDING_API_ERROR);
        break;
    case OPTION_REQUIRE_CUDA_INIT:
        TRY(require_choice("--require-cuda-init", "no|yes", value));
        request->requires_launch = string_equal(value, "yes");
        break;
    case OPTION_NEEDLESS:
        break;
    }
    return NULL;
}

static struct error *apply_option(void *context, int option, const char *value)
{
    struct check_request *request = context;
    switch (option) {
    case OPTION_JSON:
        request->json_path = value;
        return NULL;
    case OPTION_SARIF:
        request->sarif_path = value;
        return NULL;
    case OPTION_LOG_FILE:
        request->log_path = value;
        return NULL;
    case OPTION_LEAKS:
        request->kinds.added |= CHECK_OF(FINDING_LEAK);
        return NULL;
    case OPTION_NAN:
        request->kinds.added |= CHECK_OF(FINDING_NAN);
        return NULL;
    case OPTION_ONLY:
        return parse_kinds("--only", value, &request->kinds.only);
    case OPTION_SKIP:
        return parse_kinds("--skip", value, &request->kinds.removed);
    case OPTION_STRICT_WRITES:
        request->strict_writes = true;
        return NULL;
    case OPTION_SUPPRESSIONS:
        return suppressions_read(&request->suppressions, value);
    case OPTION_KERNEL:
        launch_filter_add_name(&request->launches, value);
        return NULL;
    default:
        return apply_sanitizer_option(request, option, value);
    }
}

struct subcommand_options check_options_for(struct check_request *request)
{
    return (struct subcommand_options){.options = options, .apply = apply_option, .context = request};
}

uint32_t chosen_kinds(struct kind_choice choice)
{
    uint32_t kinds = choice.only ? choice.only : DEFAULT_CHECKS;
    kinds |= choice.added;
    kinds &= ~choice.removed;

    // A fault ends a launch, so it is reported whichever kinds are chosen. With no kind at all, launches would not even
    // be counted.
    return kinds | CHECK_OF(FINDING_TRAP);
}

struct check_request check_request_defaults(void)
{
    return (struct check_request){.status_if_found = 1, .requires_launch = true};
}

void check_request_release(struct check_request *request)
{
    launch_filter_release(&request->launches);
    suppressions_release(&request->suppressions);
}
