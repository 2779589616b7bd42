// The doctor's arguments, and its report as text or JSON.
#include "cli/doctor.h"

#include <jansson.h>
#include <limits.h>

#include "base/json.h"
#include "cli/cli.h"
#include "doctor/doctor.h"

enum { MOST_SOURCES_SHOWN = 20, MOST_MESSAGES_SHOWN = 5, WIDEST_COLUMN = 40 };

static const char doctor_usage[] =
    "Usage: warpstep doctor [--json] PROGRAM [FILE:LINE]\n"
    "\n"
    "Says why a breakpoint would not be hit, and how to fix the build. Nothing is run.\n"
    "PROGRAM may also be a shared library, an archive or an object.\n"
    "The exit status is 0 if all is well, 1 if there are problems, and 2 if it cannot be examined.\n";

struct request {
    bool json, help;
    const char *program;
    char *file;
    unsigned line;
};

static struct error *parse_place(const char *text, struct request *request)
{
    const char *colon = strrchr(text, ':');
    char *end = NULL;
    unsigned long line =
        colon && colon != text && colon[1] >= '0' && colon[1] <= '9' ? strtoul(colon + 1, &end, 10) : 0;
    if (!line || line > INT_MAX || *end)
        return error_new("'%s' is not a place; write FILE:LINE, such as kernel.cu:12", text);
    request->file = strndup(text, (size_t)(colon - text));
    request->line = (unsigned)line;
    return NULL;
}

static struct error *parse_request(int count, char **arguments, struct request *request)
{
    bool takes_options = true;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (takes_options && word[0] == '-') {
            if (word_index("--json|--help|-h|--", word, strlen(word)) < 0)
                return error_new("unknown option '%s'", word);
            request->json |= string_equal(word, "--json");
            request->help |= string_equal(word, "--help") || string_equal(word, "-h");
            takes_options = !string_equal(word, "--");
        } else if (!request->program) {
            request->program = word;
        } else if (!request->file) {
            TRY(parse_place(word, request));
        } else {
            return error_new("'%s' is one argument too many; the doctor takes a program and one FILE:LINE", word);
        }
    }
    return request->program || request->help ? NULL : error_new("no program was named");
}

static size_t count_problems(const struct examination *examination)
{
    size_t count = 0;
    VEC_EACH(problem, examination->problems)
        count += !problem_is_note((*problem)->code);
    return count;
}

enum ptx_supply { SUPPLY_NONE, SUPPLY_EMBEDDED, SUPPLY_RECOVERED };

static enum ptx_supply ptx_supply(const struct source *source)
{
    return !source->package->units.count ? SUPPLY_NONE
           : source->package->recovered  ? SUPPLY_RECOVERED
                                         : SUPPLY_EMBEDDED;
}

// Text

static void print_sources(struct examination *examination)
{
    static const char *const levels[] = {"unknown", "no debug info", "lines only", "full (-G)"};
    static const char *const supplies[] = {"no PTX", "PTX", "PTX in the machine code"};
    const struct source *sources = examination->sources.items;
    size_t count = MIN(examination->sources.count, MOST_SOURCES_SHOWN);
    int title_width = 0, architectures_width = 0;
    const char *architectures[MOST_SOURCES_SHOWN];
    for (size_t i = 0; i < count; i++) {
        architectures[i] = source_architectures(&examination->arena, &sources[i], " ");
        title_width = MAX(title_width, (int)strnlen(sources[i].title, WIDEST_COLUMN));
        architectures_width = MAX(architectures_width, (int)strnlen(architectures[i], WIDEST_COLUMN));
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || sources[i].binary != sources[i - 1].binary)
            say(stdout, STYLE_PLAIN, "%s\n", sources[i].binary->path);
        say(stdout, STYLE_FILE, "  %-*s", title_width, sources[i].title);
        say(stdout, STYLE_PLAIN, "  %-13s  %-*s  %s\n", levels[sources[i].level], architectures_width, architectures[i],
            supplies[ptx_supply(&sources[i])]);
    }
    if (count < examination->sources.count)
        printf("  and %zu more sources, which --json lists\n", examination->sources.count - count);
}

static void print_machine(const struct machine *machine)
{
    VEC_EACH(gpu, machine->gpus)
        say(stdout, STYLE_PLAIN, "GPU: %s (sm_%u), with a driver for CUDA %u.%u\n", gpu->name, gpu->architecture,
            machine->driver / 10, machine->driver % 10);
    if (machine->failure)
        printf("GPU: the driver does not start (CUDA error %d; try nvidia-smi), so kernels run on the virtual GPU\n",
               machine->failure);
    else if (!machine->gpus.count)
        puts("GPU: none, so kernels run on the virtual GPU");
}

static bool share_fix(const struct problem *a, const struct problem *b)
{
    return a->code == b->code && string_equal(a->fix, b->fix);
}

// Prints the problems that share the first one's fix, and takes them off the list.
static void print_group(problem_list *left)
{
    const struct problem *first = left->items[0];
    bool is_note = problem_is_note(first->code);
    size_t count = 0, kept = 0;
    say(stdout, is_note ? STYLE_QUIET : STYLE_ALARM, "\n%s: %s", is_note ? "Note" : "Problem",
        problem_name(first->code));
    putchar('\n');
    VEC_EACH(problem, *left) {
        if (!share_fix(*problem, first))
            left->items[kept++] = *problem;
        else if (count++ < MOST_MESSAGES_SHOWN)
            say(stdout, STYLE_PLAIN, "  %s\n", (*problem)->message);
    }
    left->count = kept;
    if (count > MOST_MESSAGES_SHOWN)
        printf("  And %zu more, which --json lists.\n", count - MOST_MESSAGES_SHOWN);
    if (first->remedy.advice)
        say(stdout, STYLE_PLAIN, "  %s\n", first->remedy.advice);
    if (first->remedy.nvcc)
        say(stdout, STYLE_PLAIN, "    nvcc:  %s\n    CMake: %s\n", first->remedy.nvcc, first->remedy.cmake);
}

static void print_verdict(const struct request *request, const struct verdict *verdict)
{
    say(stdout, STYLE_PLAIN, "A breakpoint at %s:%u ", request->file, request->line);
    if (verdict->side == SIDE_NEITHER) {
        puts("cannot bind.");
        return;
    }
    if (verdict->line == request->line)
        printf("binds in ");
    else
        printf("moves to line %u, in ", verdict->line);
    AUTO_FREE char *function = verdict->function ? demangle_briefly(verdict->function) : NULL;
    say(stdout, STYLE_PLAIN, "%s code%s%s.\n", verdict->side == SIDE_HOST ? "host" : "device", function ? ", in " : "",
        function ? function : "");
}

static void print_report(const struct request *request, struct examination *examination)
{
    print_sources(examination);
    print_machine(&examination->machine);
    problem_list left = {VEC_TO_ARENA(&examination->arena, examination->problems), examination->problems.count};
    while (left.count)
        print_group(&left);
    putchar('\n');
    if (request->file)
        print_verdict(request, &examination->verdict);
    size_t count = count_problems(examination);
    if (count)
        printf("%zu problem%s.\n", count, count == 1 ? "" : "s");
    else
        puts("No problems.");
}

// JSON

static json_t *version_json(unsigned version)
{
    return version ? json_sprintf("%u.%u", version / 10, version % 10) : json_null();
}

static json_t *problems_json(const struct examination *examination, bool notes)
{
    json_t *list = json_array();
    VEC_EACH(each, examination->problems) {
        const struct problem *problem = *each;
        if (problem_is_note(problem->code) == notes)
            json_array_append_new(list,
                                  json_pack("{ss so so so so so}", "code", problem_name(problem->code), "file",
                                            json_name(problem->file), "message", json_name(problem->message), "fix",
                                            json_name(problem->fix), "nvcc", json_name(problem->remedy.nvcc), "cmake",
                                            json_name(problem->remedy.cmake)));
    }
    return list;
}

static json_t *source_json(struct arena *arena, const struct source *source)
{
    static const char *const levels[] = {"unknown", "none", "lines", "full"};
    static const char *const supplies[] = {"none", "embedded", "recovered"};
    json_t *architectures = json_array();
    for (const char *at = source_architectures(arena, source, " "); *at; at = skip_spaces(at + strcspn(at, " ")))
        json_array_append_new(architectures, json_stringn(at, strcspn(at, " ")));
    return json_pack("{so so ss so ss so}", "file", json_name(source->path), "binary", json_name(source->binary->path),
                     "debug", levels[source->level], "architectures", architectures, "ptx",
                     supplies[ptx_supply(source)], "toolkit", version_json(source->toolkit));
}

static json_t *verdict_json(const struct request *request, const struct verdict *verdict)
{
    static const char *const sides[] = {NULL, "device", "host"};
    AUTO_FREE char *function = verdict->function ? demangle_briefly(verdict->function) : NULL;
    return json_pack("{so si so so so}", "file", json_name(request->file), "line", (int)request->line, "binds",
                     json_name(sides[verdict->side]), "bound_line",
                     verdict->line ? json_integer(verdict->line) : json_null(), "function", json_name(function));
}

static void print_json(const struct request *request, struct examination *examination)
{
    json_t *sources = json_array(), *gpus = json_array();
    VEC_EACH(source, examination->sources)
        json_array_append_new(sources, source_json(&examination->arena, source));
    VEC_EACH(gpu, examination->machine.gpus)
        json_array_append_new(gpus, json_pack("{so so}", "name", json_name(gpu->name), "architecture",
                                              json_sprintf("sm_%u", gpu->architecture)));
    json_t *report = json_pack("{si so so so so so so}", "version", 1, "problems", problems_json(examination, false),
                               "notes", problems_json(examination, true), "sources", sources, "gpus", gpus, "driver",
                               version_json(examination->machine.driver), "place",
                               request->file ? verdict_json(request, &examination->verdict) : json_null());
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(report);
}

static int examine(const struct request *request)
{
    struct examination examination;
    struct error *error = doctor_examine(request->program, request->file, request->line, &examination);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
    else if (request->json)
        print_json(request, &examination);
    else
        print_report(request, &examination);
    int status = error ? 2 : count_problems(&examination) > 0;
    error_free(error);
    examination_release(&examination);
    return status;
}

int run_doctor(int count, char **arguments)
{
    struct request request = {0};
    struct error *error = parse_request(count, arguments, &request);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\nTry 'warpstep doctor --help'.\n", error->message);
    else if (request.help)
        fputs(doctor_usage, stdout);
    int status = error ? 2 : request.help ? 0 : examine(&request);
    error_free(error);
    free(request.file);
    return status;
}
