// Commands about the checks: `set check` and `info findings`.
#include "commands/builtin/checks.h"

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/findings.h"
#include "debugger/session.h"

// These must see a launch or an allocation from its start.
#define CHECKS_THAT_START_LATE (CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_UNINITIALIZED))

// Writes a sentence that lists a set of kinds, or nothing if the set is empty.
static void print_kinds_sentence(const struct sink *out, const char *lead, uint32_t kinds)
{
    if (!kinds)
        return;

    sink_print(out, "%s ", lead);
    print_finding_kinds(out, kinds);
    sink_print(out, ".\n");
}

// Gives the set of kinds that a word names, which is empty if it is neither a kind nor "all".
static uint32_t kinds_named(const char *word, size_t length)
{
    int kind = finding_kind_named(word, length);
    if (kind >= 0)
        return CHECK_OF(kind);
    return word_index("all", word, length) >= 0 ? ALL_CHECKS : 0;
}

struct error *set_check(struct interpreter *interpreter, const char *text)
{
    size_t length = strcspn(text, " \t");
    uint32_t kinds = kinds_named(text, length);
    const char *choice = skip_spaces(text + length);
    if (!kinds || !is_one_of(choice, "on|off"))
        return error_new("Write a kind or `all`, and then `on` or `off`. `info findings` lists the kinds.");

    struct debugger *debugger = interpreter->debugger;
    uint32_t before = debugger_checks(debugger);
    if (string_equal(choice, "off")) {
        debugger_set_checks(debugger, before & ~kinds);
        return NULL;
    }

    debugger_set_checks(debugger, before | kinds);
    debugger_check_every_block(debugger);
    if (debugger_is_running(debugger))
        print_kinds_sentence(interpreter->out, "These may find nothing until the next launch or allocation:",
                             kinds & ~before & CHECKS_THAT_START_LATE);
    return NULL;
}

static struct error *info_findings(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct sink *out = interpreter->out;
    size_t count;
    const struct finding *const *findings = debugger_findings(interpreter->debugger, &count);
    for (size_t i = 0; i < count; i++)
        print_finding(out, debugger_executable(interpreter->debugger), findings[i]);
    sink_print(out, "%s\n", count ? "" : "Nothing has been found.");

    uint32_t checks = debugger_checks(interpreter->debugger);
    print_kinds_sentence(out, "Checks that are on:", checks);
    print_kinds_sentence(out, "Checks that are off:", ALL_CHECKS & ~checks);
    return NULL;
}

const struct command check_info_commands[] = {
    {"findings", .run = info_findings, .help = "What the checks have found in this run, and which are on."},
    {0},
};
