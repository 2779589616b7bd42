// Parses the options of `warpstep check`. Those that compute-sanitizer has too are in sanitizer_options.c.
#include "cli/check_options.h"

#include "base/text.h"
#include "cli/report_paths.h"
#include "cli/sanitizer_options.h"
#include "commands/wording/findings.h"

const char check_usage[] =
    "Options of `check`:\n"
    "  --json FILE, --sarif FILE   also write a report; %r is the MPI rank, %p the process, %q{NAME} a variable\n"
    "  --log-file FILE             write warpstep's words there\n"
    "  --leaks, --nan              also find leaks, and the operation that first makes a NaN or infinity\n"
    "  --only KINDS, --skip KINDS  choose kinds of finding, such as race,uninitialized\n"
    "  --strict-writes             count unordered writes of one same value as a race\n"
    "  --suppressions FILE         leave out the findings that its lines, such as race:reduce.cu:42, match\n"
    "  --kernel NAME               check only this kernel; --launch-skip N and --launch-count N choose launches\n"
    "  --tool, --error-exitcode, --leak-check, --kernel-name, --kernel-name-exclude   as in compute-sanitizer\n"
    "compute-sanitizer's other options are known too, and warpstep-compute-sanitizer takes its place in CTest.\n";

enum {
    OPTION_JSON = FIRST_SUBCOMMAND_OPTION,
    OPTION_SARIF,
    OPTION_LEAKS,
    OPTION_NAN,
    OPTION_ONLY,
    OPTION_SKIP,
    OPTION_STRICT_WRITES,
    OPTION_KERNEL,
    FIRST_SANITIZER_OPTION, // compute-sanitizer's follow, in the order of their table.
};

static const struct option own_options[] = {
    {"json", required_argument, NULL, OPTION_JSON},
    {"sarif", required_argument, NULL, OPTION_SARIF},
    {"leaks", no_argument, NULL, OPTION_LEAKS},
    {"nan", no_argument, NULL, OPTION_NAN},
    {"only", required_argument, NULL, OPTION_ONLY},
    {"skip", required_argument, NULL, OPTION_SKIP},
    {"strict-writes", no_argument, NULL, OPTION_STRICT_WRITES},
    {"kernel", required_argument, NULL, OPTION_KERNEL},
};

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
    case OPTION_KERNEL:
        launch_filter_add_name(&request->launches, value);
        return NULL;
    case 's':
        return sanitizer_option_apply((size_t)sanitizer_option_find("launch-skip"), value, request);
    case 'c':
        return sanitizer_option_apply((size_t)sanitizer_option_find("launch-count"), value, request);
    default:
        return sanitizer_option_apply((size_t)(option - FIRST_SANITIZER_OPTION), value, request);
    }
}

// Older releases of compute-sanitizer wanted a yes after options that now take nothing.
static bool allows_yes(int option)
{
    if (option < FIRST_SANITIZER_OPTION)
        return false;
    return sanitizer_option_describe((size_t)(option - FIRST_SANITIZER_OPTION), option).has_arg == no_argument;
}

struct subcommand_options check_options_for(struct check_request *request)
{
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        VEC_PUSH(request->options, own_options[i]);
    for (size_t i = 0; i < sanitizer_option_count(); i++)
        VEC_PUSH(request->options, sanitizer_option_describe(i, FIRST_SANITIZER_OPTION + (int)i));
    VEC_PUSH(request->options, {0});

    return (struct subcommand_options){.options = request->options.items,
                                       .letters = SANITIZER_LETTERS,
                                       .apply = apply_option,
                                       .context = request,
                                       .allows_yes = allows_yes};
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

static bool wants_launch(void *context, const char *mangled_kernel)
{
    struct check_request *request = context;
    return launch_filter_chooses(&request->launches, mangled_kernel);
}

// Races are looked for all together, although only those with an allocation or a free may have been asked for.
static bool is_unwanted_race(const struct check_request *request, const struct finding *finding)
{
    if (finding->lifetime_race != NO_LIFETIME_RACE)
        return request->hidden_lifetime_races & finding->lifetime_race;
    return finding->kind == FINDING_RACE && !(chosen_kinds(request->kinds) & CHECK_OF(FINDING_RACE));
}

static bool suppresses(void *context, const struct finding *finding)
{
    const struct check_request *request = context;
    if (request->kinds.removed & CHECK_OF(finding->kind) || is_unwanted_race(request, finding))
        return true;
    return suppressions_match(&request->suppressions, finding);
}

static void word_finding(const struct executable *executable, const struct finding *finding, struct text *report)
{
    struct sink sink = sink_to_text(report);
    print_finding(&sink, executable, finding);
}

struct device_options check_device_options(struct check_request *request, struct device_options device)
{
    device.checks = chosen_kinds(request->kinds);
    if (request->adds_lifetime_races && device.kind == ON_CPU)
        device.checks |= CHECK_OF(FINDING_RACE);

    device.strict_writes = request->strict_writes;
    device.forgives = true;
    device.filter = (struct finding_filter){
        .context = request,
        .wants_launch = wants_launch,
        .suppresses = suppresses,
        .word = word_finding,
        .separates_processes =
            report_path_names_process(request->json_path) || report_path_names_process(request->sarif_path),
    };
    return device;
}

struct check_request check_request_defaults(void)
{
    return (struct check_request){.status_if_found = 1, .requires_launch = true, .judges_program_status = true};
}

void check_request_release(struct check_request *request)
{
    launch_filter_release(&request->launches);
    suppressions_release(&request->suppressions);
    VEC_FREE(request->options);
}
