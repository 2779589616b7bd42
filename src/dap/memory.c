// Memory by address, and PTX instructions.
#include <errno.h>

#include "dap/server.h"

enum { MOST_BYTES = 1 << 24, MOST_INSTRUCTIONS = 1 << 16 };

struct error *read_address(json_t *arguments, const char *key, uint64_t *reference, uint64_t *address)
{
    const char *text;
    char *end;
    json_int_t offset = 0;
    TRY(json_take(arguments, "{s:s, s?I}", key, &text, "offset", &offset));
    errno = 0;
    *reference = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    *address = *reference + (uint64_t)offset;
    return errno || end == text || *end ? error_new("\"%s\" is not an address.", text) : NULL;
}

json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%lx", address);
}

struct error *on_read_memory(struct server *server, json_t *arguments, json_t *body)
{
    uint64_t reference, address;
    json_int_t count;
    TRY(read_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s:I}", "count", &count));
    if (count < 0 || count > MOST_BYTES)
        return error_new("From 0 to %d bytes can be read at once.", MOST_BYTES);
    AUTO_FREE uint8_t *bytes = allocate((size_t)count + 1);
    size_t got = count ? debugger_read_memory(server->debugger, address, bytes, (size_t)count) : 0;
    json_add(body, "{s:o, s:o, s:I}", "address", json_address(address), "data", json_base64(bytes, got),
             "unreadableBytes", count - (json_int_t)got);
    return NULL;
}

struct error *on_write_memory(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_TEXT struct text bytes = {0};
    uint64_t reference, address;
    const char *data;
    TRY(read_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s:s}", "data", &data));
    TRY(base64_decode(data, &bytes));
    AUTO_FREE uint8_t *old = allocate(bytes.length + 1);
    size_t size = json_flag(arguments, "allowPartial") && bytes.length
                      ? debugger_read_memory(server->debugger, address, old, bytes.length)
                      : bytes.length;
    if (size)
        TRY(debugger_write_memory(server->debugger, address, bytes.bytes, size));
    server->values_changed = true;
    json_add(body, "{s:I}", "bytesWritten", (json_int_t)size);
    return NULL;
}

// An editor shows code as one endless list, so this runs on into the neighbouring functions of a unit.
struct listing {
    struct debugger *debugger;
    struct arena arena;
    VEC(struct listed_instruction) instructions;
};

// Gives how many instructions it added.
static size_t extend_listing(struct listing *listing, bool backwards)
{
    struct listed_instruction edge = backwards ? listing->instructions.items[0] : VEC_LAST(listing->instructions),
                              *more;
    const struct ptx_function *own = edge.scope.function, *nearest = NULL;
    VEC_EACH(each, own->module->functions) {
        uint32_t begin = (*each)->begin;
        if ((*each)->defined && (backwards ? begin < own->begin && (!nearest || begin > nearest->begin)
                                           : begin > own->begin && (!nearest || begin < nearest->begin)))
            nearest = *each;
    }
    uint64_t unit = edge.address - own->body->instructions[edge.scope.instruction].address;
    size_t count = 0;
    if (nearest)
        error_free(debugger_disassemble(listing->debugger, unit + nearest->begin, &listing->arena, &more, &count));
    for (size_t i = 0; i < count; i++)
        VEC_INSERT(listing->instructions, backwards ? i : listing->instructions.count, more[i]);
    return count;
}

// Beyond the unit's code, each byte counts as an instruction that is not there.
static int64_t find_instruction(struct listing *listing, uint64_t address)
{
    while (address < listing->instructions.items[0].address && extend_listing(listing, true))
        continue;
    while (address > VEC_LAST(listing->instructions).address && extend_listing(listing, false))
        continue;
    const struct listed_instruction *all = listing->instructions.items;
    size_t at = 0, last = listing->instructions.count - 1;
    while (at < last && all[at + 1].address <= address)
        at++;
    bool beyond = address < all[0].address || address > all[last].address;
    return (int64_t)at + (beyond ? (int32_t)(address - all[at].address) : 0);
}

static json_t *describe_instruction(struct server *server, const struct listing *listing, int64_t index)
{
    int64_t nearest = MAX(MIN(index, (int64_t)listing->instructions.count - 1), 0);
    const struct listed_instruction *instruction = &listing->instructions.items[nearest];
    json_t *description =
        json_pack("{s:o, s:o}", "address", json_address(instruction->address + (uint64_t)(index - nearest)),
                  "instruction", json_text(index == nearest ? instruction->text : ""));
    if (index != nearest) {
        json_add(description, "{s:s}", "presentationHint", "invalid");
        return description;
    }
    json_add(description, "{s:o}", "symbol", json_text(instruction->scope.routine->name));
    add_source_line(server, description, "location", instruction->position);
    return description;
}

struct error *on_disassemble(struct server *server, json_t *arguments, json_t *body)
{
    struct listing listing = {server->debugger};
    struct listed_instruction *own;
    uint64_t reference, address;
    json_int_t skipped = 0, wanted;
    size_t count;
    AUTO_ARENA struct arena arena = {0};
    TRY(read_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s?I, s:I}", "instructionOffset", &skipped, "instructionCount", &wanted));
    if (wanted < 0 || wanted > MOST_INSTRUCTIONS || skipped < INT32_MIN || skipped > INT32_MAX)
        return error_new("From 0 to %d instructions can be listed at once.", MOST_INSTRUCTIONS);
    TRY(debugger_disassemble(server->debugger, reference, &arena, &own, &count));
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(listing.instructions, own[i]);
    if (!count)
        return error_new("The function at 0x%lx has no instructions.", reference);
    int64_t first = find_instruction(&listing, address) + skipped;
    for (size_t added; first < 0 && (added = extend_listing(&listing, true));)
        first += (int64_t)added;
    while (first + wanted > (int64_t)listing.instructions.count && extend_listing(&listing, false))
        continue;
    json_t *list = json_array();
    for (int64_t i = 0; i < wanted; i++)
        json_array_append_new(list, describe_instruction(server, &listing, first + i));
    json_add(body, "{s:o}", "instructions", list);
    VEC_FREE(listing.instructions);
    arena_release(&listing.arena);
    return NULL;
}
