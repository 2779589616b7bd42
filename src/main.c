#include <locale.h>

#include "cli/cli.h"
#include "cli/devices.h"
#include "cli/doctor.h"
#include "dap/dap.h"

static int dispatch(struct options *options)
{
    switch (options->mode) {
    case MODE_HELP:
        printf("%s\n%s\n%s", usage, check_usage, capture_usage);
        return 0;
    case MODE_VERSION:
        puts("warpstep " WARPSTEP_VERSION);
        return 0;
    case MODE_SUPPORTED:
        return list_supported();
    case MODE_CHECK:
        return check_program(options);
    case MODE_CAPTURE:
        return capture_program(options);
    case MODE_RUN:
        return run_program(options);
    default:
        return debug_program(options);
    }
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, ""); // For line editing. Numbers keep C's form.
    if (count > 1 && string_equal(arguments[1], "doctor"))
        return run_doctor(count - 1, arguments + 1);
    if (count > 1 && string_equal(arguments[1], "dap"))
        return run_dap(count - 1, arguments + 1);
    struct options options;
    struct error *error = options_parse(count, arguments, &options);
    if (!error && options.mode < MODE_HELP)
        error = choose_device(&options);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\nTry 'warpstep --help'.\n", error->message);
    int status = error ? 2 : dispatch(&options);
    error_free(error);
    VEC_FREE(options.startup);
    check_request_release(&options.check);
    return status;
}
