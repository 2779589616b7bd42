#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <unistd.h>

#include "base/text.h"
#include "protocol/messages.h"

const char usage[] =
    "Usage: warpstep [OPTIONS] [--] PROGRAM [ARGS]   debug the program's kernels\n"
    "       warpstep run [OPTIONS] PROGRAM [ARGS]    only run it, with its own output and exit status\n"
    "       warpstep check [OPTIONS] PROGRAM [ARGS]  run it once, and report bad accesses, races and more\n"
    "       warpstep capture [OPTIONS] --kernel NAME -o FILE PROGRAM [ARGS]   save one launch\n"
    "       warpstep replay [OPTIONS] FILE           debug a saved launch, on any machine\n"
    "       warpstep doctor [--json] PROGRAM [FILE:LINE]   say why a breakpoint would not be hit\n"
    "       warpstep dap                                   serve an editor, on standard input and output\n"
    "\n"
    "  -ex COMMAND    run a command at the start; may be repeated\n"
    "  -x FILE        run the commands in a file\n"
    "  --batch        exit after those commands, with status 1 if one failed\n"
    "  -q, --quiet    print no greeting\n"
    "  --device WHICH gpu, cpu (the virtual GPU), or auto: the GPU if one works (default: $WARPSTEP_DEVICE, or auto)\n"
    "  --scout-all    on the GPU, stop at a bad access in any launch, and not only in those with a breakpoint\n"
    "  --verify       with `run`: run each launch on the GPU and the CPU, and show where they differ\n"
    "  --arch sm_NN   the virtual GPU's model (default: one that the program was built for)\n"
    "  --gpus N       how many virtual GPUs there are (default 1)\n"
    "  --threads N    how many processor threads run kernels (default: all)\n"
    "  --seed N       make `run` repeatable, as debugging always is; a seed above 0 varies the warps' turns\n"
    "  --stats        at the end, count the launches, and the blocks that each device ran\n"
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
    VERIFY,
    SCOUT_ALL,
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

static struct error *parse_device(const char *option, const char *text, struct options *options)
{
    int kind = word_index("cpu|gpu|auto", text, strlen(text));
    if (kind < 0)
        return error_new("%s takes auto, cpu or gpu, not '%s'", option, text);
    options->device.kind = (enum device_kind)kind;
    options->announces_device = kind == ON_EITHER;
    return NULL;
}

static struct error *apply_option(int option, struct options *options)
{
    if (option >= FIRST_CAPTURE_OPTION)
        return capture_apply_option(option, optarg, options);
    if (option >= FIRST_CHECK_OPTION)
        return check_apply_option(option, optarg, &options->check, &options->device);
    switch (option) {
    case COMMAND:
    case 'x':
        VEC_PUSH(options->startup, {optarg, option == 'x'});
        return NULL;
    case DEVICE:
        return parse_device("--device", optarg, options);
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
        options->device.counts = options->statistics |= option == STATS;
        options->device.verifies |= option == VERIFY;
        options->device.scouts_all |= option == SCOUT_ALL;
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
                                          {"verify", no_argument, NULL, VERIFY},
                                          {"scout-all", no_argument, NULL, SCOUT_ALL},
                                          {"supported", no_argument, NULL, SUPPORTED},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, VERSION},
                                          {"args", no_argument, NULL, IGNORED},
                                          {"nx", no_argument, NULL, IGNORED}};
    struct option allowed[COUNT_OF(known) + MOST_OWN_OPTIONS] = {0};
    *options = (struct options){.device = {.kind = ON_EITHER, .gpus = 1, .threads = processor_count()},
                                .check.error_status = 1,
                                .announces_device = true};
    int subcommand = count > 1 ? word_index("run|check|capture|replay", arguments[1], strlen(arguments[1])) : -1;
    options->mode = (enum mode[]){MODE_DEBUG, MODE_RUN, MODE_CHECK, MODE_CAPTURE, MODE_DEBUG}[subcommand + 1];
    memcpy(allowed, known, sizeof known);
    for (size_t i = 0; options->mode == MODE_CHECK && check_options[i].name; i++)
        allowed[COUNT_OF(known) + i] = check_options[i];
    for (size_t i = 0; options->mode == MODE_CAPTURE && capture_options[i].name; i++)
        allowed[COUNT_OF(known) + i] = capture_options[i];
    const char *usual_device = getenv("WARPSTEP_DEVICE");
    if (usual_device)
        TRY(parse_device("WARPSTEP_DEVICE", usual_device, options));
    optind = subcommand < 0 ? 1 : 2;
    opterr = 0;
    for (int option; (option = getopt_long_only(count, arguments, "+:x:qh", allowed, NULL)) != -1;) {
        if (option == '?' || option == ':')
            return error_new(option == '?' ? "unknown option '%s'" : "the option '%s' needs a value",
                             arguments[optind - 1]);
        TRY(apply_option(option, options));
    }
    options->program = arguments + optind;
    if (subcommand == 3 && options->mode == MODE_DEBUG && !is_capture_file(optind < count ? arguments[optind] : ""))
        return optind == count
                   ? error_new("no capture was named")
                   : error_new("cannot replay %s: %s", arguments[optind],
                               access(arguments[optind], R_OK) ? strerror(errno)
                                                               : "it is not a capture; `warpstep capture` makes one");
    if (options->device.verifies && options->mode != MODE_RUN)
        return error_new("--verify goes with `warpstep run`");
    if (options->mode > MODE_DEBUG && options->mode < MODE_HELP && (options->startup.count || options->batch))
        return error_new("`warpstep %s` takes no debugger commands; leave out `%s` to debug", arguments[1],
                         arguments[1]);
    return optind < count || options->mode >= MODE_HELP ? NULL : error_new("no program was named");
}
