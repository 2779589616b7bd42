#include "cli/core.h"

#include "cli/check_reports.h"
#include "cli/terminal.h"
#include "device/reports/dumps.h"

const char core_usage[] = "Options of `core`, besides -ex, -x, --natvis, --batch and -q:\n"
                          "  --json         print the fault as `check` writes a finding, and exit\n";

static struct error *apply_option(void *wants_json, int option, const char *value)
{
    *(bool *)wants_json = true;
    return NULL;
}

struct subcommand_options core_options_for(bool *wants_json)
{
    static const struct option options[] = {{"json", no_argument, NULL, FIRST_SUBCOMMAND_OPTION}, {0}};
    return (struct subcommand_options){.options = options, .apply = apply_option, .context = wants_json};
}

int write_dump_as_json(const char *path)
{
    struct core_dump *dump = NULL;
    if (complain(core_dump_open(path, &dump)))
        return EXIT_TROUBLE;

    AUTO_ARENA struct arena arena = {0};
    struct ownership ownership = {0};
    struct finding finding = finding_of_dump(dump, &ownership, &arena);
    finding.whereabouts.rank = -1;

    struct check_report report = {.findings = (const struct finding *[]){&finding},
                                  .finding_count = core_dump_fault(dump).kind != DUMPED_NOTHING,
                                  .is_complete = true};
    bool has_failed = complain(write_json_report("-", &report));

    ownership_release(&ownership);
    core_dump_close(dump);
    return has_failed ? EXIT_TROUBLE : EXIT_SUCCESS;
}
