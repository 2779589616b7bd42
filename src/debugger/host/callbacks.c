// Reads the user's functions from the host's debug information, a compilation unit at a time.
#include "debugger/host/callbacks.h"

#include <elfutils/libdwfl.h>

#include "debugger/host/requests.h"
#include "debugger/state.h"
#include "symbols/entries.h"
#include "symbols/host_lines.h"

// gdb takes longer over each breakpoint the more that it has.
enum { MOST_CALLBACKS = 500 };

// The addresses are the process's.
struct own_function {
    uint64_t low, high;
    uint64_t body; // Where its arguments are in their places.
    bool is_implicit;
    bool is_call_operator;
};

struct own_unit {
    VEC(struct own_function) functions;
    bool is_caught;
};

struct host_callbacks {
    struct host_lines *lines;
    struct number_map by_unit; // By the sum of a unit's offset and its file's bias.
    VEC(struct own_unit *) units;
    VEC(unsigned) breakpoints; // gdb's numbers.
};

void host_forget_callbacks(struct debugger *debugger)
{
    struct host_callbacks *callbacks = debugger->host.callbacks;
    if (!callbacks)
        return;

    VEC_EACH(unit, callbacks->units) {
        VEC_FREE((*unit)->functions);
        free(*unit);
    }
    VEC_FREE(callbacks->units);
    VEC_FREE(callbacks->breakpoints);
    number_map_release(&callbacks->by_unit);
    host_lines_destroy(callbacks->lines);
    free(callbacks);
    debugger->host.callbacks = NULL;
}

// Reading

struct unit_reader {
    struct debugger *debugger;
    Dwarf_Die *entry;
    Dwarf_Addr bias;
    struct own_unit *unit;
};

// A lambda's function does not say which file it is in, but its first line does.
static const char *file_of(const struct unit_reader *reader, Dwarf_Die *function, Dwarf_Addr address)
{
    const char *file = dwarf_decl_file(function);
    Dwarf_Line *line = file ? NULL : dwarf_getsrc_die(reader->entry, address);
    return line ? dwarf_linesrc(line, NULL, NULL) : file;
}

static Dwarf_Addr find_body(Dwarf_Die *function, Dwarf_Addr start)
{
    Dwarf_Addr entry;
    if (dwarf_tag(function) == DW_TAG_inlined_subroutine)
        return dwarf_entrypc(function, &entry) == 0 ? entry : start;

    AUTO_FREE Dwarf_Addr *addresses = NULL;
    return dwarf_entry_breakpoints(function, &addresses) > 0 ? addresses[0] : start;
}

static void read_function(const struct unit_reader *reader, Dwarf_Die *entry)
{
    // A copy that the linker has dropped is left at address zero.
    struct range_walk range = {entry};
    if (!range_walk_next(&range) || !range.low)
        return;
    if (author_of_file(reader->debugger, file_of(reader, entry, range.low)) != AUTHOR_USER)
        return;

    // GCC marks a lambda's body as artificial too.
    const char *name = dwarf_diename(entry);
    bool is_call_operator = name && starts_with(name, "operator()");
    VEC_PUSH(reader->unit->functions,
             {.low = range.low + reader->bias,
              .high = range.high + reader->bias,
              .body = find_body(entry, range.low) + reader->bias,
              .is_implicit = !is_call_operator && dwarf_hasattr_integrate(entry, DW_AT_artificial),
              .is_call_operator = is_call_operator});
}

static void read_functions(const struct unit_reader *reader, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            read_function(reader, &child);
        if (depth < DEEPEST_ENTRY)
            read_functions(reader, &child, depth + 1);
    }
}

// Null if the address has no debug information.
static struct own_unit *find_unit(struct debugger *debugger, uint64_t address)
{
    if (!debugger->host.callbacks) {
        debugger->host.callbacks = NEW(struct host_callbacks);
        debugger->host.callbacks->lines = host_lines_create(debugger->host.pid);
    }

    struct host_callbacks *callbacks = debugger->host.callbacks;
    struct unit_reader reader = {.debugger = debugger};
    Dwfl_Module *module = host_module_at(callbacks->lines, address);
    reader.entry = module ? dwfl_module_addrdie(module, address, &reader.bias) : NULL;
    if (!reader.entry)
        return NULL;

    uint64_t key = reader.bias + dwarf_dieoffset(reader.entry);
    reader.unit = number_map_get(&callbacks->by_unit, key);
    if (!reader.unit) {
        reader.unit = NEW(struct own_unit);
        number_map_put(&callbacks->by_unit, key, reader.unit);
        VEC_PUSH(callbacks->units, reader.unit);
        read_functions(&reader, reader.entry, 0);
    }
    return reader.unit;
}

bool host_frame_is_implicit(struct debugger *debugger, const struct host_frame *frame)
{
    // A caller's address follows its call. A function comes before the calls that are inlined into it.
    uint64_t address = frame->level ? frame->address - 1 : frame->address;
    const struct own_unit *unit = find_unit(debugger, address);
    bool is_implicit = false;
    for (size_t i = 0; unit && i < unit->functions.count; i++) {
        const struct own_function *function = &unit->functions.items[i];
        if (function->low <= address && address < function->high)
            is_implicit = function->is_implicit;
    }
    return is_implicit;
}

// Breakpoints

static void catch_functions(struct debugger *debugger, const struct own_unit *unit, unsigned thread,
                            bool call_operators)
{
    struct host_callbacks *callbacks = debugger->host.callbacks;
    VEC_EACH(function, unit->functions) {
        if (callbacks->breakpoints.count == MOST_CALLBACKS)
            return;
        if (function->is_implicit || function->is_call_operator != call_operators)
            continue;

        json_auto_t *results = NULL;
        error_free(host_ask(debugger, &results, "-break-insert -p %u *0x%lx", thread, function->body));
        unsigned number = (unsigned)mi_number(json_object_get(results, "bkpt"), "number");
        if (number)
            VEC_PUSH(callbacks->breakpoints, number);
    }
}

void host_catch_callbacks(struct debugger *debugger, struct host_stack stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        const struct host_frame *frame = &stack.frames[i];
        struct own_unit *unit = frame->author == AUTHOR_USER ? find_unit(debugger, frame->address) : NULL;
        if (!unit || unit->is_caught)
            continue;

        // Lambdas and functors come first, in case there are too many functions.
        unit->is_caught = true;
        catch_functions(debugger, unit, frame->thread, true);
        catch_functions(debugger, unit, frame->thread, false);
    }
}

void host_ignore_callback(struct debugger *debugger, unsigned number)
{
    struct host_callbacks *callbacks = debugger->host.callbacks;
    for (size_t i = 0; callbacks && i < callbacks->breakpoints.count; i++) {
        if (callbacks->breakpoints.items[i] == number) {
            error_free(host_ask(debugger, NULL, "-break-delete %u", number));
            VEC_REMOVE(callbacks->breakpoints, i);
            return;
        }
    }
}

void host_ignore_callbacks(struct debugger *debugger)
{
    struct host_callbacks *callbacks = debugger->host.callbacks;
    if (!callbacks)
        return;

    AUTO_TEXT struct text numbers = {0};
    VEC_EACH(number, callbacks->breakpoints)
        text_format(&numbers, " %u", *number);
    callbacks->breakpoints.count = 0;
    VEC_EACH(unit, callbacks->units)
        (*unit)->is_caught = false;

    if (numbers.length && debugger->host.gdb)
        error_free(host_ask(debugger, NULL, "-break-delete%s", numbers.bytes));
}
