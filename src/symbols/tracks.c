// Gathers what is known of a variable, and keeps the locations that follow from it.
#include "symbols/tracks.h"

#include "base/assert.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/liveness.h"
#include "symbols/outlines.h"

// The location holds from this instruction until the next stretch.
struct stretch {
    uint32_t first;
    struct location location;
};

typedef VEC(struct stretch) stretch_list;

struct variable_track {
    const struct stretch *stretches;
    size_t count;
};

// Making a track

// Whether the variable's one location is right wherever the variable is in scope, as it is for most.
static bool has_fixed_location(const struct variable_evidence *evidence, bool may_be_stale)
{
    const struct claim *claim = evidence->claims.items;
    if (evidence->claims.count != 1 || claim->instruction != EVERYWHERE)
        return false;
    if (claim->location.kind == LOCATION_MEMORY && !is_in_space(claim->location, PTX_PARAM))
        return true;

    const struct outline_variable *declaration = evidence->declaration;
    if (may_be_stale || evidence->type->kind == TYPE_BOOL)
        return false;
    for (const struct outline_use *use = declaration ? declaration->uses : NULL; use; use = use->next)
        if (use_changes_location(evidence, use) && !use->declares)
            return false;
    return true;
}

static struct location location_of_holding(const struct variable_evidence *evidence, struct holding holding)
{
    size_t register_count = evidence->scope.function->body->register_count;
    if (holding.holder < register_count)
        return register_location(holding.holder);
    if (holding.holder != NO_HOLDER) {
        ASSERT(evidence->claims.items);
        return evidence->claims.items[holding.holder - register_count].location;
    }

    if (holding.lost_from)
        return absent_location(arena_format(&evidence->scope.symbols->arena,
                                            "no value here: nvcc did not keep what line %u assigns",
                                            holding.lost_from));
    return absent_location(holding.is_unassigned && !evidence->is_parameter ? "not assigned yet" : "no value here");
}

static bool is_same_holding(struct holding a, struct holding b)
{
    return a.holder == b.holder && a.lost_from == b.lost_from && a.is_unassigned == b.is_unassigned &&
           a.is_read_later == b.is_read_later;
}

static void follow_variable(const struct variable_evidence *evidence, bool may_be_stale, stretch_list *stretches)
{
    AUTO_FREE struct holding *holdings = find_holdings(evidence);
    for (uint32_t i = 0; i < evidence->scope.function->body->instruction_count; i++) {
        if (i > 0 && is_same_holding(holdings[i], holdings[i - 1]))
            continue;

        struct location location = location_of_holding(evidence, holdings[i]);
        location.may_be_stale = may_be_stale && !holdings[i].is_read_later;
        VEC_PUSH(*stretches, {i, location});
    }
}

// The code reads an argument once, in its prologue, so after that the register is what the user must change.
static void move_argument_to_register(struct variable_evidence *evidence)
{
    struct location *location = &evidence->claims.items->location;
    if (evidence->claims.count != 1 || !is_in_space(*location, PTX_PARAM) || location->value != 0)
        return;

    uint32_t reg = argument_register(evidence->scope.function, location->variable);
    if (reg != NO_REGISTER)
        *location = register_location(reg);
}

// The prologue is still moving arguments to their places.
static void allow_for_prologue(const struct ptx_function *function, struct location first, stretch_list *stretches)
{
    uint32_t body_start = function_body_start(function);
    if (!body_start || (!is_in_space(first, PTX_LOCAL) && !is_in_space(first, PTX_PARAM)))
        return;

    ASSERT(stretches->items);
    while (stretches->count > 1 && stretches->items[1].first <= body_start)
        VEC_REMOVE(*stretches, 0);
    stretches->items[0].first = body_start;
    VEC_INSERT(*stretches, 0,
               (struct stretch){0, is_in_space(first, PTX_PARAM) ? first : absent_location("not assigned yet")});
}

static const struct variable_track *make_track(struct variable_evidence *evidence, bool may_be_stale)
{
    struct location first =
        evidence->claims.count ? evidence->claims.items->location : absent_location("optimized out");
    if (evidence->claims.count)
        move_argument_to_register(evidence);

    // A bool may be found in the code though it has no claim.
    bool is_hopeless = evidence->claims.count <= 1 && first.kind == LOCATION_ABSENT;
    bool is_bool = evidence->declaration && evidence->declaration->is_bool;
    if (is_hopeless)
        evidence->claims.count = 0;

    stretch_list stretches = {0};
    if (is_hopeless && !is_bool)
        VEC_PUSH(stretches, {0, first});
    else if (has_fixed_location(evidence, may_be_stale))
        VEC_PUSH(stretches, {0, evidence->claims.items->location});
    else
        follow_variable(evidence, may_be_stale, &stretches);
    allow_for_prologue(evidence->scope.function, first, &stretches);

    struct arena *arena = &evidence->scope.symbols->arena;
    struct variable_track *track = ARENA_NEW(arena, struct variable_track);
    *track = (struct variable_track){VEC_TO_ARENA(arena, stretches), stretches.count};
    VEC_FREE(stretches);
    return track;
}

// nvcc makes no claim for an argument that is never read, but a kernel's arguments stay where the launch put them.
static void claim_unread_argument(struct variable_evidence *evidence, const struct ptx_variable *parameter)
{
    const struct ptx_function *function = evidence->scope.function;
    if (!parameter || !function->is_kernel || parameter->size != evidence->type->size || parameter->is_array)
        return;
    if (argument_register(function, parameter) != NO_REGISTER || evidence->type->kind == TYPE_REFERENCE)
        return;

    if (evidence->claims.count == 1 && evidence->claims.items->location.kind == LOCATION_ABSENT)
        evidence->claims.count = 0;
    if (!evidence->claims.count || evidence->claims.items->location.kind != LOCATION_MEMORY)
        VEC_PUSH(evidence->claims, {{.kind = LOCATION_MEMORY, .variable = parameter}, 0});
}

static const struct variable_track *track_entry(struct scope scope, Dwarf_Die *entry,
                                                const struct ptx_variable *parameter)
{
    struct variable_evidence evidence = {
        .scope = scope,
        .registers = function_registers(scope.symbols, scope.function),
        .type = type_of_entry(scope.symbols, entry),
        .is_parameter = dwarf_tag(entry) == DW_TAG_formal_parameter,
    };
    read_claims(scope, entry, parameter, &evidence.claims);
    claim_unread_argument(&evidence, parameter);

    uint64_t line = 0;
    entry_number(entry, DW_AT_decl_line, &line);
    const struct outline_function *function = outline_of_routine(scope.symbols, scope.routine);
    if (function)
        evidence.declaration = find_declaration(function, dwarf_diename(entry), (unsigned)line);

    // Numba's source is not C++, and under its debugging options it drops no assignment.
    bool can_change = !evidence.type->is_const && evidence.type->kind != TYPE_REFERENCE &&
                      !dwarf_hasattr_integrate(entry, DW_AT_artificial);
    const struct variable_track *track = make_track(&evidence, can_change && !function && !is_from_numba(entry));
    VEC_FREE(evidence.claims);
    return track;
}

// Using a track

static struct location location_on_track(const struct variable_track *track, uint32_t instruction)
{
    size_t begun = COUNT_BEFORE(i, track->count, track->stretches[i].first <= instruction);
    return track->stretches[begun ? begun - 1 : 0].location;
}

static uint64_t track_key(struct scope scope, uint64_t variable)
{
    const uint64_t identity[] = {(uintptr_t)scope.routine, variable};
    return hash_bytes(identity, sizeof identity);
}

struct location locate_entry(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    uint64_t key = track_key(scope, dwarf_dieoffset(entry));
    const struct variable_track *track = number_map_get(&scope.symbols->tracks, key);
    if (!track) {
        track = track_entry(scope, entry, parameter);
        number_map_put(&scope.symbols->tracks, key, (void *)track);
    }
    return location_on_track(track, scope.instruction);
}

struct location locate_undescribed_bool(struct scope scope, const struct outline_variable *declaration)
{
    uint64_t key = track_key(scope, (uintptr_t)declaration);
    const struct variable_track *track = number_map_get(&scope.symbols->tracks, key);
    if (!track) {
        struct variable_evidence evidence = {scope, function_registers(scope.symbols, scope.function),
                                             .declaration = declaration, .type = type_builtin("bool")};
        track = make_track(&evidence, false);
        number_map_put(&scope.symbols->tracks, key, (void *)track);
    }
    return location_on_track(track, scope.instruction);
}
