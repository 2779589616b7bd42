#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <unistd.h>

#include "base/text.h"
#include "shim/protocol.h"

const char usage[] =
    "Usage: warpstep [OPTIONS] [--] PROGRAM [ARGS]   debug the program's kernels\n"
    "       warpstep run [OPTIONS] PROGRAM [ARGS]    only run it, with its own output and exit status\n"
    "       warpstep check [OPTIONS] PROGRAM [ARGS]  run it once, and report bad accesses, races and more\n"
    "       warpstep doctor [--json] PROGRAM [FILE:LINE]   say why a breakpoint would not be hit\n"
    "       warpstep dap                                   serve an editor, on standard input and output\n"
    "\n"
    "  -ex COMMAND    run a command at the start; may be repeated\n"
    "  -x FILE        run the commands in a file\n"
    "  --batch        exit after those commands, with status 1 if one failed\n"
    "  -q, --quiet    print no greeting\n"
    "  --device WHICH auto or cpu; kernels run on the virtual GPU\n"
    "  --arch sm_NN   the virtual GPU's model (default: one that the program was built for)\n"
    "  --gpus N       how many virtual GPUs there are (default 1)\n"
    "  --threads N    how many processor threads run kernels (default: all)\n"
    "  --seed N       make `run` repeatable, as debugging always is; a seed above 0 varies the warps' turns\n"
    "  --stats        at the end of `run`, count the launches and blocks\n"
    "  --supported    list the PTX instructions and CUDA calls that are modelled\n"
    "  --help, --version\n";

enum {
    BATCH = 256,
    COMMAND,
    DEVICE,
    ARCH,
    GPUS,
    THREADS,
    SEED,
    STATS,
    SUPPORTED,
    VERSION,
    IGNORED,
    MOST_THREADS = 1024,
    MOST_OWN_OPTIONS = 64, // Of one subcommand.
};

struct error *parse_number(const char *option, const char *text, unsigned long least, unsigned long most,
                           unsigned *result)
{
    char *end;
    errno = 0;
    unsigned long value = strtoul(text, &end, 10);
    if (errno || end == text || *end || *text == '-' || value < least || value > most)
        return error_new("%s takes a number from %lu to %lu, not '%s'", option, least, most, text);
    *result = (unsigned)value;
    return NULL;
}

static struct error *parse_architecture(const char *text, unsigned *result)
{
    char *end = NULL;
    unsigned long number = starts_with(text, "sm_") ? strtoul(text + 3, &end, 10) : 0;
    if (number < 50 || number > 199 || (*end && !string_equal(end, "a") && !string_equal(end, "f")))
        return error_new("--arch takes an architecture from sm_50 on, such as sm_90, not '%s'", text);
    *result = (unsigned)number;
    return NULL;
}

static struct error *apply_option(int option, struct options *options)
{
    if (option >= FIRST_CHECK_OPTION)
        return check_apply_option(option, optarg, &options->check, &options->device);
    switch (option) {
    case COMMAND:
    case 'x':
        VEC_PUSH(options->startup, {optarg, option == 'x'});
        return NULL;
    case DEVICE:
        if (string_equal(optarg, "gpu"))
            return error_new(
                "--device gpu is not supported: kernels run on the virtual GPU. Leave it out, or use --device cpu");
        options->announces_device = string_equal(optarg, "auto");
        return options->announces_device || string_equal(optarg, "cpu")
                   ? NULL
                   : error_new("--device takes auto, cpu or gpu, not '%s'", optarg);
    case ARCH:
        return parse_architecture(optarg, &options->device.architecture);
    case GPUS:
        return parse_number("--gpus", optarg, 1, MOST_GPUS, &options->device.gpus);
    case THREADS:
        return parse_number("--threads", optarg, 1, MOST_THREADS, &options->device.threads);
    case SEED:
        options->device.repeatable = true;
        return parse_number("--seed", optarg, 0, UINT32_MAX, &options->device.seed);
    default:
        options->batch |= option == BATCH;
        options->quiet |= option == 'q';
        options->statistics |= option == STATS;
        options->mode = option == 'h'         ? MODE_HELP
                        : option == VERSION   ? MODE_VERSION
                        : option == SUPPORTED ? MODE_SUPPORTED
                                              : options->mode;
        return NULL;
    }
}

static unsigned processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

struct error *options_parse(int count, char **arguments, struct options *options)
{
    static const struct option known[] = {{"batch", no_argument, NULL, BATCH},
                                          {"ex", required_argument, NULL, COMMAND},
                                          {"eval-command", required_argument, NULL, COMMAND},
                                          {"command", required_argument, NULL, 'x'},
                                          {"quiet", no_argument, NULL, 'q'},
                                          {"device", required_argument, NULL, DEVICE},
                                          {"arch", required_argument, NULL, ARCH},
                                          {"gpus", required_argument, NULL, GPUS},
                                          {"threads", required_argument, NULL, THREADS},
                                          {"seed", required_argument, NULL, SEED},
                                          {"stats", no_argument, NULL, STATS},
                                          {"supported", no_argument, NULL, SUPPORTED},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, VERSION},
                                          {"args", no_argument, NULL, IGNORED},
                                          {"nx", no_argument, NULL, IGNORED}};
    struct option allowed[COUNT_OF(known) + MOST_OWN_OPTIONS] = {0};
    *options = (struct options){
        .device = {.gpus = 1, .threads = processor_count()}, .check.error_status = 1, .announces_device = true};
    int subcommand = count > 1 ? word_index("run|check|capture|replay", arguments[1], strlen(arguments[1])) : -1;
    if (subcommand > 1)
        return error_new("`warpstep %s` is not supported in this version. To debug a program of that name, write ./%s",
                         arguments[1], arguments[1]);
    options->mode = subcommand == 0 ? MODE_RUN : subcommand == 1 ? MODE_CHECK : MODE_DEBUG;
    memcpy(allowed, known, sizeof known);
    for (size_t i = 0; options->mode == MODE_CHECK && check_options[i].name; i++)
        allowed[COUNT_OF(known) + i] = check_options[i];
    optind = subcommand < 0 ? 1 : 2;
    opterr = 0;
    for (int option; (option = getopt_long_only(count, arguments, "+:x:qh", allowed, NULL)) != -1;) {
        if (option == '?' || option == ':')
            return error_new(option == '?' ? "unknown option '%s'" : "the option '%s' needs a value",
                             arguments[optind - 1]);
        TRY(apply_option(option, options));
    }
    options->program = arguments + optind;
    if ((options->mode == MODE_RUN || options->mode == MODE_CHECK) && (options->startup.count || options->batch))
        return error_new("`warpstep %s` takes no debugger commands; leave out `%s` to debug", arguments[1],
                         arguments[1]);
    return optind < count || options->mode >= MODE_HELP ? NULL : error_new("no program was named");
}
