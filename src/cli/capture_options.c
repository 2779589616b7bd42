// Parses the options of `warpstep capture`.
#include "cli/capture_options.h"

#include "cli/check_options.h"

const char capture_usage[] =
    "Options of `capture`:\n"
    "  -o FILE        where to save the launch\n"
    "  --kernel NAME  the kernel; --launch N takes its Nth launch (default 1)\n"
    "  --on-finding   check the program, and save the first launch with a finding; --only KINDS chooses the checks\n";

enum { OPTION_KERNEL = FIRST_SUBCOMMAND_OPTION, OPTION_LAUNCH, OPTION_OUTPUT, OPTION_ON_FINDING, OPTION_ONLY };

static const struct option options[] = {
    {"kernel", required_argument, NULL, OPTION_KERNEL},
    {"launch", required_argument, NULL, OPTION_LAUNCH},
    {"o", required_argument, NULL, OPTION_OUTPUT},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"on-finding", no_argument, NULL, OPTION_ON_FINDING},
    {"only", required_argument, NULL, OPTION_ONLY},
    {0},
};

static struct error *apply_option(void *context, int option, const char *value)
{
    struct capture_request *request = context;
    switch (option) {
    case OPTION_LAUNCH:
        return parse_option_number("--launch", value, 1, UINT32_MAX, &request->launch);
    case OPTION_ONLY:
        return parse_kinds("--only", value, &request->kinds);
    case OPTION_KERNEL:
        request->kernel = value;
        break;
    case OPTION_OUTPUT:
        request->path = value;
        break;
    case OPTION_ON_FINDING:
        request->on_finding = true;
        break;
    }
    return NULL;
}

struct subcommand_options capture_options_for(struct capture_request *request)
{
    return (struct subcommand_options){.options = options, .apply = apply_option, .context = request};
}
