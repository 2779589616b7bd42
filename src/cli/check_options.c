// The options of `warpstep check`, which include compute-sanitizer's common ones.
#include <limits.h>

#include "cli/options.h"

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
    JSON = FIRST_CHECK_OPTION,
    SARIF,
    LOG_FILE,
    LEAKS,
    NOT_FINITE,
    ONLY,
    SKIP,
    STRICT_WRITES,
    SUPPRESSIONS,
    KERNEL,
    KERNEL_NAME,
    KERNEL_NAME_EXCLUDE,
    LAUNCH_SKIP,
    LAUNCH_COUNT,
    TOOL,
    ERROR_EXITCODE,
    LEAK_CHECK,
    REPORT_API_ERRORS,
    REQUIRE_CUDA_INIT,
    NEEDLESS, // It asks for what is done anyway.
};

const struct option check_options[] = {{"json", required_argument, NULL, JSON},
                                       {"sarif", required_argument, NULL, SARIF},
                                       {"log-file", required_argument, NULL, LOG_FILE},
                                       {"leaks", no_argument, NULL, LEAKS},
                                       {"nan", no_argument, NULL, NOT_FINITE},
                                       {"only", required_argument, NULL, ONLY},
                                       {"skip", required_argument, NULL, SKIP},
                                       {"strict-writes", no_argument, NULL, STRICT_WRITES},
                                       {"suppressions", required_argument, NULL, SUPPRESSIONS},
                                       {"kernel", required_argument, NULL, KERNEL},
                                       {"kernel-name", required_argument, NULL, KERNEL_NAME},
                                       {"kernel-name-exclude", required_argument, NULL, KERNEL_NAME_EXCLUDE},
                                       {"launch-skip", required_argument, NULL, LAUNCH_SKIP},
                                       {"launch-count", required_argument, NULL, LAUNCH_COUNT},
                                       {"s", required_argument, NULL, LAUNCH_SKIP},
                                       {"c", required_argument, NULL, LAUNCH_COUNT},
                                       {"tool", required_argument, NULL, TOOL},
                                       {"error-exitcode", required_argument, NULL, ERROR_EXITCODE},
                                       {"leak-check", required_argument, NULL, LEAK_CHECK},
                                       {"report-api-errors", required_argument, NULL, REPORT_API_ERRORS},
                                       {"require-cuda-init", required_argument, NULL, REQUIRE_CUDA_INIT},
                                       {"target-processes", required_argument, NULL, NEEDLESS},
                                       {"print-limit", required_argument, NULL, NEEDLESS},
                                       {"show-backtrace", required_argument, NULL, NEEDLESS},
                                       {"racecheck-report", required_argument, NULL, NEEDLESS},
                                       {"padding", required_argument, NULL, NEEDLESS},
                                       {0}};

// A fault ends a launch, so it is reported whichever kinds are chosen.
#define ADDRESS_CHECKS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_USE_AFTER_FREE) | CHECK_OF(FINDING_MISALIGNED) | \
     CHECK_OF(FINDING_NULL_POINTER) | CHECK_OF(FINDING_HOST_POINTER) | CHECK_OF(FINDING_DEVICE_POINTER))

struct error *parse_kinds(const char *option, const char *list, uint32_t *kinds)
{
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        int kind = finding_kind_named(at, strcspn(at, ","));
        if (kind < 0) {
            AUTO_TEXT struct text all = {0};
            for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
                text_format(&all, "%s%s", i ? ", " : "", finding_kind_names[i]);
            return error_new("%s does not know '%.*s'. The kinds are %s", option, (int)strcspn(at, ","), at, all.bytes);
        }
        *kinds |= CHECK_OF(kind);
    }
    return NULL;
}

static struct error *parse_choice(const char *option, const char *choices, const char *value, int *index)
{
    *index = word_index(choices, value, strlen(value));
    return *index < 0 ? error_new("%s takes one of %s, not '%s'", option, choices, value) : NULL;
}

static struct error *add_pattern(struct check_request *request, struct kernel_pattern pattern, const char *text)
{
    pattern.text = copy_string(text);
    pattern.regex = pattern.kind == PATTERN_REGEX ? NEW(regex_t) : NULL;
    bool bad = pattern.regex && regcomp(pattern.regex, text, REG_EXTENDED | REG_NOSUB) != 0;
    if (bad) {
        free(pattern.regex);
        free(pattern.text);
        return error_new("'%s' is not a regular expression", text);
    }
    VEC_PUSH(request->kernels, pattern);
    return NULL;
}

// KEY=VALUE,... on the mangled name, as compute-sanitizer has it. A bare name is one as the user writes it.
static struct error *parse_kernel_patterns(struct check_request *request, const char *list, bool excludes)
{
    static const char keys[] = "kne|kernel_name|kns|kernel_substring|regex";
    AUTO_FREE char *copy = copy_string(list);
    if (!strchr(list, '='))
        return add_pattern(request, (struct kernel_pattern){PATTERN_NAME, excludes}, list);
    for (char *rest = copy, *entry; (entry = strsep(&rest, ","));) {
        size_t length = strcspn(entry, "=");
        int key = entry[length] ? word_index(keys, entry, length) : -1;
        if (key < 0)
            return error_new("a kernel filter is KEY=VALUE, where KEY is one of %s; '%s' is not", keys, entry);
        TRY(add_pattern(request, (struct kernel_pattern){PATTERN_EXACT + key / 2, excludes}, entry + length + 1));
    }
    return NULL;
}

static struct error *apply_sanitizer_option(int option, const char *value, struct check_request *request)
{
    static const uint32_t tools[] = {ADDRESS_CHECKS | CHECK_OF(FINDING_API_ERROR), CHECK_OF(FINDING_RACE),
                                     CHECK_OF(FINDING_UNINITIALIZED), CHECK_OF(FINDING_BARRIER)};
    int choice;
    switch (option) {
    case TOOL:
        TRY(parse_choice("--tool", "memcheck|racecheck|initcheck|synccheck", value, &choice));
        request->tools |= tools[choice];
        return NULL;
    case ERROR_EXITCODE:
        return parse_number("--error-exitcode", value, 0, UINT8_MAX, &request->error_status);
    case LEAK_CHECK:
        TRY(parse_choice("--leak-check", "no|full", value, &choice));
        request->added |= choice ? CHECK_OF(FINDING_LEAK) : 0;
        return NULL;
    case REPORT_API_ERRORS:
        TRY(parse_choice("--report-api-errors", "no|explicit|all", value, &choice));
        request->removed |= choice ? 0 : CHECK_OF(FINDING_API_ERROR);
        return NULL;
    case REQUIRE_CUDA_INIT:
        TRY(parse_choice("--require-cuda-init", "no|yes", value, &choice));
        request->needs_no_kernel = !choice;
        return NULL;
    case LAUNCH_SKIP:
        return parse_number("--launch-skip", value, 0, UINT_MAX, &request->launches_skipped);
    case LAUNCH_COUNT:
        return parse_number("--launch-count", value, 0, UINT_MAX, &request->most_launches);
    default:
        return option == NEEDLESS ? NULL : parse_kernel_patterns(request, value, option == KERNEL_NAME_EXCLUDE);
    }
}

struct error *check_apply_option(int option, const char *value, struct check_request *request,
                                 struct device_options *device)
{
    switch (option) {
    case JSON:
    case SARIF:
    case LOG_FILE:
        *(option == JSON ? &request->json : option == SARIF ? &request->sarif : &request->log) = value;
        return NULL;
    case LEAKS:
    case NOT_FINITE:
        request->added |= CHECK_OF(option == LEAKS ? FINDING_LEAK : FINDING_NAN);
        return NULL;
    case ONLY:
        return parse_kinds("--only", value, &request->tools);
    case SKIP:
        return parse_kinds("--skip", value, &request->removed);
    case STRICT_WRITES:
        device->strict_writes = true;
        return NULL;
    case SUPPRESSIONS:
        return suppressions_read(request, value);
    case KERNEL:
        return add_pattern(request, (struct kernel_pattern){PATTERN_NAME}, value);
    default:
        return apply_sanitizer_option(option, value, request);
    }
}

uint32_t check_kinds(const struct check_request *request)
{
    uint32_t chosen = ((request->tools ? request->tools : DEFAULT_CHECKS) | request->added) & ~request->removed;
    return chosen | CHECK_OF(FINDING_TRAP); // With none at all, launches would not even be counted.
}

void check_request_release(struct check_request *request)
{
    VEC_EACH(pattern, request->kernels) {
        if (pattern->regex)
            regfree(pattern->regex);
        free(pattern->regex);
        free(pattern->text);
    }
    VEC_EACH(suppression, request->suppressions)
        free(suppression->pattern);
    VEC_FREE(request->kernels);
    VEC_FREE(request->suppressions);
}

static bool pattern_matches(const struct kernel_pattern *pattern, const char *mangled)
{
    if (pattern->kind == PATTERN_REGEX)
        return regexec(pattern->regex, mangled, 0, NULL, 0) == 0;
    return pattern->kind == PATTERN_SUBSTRING
               ? strstr(mangled, pattern->text) != NULL
               : string_equal(pattern->text, mangled) || name_matches(pattern->text, mangled);
}

bool check_wants_launch(void *context, const char *mangled_kernel)
{
    struct check_request *request = context;
    bool chooses = false, chosen = false;
    VEC_EACH(pattern, request->kernels) {
        bool matches = pattern_matches(pattern, mangled_kernel);
        if (matches && pattern->excludes)
            return false;
        chooses |= !pattern->excludes;
        chosen |= matches;
    }
    if (chooses && !chosen)
        return false;
    unsigned number = request->launches_matched++;
    return number >= request->launches_skipped &&
           (!request->most_launches || number - request->launches_skipped < request->most_launches);
}
