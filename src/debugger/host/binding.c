// Decides which breakpoints are in host code, and keeps gdb's in step with them. gdb is never left to decide, since it
// would slide a kernel's line into its launch stub or the next function.
#include "binary/elf_file.h"
#include "debugger/session.h"
#include "doctor/host_lines.h"
#include "symbols/host.h"

void host_forget_binaries(struct debugger *debugger)
{
    VEC_EACH(binary, debugger->host.binaries)
        executable_close(binary);
    VEC_FREE(debugger->host.binaries);
    VEC_EACH(breakpoint, debugger->breakpoints) {
        (*breakpoint)->host.binaries_searched = 0;
        (*breakpoint)->host.is_in_process = false;
    }
}

static bool is_listed(const struct debugger *debugger, const char *path)
{
    VEC_EACH(binary, debugger->host.binaries)
        if (string_equal(binary->path, path))
            return true;
    return false;
}

void host_list_binaries(struct debugger *debugger, pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    size_t count;
    const struct host_mapping *mappings = host_mappings(pid, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        struct executable binary;
        const char *path = mappings[i].code_file;
        if (!path || is_listed(debugger, path))
            continue;
        struct error *error = executable_map(path, &binary);
        if (!error)
            VEC_PUSH(debugger->host.binaries, binary);
        error_free(error);
    }
}

static bool is_warpsteps(const struct executable *binary)
{
    return starts_with(base_name(binary->path), "libwarpstep-");
}

static Elf *open_binary(const struct executable *binary)
{
    return elf_open_bytes((void *)binary->file.data, binary->file.size);
}

bool host_binaries_use_cuda(const struct debugger *debugger)
{
    bool found = false;
    VEC_EACH(binary, debugger->host.binaries) {
        Elf *elf = found || is_warpsteps(binary) ? NULL : open_binary(binary);
        struct bytes names = elf ? elf_section_bytes(elf_find_section(elf, ".dynstr")) : (struct bytes){0};
        found |= (elf && elf_find_section(elf, ".nvFatBinSegment")) ||
                 (names.size && memmem(names.data, names.size, "libcuda", strlen("libcuda")));
        elf_end(elf);
    }
    return found;
}

// A kernel has a host function of its own name, which calls "__device_stub_" and the mangled name.
static bool defines_function(const struct executable *binary, const char *name)
{
    Elf *elf = is_warpsteps(binary) && !starts_with(name, "cu") ? NULL : open_binary(binary);
    bool found = false, is_kernel = false;
    for (int table = 0; elf && table < 2; table++) {
        struct symbol_walk walk = elf_walk_symbols(elf, table ? ".dynsym" : ".symtab");
        Elf64_Sym symbol;
        for (const char *candidate; (candidate = elf_next_symbol(&walk, &symbol));) {
            int type = ELF64_ST_TYPE(symbol.st_info);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
                continue;
            found = found || name_matches(name, candidate);
            if (strstr(candidate, "__device_stub_")) {
                AUTO_FREE char *stub = demangle_briefly(candidate);
                is_kernel |= strstr(stub, "__device_stub_") &&
                             name_matches(name, strstr(stub, "__device_stub_") + strlen("__device_stub_"));
            }
        }
    }
    elf_end(elf);
    return found && !is_kernel;
}

static bool has_line(const struct executable *binary, const char *file, unsigned line, bool exactly, unsigned *found)
{
    struct host_answer answer = {0};
    if (!is_warpsteps(binary))
        host_lines_search(binary, file, line, &answer);
    *found = answer.line;
    return answer.line && (!exactly || answer.line == line);
}

// A place that is in device code is in host code too only if it is the very same line.
static bool search_binary(struct debugger *debugger, const struct executable *binary, struct breakpoint *breakpoint)
{
    const struct place_name *place = &breakpoint->place;
    const struct site *site = NULL;
    unsigned line = 0;
    VEC_EACH(each, breakpoint->sites)
        site = !each->scope.function->is_kernel || each->scope.routine->caller ? each : site;
    if (breakpoint->sites.count && (!site || !site->position.file))
        return false;
    bool found = site ? has_line(binary, site->position.file, site->position.line, true, &line) &&
                            !(place->function && is_kernel_name(debugger, place->function))
                 : place->function ? defines_function(binary, place->function)
                                   : has_line(binary, place->file, place->line, false, &line);
    if (found && !site && line != place->line && place_lacks_device_lines(debugger, place))
        return false;
    if (found && !place->function)
        breakpoint->host.position = (struct source_position){place->file, line};
    return found;
}

bool host_bind(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct host_side *host = &debugger->host;
    struct host_site *site = &breakpoint->host;
    bool existed = site->exists;
    if (breakpoint->kind != BREAK_AT_PLACE || (breakpoint->place.address && breakpoint->sites.count))
        return false;
    if (breakpoint->place.address) // Any other address is for gdb to judge.
        site->is_in_process = host->is_at_stop || site->is_in_process;
    else if (!site->program_searched)
        site->is_in_program = search_binary(debugger, &debugger->executable, breakpoint);
    site->program_searched = true;
    if (host->pid && !breakpoint->place.address && !site->is_in_process &&
        !(site->is_in_program && host->runs_program) &&
        !(breakpoint->sites.count && breakpoint->sites.items->scope.function->is_kernel &&
          !breakpoint->sites.items->scope.routine->caller)) {
        host_list_binaries(debugger, host->pid);
        for (; site->binaries_searched < host->binaries.count && !site->is_in_process; site->binaries_searched++) {
            const struct executable *binary = &host->binaries.items[site->binaries_searched];
            site->is_in_process = binary->status.st_ino != debugger->executable.status.st_ino &&
                                  search_binary(debugger, binary, breakpoint);
        }
    }
    site->exists |= site->is_in_program || site->is_in_process;
    if (site->exists) {
        free(breakpoint->why_pending);
        breakpoint->why_pending = NULL;
    }
    host->generation = site->is_in_process && !site->number ? 0 : host->generation;
    return site->exists && !existed;
}

bool is_cuda_call(const struct breakpoint *breakpoint)
{
    const char *name = breakpoint->place.function;
    return name && !breakpoint->sites.count && (starts_with(name, "cu") || starts_with(name, "__cuda"));
}

static bool is_wanted(const struct debugger *debugger, const struct breakpoint *breakpoint)
{
    const struct host_site *site = &breakpoint->host;
    return breakpoint->enabled && !(debugger->host.is_patching && is_cuda_call(breakpoint)) &&
           (breakpoint->kind == BREAK_AT_PLACE
                ? site->is_in_process || (site->is_in_program && debugger->host.runs_program)
                : site->exists);
}

void host_drop(struct debugger *debugger, struct breakpoint *breakpoint)
{
    if (breakpoint->host.number)
        VEC_PUSH(debugger->host.dropped, breakpoint->host.number);
    breakpoint->host.number = 0;
}

static struct error *insert_place(struct debugger *debugger, const struct breakpoint *breakpoint, unsigned *number)
{
    AUTO_ARENA struct arena arena = {0};
    const struct place_name *place = &breakpoint->place;
    const char *source = place->file ? arena_format(&arena, "--source %s", mi_quote(&arena, place->file)) : "";
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-break-insert %s %s", source,
                 place->address    ? arena_format(&arena, "*0x%lx", place->address)
                 : place->function ? arena_format(&arena, "--function %s", mi_quote(&arena, place->function))
                                   : arena_format(&arena, "--line %u", breakpoint->host.position.line)));
    *number = (unsigned)mi_number(json_object_get(results, "bkpt"), "number");
    return NULL;
}

static struct error *set_condition(struct debugger *debugger, unsigned number, const char *condition)
{
    AUTO_ARENA struct arena arena = {0};
    return host_ask(debugger, NULL, "-interpreter-exec console %s",
                    mi_quote(&arena, arena_format(&arena, "condition %u %s", number, condition ? condition : "")));
}

// A condition that only a device thread can meet, as one about threadIdx, leaves the host out.
static void update_condition(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct error *error = set_condition(debugger, breakpoint->host.number, breakpoint->condition);
    bool is_on_device = breakpoint->sites.count || breakpoint->watch;
    if (error && !breakpoint->host.lost_condition)
        notify(debugger, "The condition of breakpoint %u means nothing in host code, so it %s there. %s",
               breakpoint->number, is_on_device ? "does not stop" : "always stops", error->message);
    breakpoint->host.lost_condition = error;
    if (error && is_on_device)
        error_free(host_ask(debugger, NULL, "-break-disable %u", breakpoint->host.number));
    error_free(error);
}

struct error *host_watch(struct debugger *debugger, struct breakpoint *breakpoint, const char *expression)
{
    AUTO_ARENA struct arena arena = {0};
    static const char *const options[] = {"", "-r", "-a"}, *const names[] = {"wpt", "hw-rwpt", "hw-awpt"};
    json_auto_t *results = NULL;
    size_t kind = breakpoint->kind - BREAK_ON_CHANGE;
    TRY(host_ask_in(debugger, debugger_host_frame(debugger), false, "-break-watch",
                    arena_format(&arena, "%s -- %s", options[kind], mi_quote(&arena, expression)), &results, NULL));
    breakpoint->host.number = (unsigned)mi_number(json_object_get(results, names[kind]), "number");
    breakpoint->host.exists = breakpoint->host.outdated = true;
    return NULL;
}

static void update(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct host_site *site = &breakpoint->host;
    bool wanted = is_wanted(debugger, breakpoint);
    if (breakpoint->kind != BREAK_AT_PLACE && site->number) { // Enabling one makes gdb read its value again.
        error_free(host_ask(debugger, NULL, "-break-disable %u", site->number));
        error_free(wanted ? host_ask(debugger, NULL, "-break-enable %u", site->number) : NULL);
    } else if (site->number) {
        error_free(host_ask(debugger, NULL, "-break-delete %u", site->number));
        site->number = 0;
    }
    struct error *error =
        wanted && breakpoint->kind == BREAK_AT_PLACE ? insert_place(debugger, breakpoint, &site->number) : NULL;
    if (error) {
        notify(debugger, "gdb cannot set breakpoint %u in host code. %s", breakpoint->number, error->message);
        site->is_in_process = site->is_in_program = false;
    }
    error_free(error);
    if (site->number && (breakpoint->condition || breakpoint->kind != BREAK_AT_PLACE))
        update_condition(debugger, breakpoint);
    site->outdated = false;
}

static bool needs_update(const struct debugger *debugger, const struct breakpoint *breakpoint)
{
    const struct host_site *site = &breakpoint->host;
    return (site->outdated && site->number) ||
           (breakpoint->kind == BREAK_AT_PLACE && is_wanted(debugger, breakpoint) != (site->number != 0));
}

void host_update_breakpoints(struct debugger *debugger)
{
    struct host_side *host = &debugger->host;
    if (host->generation == debugger->generation || host->obstacle || !host->pid)
        return;
    host->generation = debugger->generation;
    bool is_needed = host->dropped.count;
    VEC_EACH(breakpoint, debugger->breakpoints)
        is_needed |= needs_update(debugger, *breakpoint);
    struct error *error = is_needed ? host_pause(debugger) : NULL;
    if (error && host->obstacle)
        notify(debugger, "%s", error->message);
    error_free(error);
    if (error || !is_needed)
        return;
    VEC_EACH(number, host->dropped)
        error_free(host_ask(debugger, NULL, "-break-delete %u", *number));
    host->dropped.count = 0;
    VEC_EACH(breakpoint, debugger->breakpoints)
        if (needs_update(debugger, *breakpoint))
            update(debugger, *breakpoint);
}

struct breakpoint *host_breakpoint(const struct debugger *debugger, uint64_t number)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        if (number && (*breakpoint)->host.number == number)
            return *breakpoint;
    return NULL;
}

void host_reconcile(struct debugger *debugger, const char *command)
{
    json_auto_t *results = NULL;
    error_free(host_ask(debugger, &results, "-break-list"));
    const json_t *list = json_object_get(json_object_get(results, "BreakpointTable"), "body");
    for (size_t i = list ? debugger->breakpoints.count : 0; i-- > 0;) {
        struct breakpoint *breakpoint = debugger->breakpoints.items[i];
        bool is_gone = breakpoint->host.number && breakpoint->kind != BREAK_AT_PLACE && !breakpoint->watch;
        for (size_t j = 0; j < json_array_size(list); j++)
            is_gone &= mi_number(json_array_get(list, j), "number") != breakpoint->host.number;
        if (is_gone)
            debugger_delete(debugger, breakpoint);
    }
    for (size_t i = 0; command && i < json_array_size(list); i++) {
        unsigned number = (unsigned)mi_number(json_array_get(list, i), "number");
        bool is_known = host_breakpoint(debugger, number);
        VEC_EACH(dropped, debugger->host.dropped)
            is_known |= *dropped == number;
        if (is_known)
            continue;
        struct breakpoint *breakpoint = breakpoint_create(BREAK_IN_GDB, command);
        breakpoint->host = (struct host_site){.exists = true, .number = number};
        breakpoint->temporary = mi_is(json_array_get(list, i), "disp", "del");
        breakpoint_enlist(debugger, breakpoint);
    }
}

// Only once gdb is there to say.
struct error *host_check_condition(struct debugger *debugger, struct breakpoint *breakpoint, const char *condition)
{
    unsigned number = breakpoint->host.number;
    if (!debugger->host.is_at_stop || breakpoint->sites.count || breakpoint->watch || !breakpoint->host.exists)
        return NULL;
    if (!number)
        TRY(insert_place(debugger, breakpoint, &number));
    struct error *error = condition ? set_condition(debugger, number, condition) : NULL;
    if (!breakpoint->host.number)
        error_free(host_ask(debugger, NULL, "-break-delete %u", number));
    return error;
}
