// Chooses a site's frame as a stop chooses the one to select, and remembers the choice.
#include "debugger/why/sites.h"

#include "debugger/authors.h"
#include "debugger/source_frames.h"
#include "symbols/structured_bindings.h"

static enum author author_of_frame(const struct explanation *why, const struct stack_frame *frame)
{
    enum author author = author_of_file(why->debugger, frame->position.file);
    if (author == AUTHOR_LIBRARY && why->enters_libraries)
        return AUTHOR_USER;
    return author;
}

// The frames are those that are inlined into the site's function, innermost first.
static void take_own_frame(struct why_site *site, const stack_frame_list *frames, size_t chosen)
{
    const struct stack_frame *frame = &frames->items[chosen];
    site->scope = frame->scope;
    site->position = frame->position;
    site->is_lifted = chosen > 0 || !same_line(frame->position, scope_position(frame->scope));
    site->frame_depth = (site->caller ? site->caller->frame_depth : 0) + (unsigned)(frames->count - chosen);

    site->line_key = site->caller ? site->caller->line_key : 0;
    for (size_t i = frames->count; i-- > chosen;) {
        struct source_position position = frames->items[i].position;
        site->line_key = HASH_OF(site->line_key, (uintptr_t)position.file, position.line);
    }

    const struct ptx_location *location = site_instruction(site)->location;
    site->column_key = HASH_OF(site->line_key, location && !site->is_lifted ? location->column : 0);
}

static void place_site(struct explanation *why, struct why_site *site, uint32_t call_depth)
{
    stack_frame_list frames = {0};
    add_frames_of_call(why->debugger, (struct call_frame){site->function, site->instruction}, NULL, &frames);

    size_t chosen = 0;
    for (size_t i = 1; i < frames.count; i++)
        if (author_of_frame(why, &frames.items[i]) < author_of_frame(why, &frames.items[chosen]))
            chosen = i;

    enum author author = author_of_frame(why, &frames.items[chosen]);
    // A kernel that is wholly a library's is taken as one statement, so its own workings are passed over too.
    bool passes_over = author != AUTHOR_USER && !why->enters_libraries;
    if (passes_over)
        chosen = frames.count - 1;

    if (site->caller && (passes_over || site->caller->author < author)) {
        struct why_site lifted = *site->caller;
        lifted.caller = site->caller;
        lifted.function = site->function;
        lifted.instruction = site->instruction;
        lifted.is_lifted = true;
        *site = lifted;
    } else {
        site->author = author;
        site->call_depth = call_depth;
        take_own_frame(site, &frames, chosen);
    }

    if (!site->caller && passes_over && author != AUTHOR_UNKNOWN) {
        site->is_whole_kernel = true;
        site->is_lifted = true;
        site->line_key = (uintptr_t)site->function;
        site->column_key = site->line_key;
    }
    VEC_FREE(frames);
}

static const struct why_site *find_site(struct explanation *why, const struct flow_call *call, uint32_t instruction)
{
    const struct why_site *caller = call->caller ? find_site(why, call->caller, call->call_instruction) : NULL;
    uint64_t key = HASH_OF((uintptr_t)caller, (uintptr_t)call->function, instruction, why->enters_libraries);
    struct why_site *site = number_map_get(&why->sites, key);
    if (site)
        return site;

    site = ARENA_NEW(&why->arena, struct why_site);
    *site = (struct why_site){caller, call->function, instruction};
    place_site(why, site, call->depth);
    number_map_put(&why->sites, key, site);
    return site;
}

const struct why_site *site_of(struct explanation *why, const struct flow_node *node)
{
    return find_site(why, node->call, node->instruction);
}

bool site_is_in_users_call(const struct why_site *site)
{
    return !site->caller || site->caller->call_depth < site->call_depth;
}

const struct variable *site_variables(struct explanation *why, const struct why_site *seen, size_t *count)
{
    // All the instructions of a library's call share the variables of the user's line.
    while (!site_is_in_users_call(seen))
        seen = seen->caller;

    struct why_site *site = (struct why_site *)seen;
    if (!site->has_variables) {
        variable_list variables = {0};
        scope_variables(site->scope, &variables);
        for (size_t i = variables.count; i-- > 0;)
            if (is_compiler_temporary(variables.items[i].name))
                VEC_REMOVE(variables, i);

        site->variables = VEC_TO_ARENA(&why->arena, variables);
        site->variable_count = variables.count;
        site->has_variables = true;
        VEC_FREE(variables);
    }

    *count = site->variable_count;
    return site->variables;
}

const struct variable *site_register_variable(struct explanation *why, const struct why_site *site, uint32_t reg)
{
    if (reg == FLOW_NO_REGISTER || !site_is_in_users_call(site) || !site->function->module->debug)
        return NULL;

    size_t count;
    const struct variable *variables = site_variables(why, site, &count);
    for (size_t i = 0; i < count; i++)
        if (variables[i].location.kind == LOCATION_REGISTER && variables[i].location.reg == reg)
            return &variables[i];
    return NULL;
}
