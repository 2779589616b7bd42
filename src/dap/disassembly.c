// Grows a listing a function at a time, until it covers what the client asked for.
#include "dap/disassembly.h"

#include "dap/server.h"
#include "dap/sources.h"
#include "debugger/code.h"

enum { MOST_INSTRUCTIONS = 1 << 16 };

// The instructions of consecutive functions, by address. Once it has been started, it is never empty.
struct code_listing {
    struct debugger *debugger;
    struct arena arena;
    VEC(struct listed_instruction) instructions;
};

// Finds the nearest function with a body before or after another, in the PTX text. Gives null if there is none.
static const struct ptx_function *find_neighbour(const struct ptx_function *own, bool backwards)
{
    const struct ptx_function *nearest = NULL;
    VEC_EACH(each, own->module->functions) {
        const struct ptx_function *other = *each;
        bool is_on_that_side = backwards ? other->begin < own->begin : other->begin > own->begin;
        if (!other->defined || !is_on_that_side)
            continue;

        bool is_nearer = !nearest || (backwards ? other->begin > nearest->begin : other->begin < nearest->begin);
        if (is_nearer)
            nearest = other;
    }
    return nearest;
}

// Inserts the instructions of the function that holds an address.
static struct error *insert_function(struct code_listing *listing, uint64_t address, size_t index)
{
    struct listed_instruction *instructions;
    size_t count;
    TRY(debugger_disassemble(listing->debugger, address, &listing->arena, &instructions, &count));

    for (size_t i = 0; i < count; i++)
        VEC_INSERT(listing->instructions, index + i, instructions[i]);
    return NULL;
}

// Adds the next function at one end. Gives how many instructions it added, which is zero at the module's edge.
static size_t extend(struct code_listing *listing, bool backwards)
{
    struct listed_instruction edge = backwards ? listing->instructions.items[0] : VEC_LAST(listing->instructions);
    const struct ptx_function *own = edge.scope.function;
    const struct ptx_function *neighbour = find_neighbour(own, backwards);
    if (!neighbour)
        return 0;

    // An instruction's address is that of its module plus its offset in the PTX text.
    uint64_t module_address = edge.address - own->body->instructions[edge.scope.instruction].address;
    size_t old_count = listing->instructions.count;
    error_free(insert_function(listing, module_address + neighbour->begin, backwards ? 0 : old_count));
    return listing->instructions.count - old_count;
}

static void extend_to_address(struct code_listing *listing, uint64_t address)
{
    while (address < listing->instructions.items[0].address)
        if (!extend(listing, true))
            break;

    while (address > VEC_LAST(listing->instructions).address)
        if (!extend(listing, false))
            break;
}

// Gives the index of the instruction that holds an address. For one beyond the listing, the index is beyond it too.
static int64_t index_of_address(const struct code_listing *listing, uint64_t address)
{
    const struct listed_instruction *all = listing->instructions.items;
    size_t last = listing->instructions.count - 1;
    size_t at = 0;
    while (at < last && all[at + 1].address <= address)
        at++;

    bool is_beyond = address < all[0].address || address > all[last].address;
    if (is_beyond)
        return (int64_t)at + (int32_t)(address - all[at].address);
    return (int64_t)at;
}

// Makes the listing cover `count` instructions from `first`, as far as it can. Gives the index that `first` has become.
static int64_t extend_to_range(struct code_listing *listing, int64_t first, int64_t count)
{
    while (first < 0) {
        size_t added = extend(listing, true);
        if (!added)
            break;
        first += (int64_t)added;
    }

    while (first + count > (int64_t)listing->instructions.count)
        if (!extend(listing, false))
            break;
    return first;
}

static json_t *describe_instruction(struct server *server, const struct code_listing *listing, int64_t index)
{
    int64_t nearest = MAX(MIN(index, (int64_t)listing->instructions.count - 1), 0);
    const struct listed_instruction *instruction = &listing->instructions.items[nearest];
    if (index != nearest) {
        uint64_t address = instruction->address + (uint64_t)(index - nearest);
        return json_pack("{s:o, s:s, s:s}", "address", json_address(address), "instruction", "", "presentationHint",
                         "invalid");
    }

    json_t *description =
        json_pack("{s:o, s:o, s:o}", "address", json_address(instruction->address), "instruction",
                  json_text(instruction->text), "symbol", json_text(instruction->scope.routine->name));
    add_source_line(server, description, "location", instruction->position);
    return description;
}

static struct error *list_instructions(struct server *server, struct code_listing *listing, json_t *arguments,
                                       json_t *body)
{
    uint64_t reference, address;
    json_int_t offset = 0;
    json_int_t count;
    TRY(json_take_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s?I, s:I}", "instructionOffset", &offset, "instructionCount", &count));
    if (count < 0 || count > MOST_INSTRUCTIONS || offset < INT32_MIN || offset > INT32_MAX)
        return error_new("From 0 to %d instructions can be listed at once.", MOST_INSTRUCTIONS);

    TRY(insert_function(listing, reference, 0));
    if (!listing->instructions.count)
        return error_new("The function at 0x%lx has no instructions.", reference);

    extend_to_address(listing, address);
    int64_t first = extend_to_range(listing, index_of_address(listing, address) + offset, count);

    json_t *instructions = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(instructions, describe_instruction(server, listing, first + i));
    json_add(body, "{s:o}", "instructions", instructions);
    return NULL;
}

struct error *on_disassemble(struct server *server, json_t *arguments, json_t *body)
{
    struct code_listing listing = {.debugger = server->debugger};
    struct error *error = list_instructions(server, &listing, arguments, body);

    VEC_FREE(listing.instructions);
    arena_release(&listing.arena);
    return error;
}
