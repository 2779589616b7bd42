// `find`, which searches memory for a sequence of values.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "commands/wording/plural.h"
#include "debugger/convenience.h"
#include "debugger/dumps.h"
#include "debugger/frame.h"
#include "debugger/memory.h"
#include "debugger/session.h"

enum { CHUNK_BYTES = 1 << 20 };

static const char size_letters[] = "bhwg";

struct memory_search {
    size_t value_size; // Zero if each value has the size of its type.
    uint64_t most_matches;
    uint64_t start, length;
    struct text pattern;

    uint64_t matches;
    uint64_t last_match;
};

// Reads any number of words such as "/w", "/3" or "/3w".
static struct error *take_flags(const char **text, struct memory_search *search)
{
    const char *at = *text;
    while (*at == '/') {
        for (at++; *at && *at != '/' && !isspace((unsigned char)*at);) {
            const char *letter = strchr(size_letters, *at);
            if (letter) {
                search->value_size = (size_t)1 << (letter - size_letters);
                at++;
            } else if (isdigit((unsigned char)*at)) {
                char *end;
                search->most_matches = strtoull(at, &end, 10);
                at = end;
            } else {
                return error_new("A size is b, h, w or g, and not \"%c\".", *at);
            }
        }
        at = skip_spaces(at);
    }
    *text = at;
    return NULL;
}

// The range is "START, +LENGTH" or "START, LAST".
static struct error *take_range(struct debugger *debugger, const char **text, struct memory_search *search)
{
    AUTO_ARENA struct arena arena = {0};
    const char *start = take_until(text, ",", &arena);
    const char *end = take_until(text, ",", &arena);
    if (!**text)
        return error_new("Give a range and some values, as in `find /w p, +64, 7`.");

    const struct type *unwanted;
    TRY(debugger_point(debugger, start, &arena, &search->start, &unwanted));
    if (*end == '+')
        return debugger_count(debugger, end + 1, &search->length);

    uint64_t last;
    TRY(debugger_point(debugger, end, &arena, &last, &unwanted));
    if (last < search->start || last - search->start == UINT64_MAX)
        return error_new("The range ends before it starts. For a length, write +%s.", end);
    search->length = last - search->start + 1;
    return NULL;
}

// With a size, each value is converted to an integer of that size, as gdb does.
static struct error *read_pattern(struct debugger *debugger, const char *text, struct memory_search *search)
{
    AUTO_ARENA struct arena arena = {0};
    while (*text) {
        const char *expression = take_until(&text, ",", &arena);
        if (search->value_size)
            expression = arena_format(&arena, "(long)(%s)", expression);

        struct bytes value;
        TRY(debugger_value_bytes(debugger, expression, &arena, &value));
        size_t size = search->value_size ? MIN(search->value_size, value.size) : value.size;
        text_append(&search->pattern, (const char *)value.data, size);
    }
    return search->pattern.length ? NULL : error_new("Those values have no bytes to look for.");
}

static void search_chunk(const struct sink *out, struct memory_search *search, uint64_t address, struct bytes chunk)
{
    const uint8_t *end = chunk.data + chunk.size;
    for (const uint8_t *at = chunk.data; search->matches < search->most_matches; at++) {
        at = memmem(at, (size_t)(end - at), search->pattern.bytes, search->pattern.length);
        if (!at)
            return;

        search->matches++;
        search->last_match = address + (uint64_t)(at - chunk.data);
        sink_print(out, "0x%lx\n", search->last_match);
    }
}

// Chunks overlap by a byte less than the pattern, so that each match is whole in exactly one.
static struct error *search_range(struct interpreter *interpreter, struct memory_search *search)
{
    size_t room = CHUNK_BYTES + search->pattern.length - 1;
    AUTO_FREE uint8_t *bytes = allocate(room);
    unsigned interruptions = debugger_interruptions(interpreter->debugger);

    for (uint64_t done = 0; done < search->length; done += CHUNK_BYTES) {
        TRY(check_interrupt(interpreter, interruptions));
        uint64_t address = search->start + done;
        size_t wanted = MIN(room, search->length - done);
        size_t got = debugger_read_memory(interpreter->debugger, address, bytes, wanted);

        search_chunk(interpreter->out, search, address, (struct bytes){bytes, got});
        if (search->matches == search->most_matches)
            break;
        if (got < wanted)
            return error_context(unreadable_memory(address + got), "The search ended early");
    }
    return NULL;
}

// Scripts read the result from two variables.
static void set_gdbs_variables(struct interpreter *interpreter, const struct memory_search *search)
{
    AUTO_ARENA struct arena arena = {0};
    struct debugger *debugger = interpreter->debugger;
    debugger_set_integer(debugger, "$numfound", (int)search->matches);
    if (search->matches)
        debugger_set_variable(debugger, "$_", type_pointer_to(&arena, type_builtin("void")), &search->last_match);
}

static struct error *parse_and_search(struct interpreter *interpreter, const char *text, struct memory_search *search)
{
    TRY(debugger_need_run_or_dump(interpreter->debugger));
    TRY(take_flags(&text, search));
    TRY(take_range(interpreter->debugger, &text, search));
    TRY(read_pattern(interpreter->debugger, text, search));
    TRY(search_range(interpreter, search));

    if (search->matches)
        sink_print(interpreter->out, "%lu pattern%s found.\n", search->matches, plural(search->matches, "s"));
    else
        sink_print(interpreter->out, "Pattern not found.\n");
    if (gdb_takes_commands(interpreter))
        set_gdbs_variables(interpreter, search);
    return NULL;
}

static struct error *find(struct interpreter *interpreter, const char *argument, int variant)
{
    struct memory_search search = {.most_matches = UINT64_MAX};
    struct error *error = parse_and_search(interpreter, argument, &search);
    text_release(&search.pattern);
    return error;
}

const struct command find_commands[] = {
    {"find", .run = find, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "[/SIZE] [/COUNT] START, +LENGTH|LAST, VALUE, ...",
     .help = "Search memory for a sequence of values.\n"
             "Each has the size of its type, or is made an integer of SIZE b, h, w or g. LENGTH is in bytes."},
    {0},
};
