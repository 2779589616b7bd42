// Reads the doctor's arguments, has the build examined, and prints the report.
#include "cli/doctor.h"

#include <ctype.h>
#include <limits.h>

#include "cli/doctor_report.h"
#include "cli/terminal.h"
#include "doctor/python.h"

static const char doctor_usage[] =
    "Usage: warpstep doctor [--json] PROGRAM [FILE:LINE]\n"
    "\n"
    "Says why a breakpoint would not be hit, and how to fix the build. Nothing is run.\n"
    "PROGRAM may also be a shared library, an archive, an object or a Python interpreter.\n"
    "The exit status is 0 if all is well, 1 if there are problems, and 2 if it cannot be examined.\n";

struct doctor_request {
    bool wants_json;
    bool wants_help;
    const char *program;
    struct asked_line asked;
};

static struct error *parse_place(const char *text, struct asked_line *asked)
{
    const char *colon = strrchr(text, ':');
    if (colon && colon != text && isdigit((unsigned char)colon[1])) {
        char *end;
        unsigned long line = strtoul(colon + 1, &end, 10);
        if (line >= 1 && line <= INT_MAX && !*end) {
            *asked = (struct asked_line){.file = strndup(text, (size_t)(colon - text)), .line = (unsigned)line};
            return NULL;
        }
    }
    return error_new("'%s' is not a place; write FILE:LINE, such as kernel.cu:12", text);
}

static struct error *parse_option(const char *word, struct doctor_request *request)
{
    if (string_equal(word, "--json"))
        request->wants_json = true;
    else if (string_equal(word, "--help") || string_equal(word, "-h"))
        request->wants_help = true;
    else
        return error_new("unknown option '%s'", word);
    return NULL;
}

static struct error *parse_operand(const char *word, struct doctor_request *request)
{
    if (!request->program) {
        request->program = word;
        return NULL;
    }

    // A script is not read. It is accepted so that the doctor can be given the debugger's own command line.
    if (is_python_interpreter(request->program) && ends_with(word, ".py"))
        return NULL;
    if (!request->asked.file)
        return parse_place(word, &request->asked);
    return error_new("'%s' is one argument too many; the doctor takes a program and one FILE:LINE", word);
}

static struct error *parse_request(int count, char **arguments, struct doctor_request *request)
{
    bool takes_options = true;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (takes_options && string_equal(word, "--"))
            takes_options = false;
        else if (takes_options && word[0] == '-')
            TRY(parse_option(word, request));
        else
            TRY(parse_operand(word, request));
    }

    if (!request->program && !request->wants_help)
        return error_new("no program was named");
    return NULL;
}

// Gives warpstep's exit status.
static int examine(const struct doctor_request *request)
{
    struct examination examination;
    if (complain(doctor_examine(request->program, request->asked.file, request->asked.line, &examination))) {
        examination_release(&examination);
        return EXIT_TROUBLE;
    }

    struct asked_line asked = examination.is_python ? (struct asked_line){0} : request->asked;
    if (request->wants_json)
        print_doctor_json(&examination, asked);
    else
        print_doctor_text(&examination, asked);

    int status = count_problems(&examination) ? EXIT_FAILURE : EXIT_SUCCESS;
    examination_release(&examination);
    return status;
}

int run_doctor(int count, char **arguments)
{
    struct doctor_request request = {0};
    int status = EXIT_SUCCESS;
    if (complain(parse_request(count, arguments, &request))) {
        fputs("Try 'warpstep doctor --help'.\n", stderr);
        status = EXIT_TROUBLE;
    } else if (request.wants_help) {
        fputs(doctor_usage, stdout);
    } else {
        status = examine(&request);
    }

    free(request.asked.file);
    return status;
}
