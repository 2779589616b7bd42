// Walks a kernel's call graph, and looks at every instruction on the way.
#include "scout/survey.h"

#include "base/text.h"
#include "scout/accesses.h"
#include "symbols/host.h"
#include "symbols/names.h"

#define DEVICE_RUNTIME_PREFIX "__cudaCDP2"

enum visit_state { VISIT_UNSEEN, VISIT_UNDER_WAY, VISIT_DONE };

struct survey_walk {
    struct kernel_survey *survey;
    struct number_map states; // By function, variable or module.
};

static void visit_function(struct survey_walk *walk, const struct ptx_function *declared);

static enum visit_state state_of(const struct survey_walk *walk, const void *thing)
{
    return (enum visit_state)(uintptr_t)number_map_get(&walk->states, (uintptr_t)thing);
}

static void set_state(struct survey_walk *walk, const void *thing, enum visit_state state)
{
    number_map_put(&walk->states, (uintptr_t)thing, (void *)(uintptr_t)state);
}

// The first reason is the one that the user is told.
static void rule_out_scout(struct kernel_survey *survey, const char *reason)
{
    if (!survey->why_not_scouted)
        survey->why_not_scouted = reason;
}

const struct ptx_function *instruction_callee(const struct ptx_instruction *instruction)
{
    if (instruction->parsed->mnemonic != PTX_CALL)
        return NULL;

    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_FUNCTION)
            return instruction->operands[i].function;
    return NULL;
}

static bool is_one_of(const char *name, const char *names)
{
    return word_index(names, name, strlen(name)) >= 0;
}

static void visit_external(struct kernel_survey *survey, const struct ptx_function *function)
{
    const char *name = function->name;
    bool uses_heap = is_one_of(name, "malloc|free|__cudaCDP2Malloc|__cudaCDP2Free");
    bool uses_device_runtime = starts_with(name, DEVICE_RUNTIME_PREFIX);
    survey->uses_heap |= uses_heap;
    survey->uses_device_runtime |= uses_device_runtime;

    if (uses_heap)
        rule_out_scout(survey, "uses the device heap");
    else if (uses_device_runtime)
        rule_out_scout(survey, "uses the device runtime");
    else if (!is_one_of(name, "vprintf|__assertfail"))
        survey->why_not_on_cpu = "calls a function that only the driver has";

    VEC_EACH(known, survey->externals)
        if (string_equal((*known)->name, name))
            return;
    VEC_PUSH(survey->externals, function);
}

static void visit_variable(struct survey_walk *walk, const struct ptx_variable *declared)
{
    if (!declared || declared->space == PTX_PARAM || declared->space == PTX_LOCAL)
        return;

    const struct ptx_variable *variable = image_variable_definition(walk->survey->image, declared);
    if (!variable || ptx_type_is_opaque(variable->type))
        walk->survey->why_not_on_cpu = "uses a texture reference or a variable that only the driver has";

    if (variable && state_of(walk, variable) == VISIT_UNSEEN) {
        set_state(walk, variable, VISIT_DONE);
        VEC_PUSH(walk->survey->variables, variable);
    }
}

static void note_address_taken(struct kernel_survey *survey, const struct ptx_function *function)
{
    if (function->is_kernel) {
        rule_out_scout(survey, "launches kernels");
    } else {
        survey->makes_function_pointers = true;
        rule_out_scout(survey, "takes a function's address");
    }
}

static void visit_operands(struct survey_walk *walk, const struct ptx_operand *operands, uint32_t count, bool is_call)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ptx_operand *operand = &operands[i];
        if (operand->kind == PTX_OPERAND_FUNCTION) {
            if (!is_call)
                note_address_taken(walk->survey, operand->function);
            visit_function(walk, operand->function);
        } else if (operand->kind == PTX_OPERAND_VARIABLE) {
            visit_variable(walk, operand->variable);
        } else if (operand->part_count) {
            visit_operands(walk, operand->parts, operand->part_count, false);
        }
    }
}

// A pointer may be to any function of the module.
static void visit_indirect_call(struct survey_walk *walk, const struct ptx_module *module)
{
    rule_out_scout(walk->survey, "calls through function pointers");
    if (state_of(walk, module) != VISIT_UNSEEN)
        return;

    set_state(walk, module, VISIT_DONE);
    VEC_EACH(function, module->functions)
        if (!(*function)->is_kernel)
            visit_function(walk, *function);
}

bool can_observe_other_blocks(const struct ptx_opcode *opcode)
{
    if (opcode->space == PTX_SHARED)
        return false;
    if (opcode->mnemonic != PTX_LD)
        return opcode->mnemonic == PTX_ATOM;

    bool is_coherent = ptx_has_modifier(opcode, PTX_MOD_VOLATILE) || ptx_has_modifier(opcode, PTX_MOD_ACQUIRE) ||
                       ptx_has_modifier(opcode, PTX_MOD_RELAXED);
    bool bypasses_cache = ptx_has_modifier(opcode, PTX_MOD_CV) || ptx_has_modifier(opcode, PTX_MOD_CG);
    return is_coherent || bypasses_cache;
}

static bool is_approximate(const struct ptx_opcode *opcode)
{
    switch (opcode->mnemonic) {
    case PTX_MMA:
    case PTX_WGMMA:
        return true;
    case PTX_WMMA:
        return ptx_has_modifier(opcode, PTX_MOD_MMA);
    default:
        return ptx_has_modifier(opcode, PTX_MOD_APPROX) || ptx_has_modifier(opcode, PTX_MOD_FULL);
    }
}

static bool is_fusable_product(const struct ptx_opcode *opcode)
{
    return opcode->mnemonic == PTX_MUL && ptx_type_is_float(opcode->last_type) && !ptx_names_rounding(opcode);
}

// bar.sync ID, COUNT        bar.red RESULT, ID, COUNT, VOTE
static bool is_group_wait(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    if (opcode->mnemonic != PTX_BAR && opcode->mnemonic != PTX_BARRIER)
        return opcode->mnemonic == PTX_WGMMA;

    uint32_t operands_without_count = ptx_has_modifier(opcode, PTX_MOD_RED) ? 3 : 1;
    return instruction->operand_count > operands_without_count;
}

static void classify_pipelining(struct kernel_survey *survey, const struct ptx_instruction *instruction,
                                enum scout_access access)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    survey->has_group_waits |= is_group_wait(instruction);
    survey->has_tensor_copies |= access == SCOUT_ACCESS_TENSOR_COPY;
    survey->changes_tensor_maps |= access == SCOUT_ACCESS_TENSOR_MAP;
    survey->reaches_other_blocks |= opcode->mnemonic == PTX_MAPA;

    bool is_asynchronous = access == SCOUT_ACCESS_MBARRIER || ptx_has_modifier(opcode, PTX_MOD_BULK) ||
                           ptx_has_modifier(opcode, PTX_MOD_MBARRIER);
    survey->is_pipelined |= is_asynchronous || survey->has_group_waits || survey->reaches_other_blocks;
}

static void classify_instruction(struct kernel_survey *survey, const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    survey->may_wait |= can_observe_other_blocks(opcode);
    survey->samples_textures |= ptx_has_trait(opcode, PTX_USES_TEXTURE);
    survey->approximates |= is_approximate(opcode);
    survey->has_volatile_reads |= opcode->mnemonic == PTX_LD && can_observe_other_blocks(opcode);
    survey->has_atomics |= opcode->mnemonic == PTX_ATOM || opcode->mnemonic == PTX_RED;
    survey->may_be_fused |= is_fusable_product(opcode);
    survey->has_parameter_pointers |= opcode->mnemonic == PTX_CVTA && opcode->space == PTX_PARAM;

    enum scout_access access = scout_access_of(instruction);
    classify_pipelining(survey, instruction, access);
    if (ptx_has_trait(opcode, PTX_USES_SURFACE))
        survey->why_not_on_cpu = "uses surfaces, whose layout only the GPU knows";
    else if (access == SCOUT_ACCESS_UNSUPPORTED && !survey->why_not_scouted)
        survey->why_not_scouted =
            arena_format(&survey->arena, "has an instruction that the scout cannot check, '%s'", opcode->text);
}

static void visit_body(struct survey_walk *walk, const struct ptx_function *function)
{
    for (size_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->body->instructions[i];
        classify_instruction(walk->survey, instruction);

        bool is_call = instruction->parsed->mnemonic == PTX_CALL;
        if (is_call && !instruction_callee(instruction))
            visit_indirect_call(walk, function->module);
        visit_operands(walk, instruction->operands, instruction->operand_count, is_call);
    }
}

static void visit_function(struct survey_walk *walk, const struct ptx_function *declared)
{
    struct kernel_survey *survey = walk->survey;
    struct ptx_function *function = image_function_definition(survey->image, declared);
    if (!function || starts_with(declared->name, DEVICE_RUNTIME_PREFIX)) {
        visit_external(survey, declared);
        return;
    }

    // The scout's frames are not the program's, so recursion could overflow its stack.
    enum visit_state state = state_of(walk, function);
    if (state == VISIT_UNDER_WAY)
        rule_out_scout(survey, "is recursive");
    if (state != VISIT_UNSEEN)
        return;

    set_state(walk, function, VISIT_UNDER_WAY);
    if (function_parses(function)) {
        VEC_PUSH(survey->functions, function);
        visit_body(walk, function);
    } else {
        survey->why_not_on_cpu = "has PTX that warpstep cannot read";
    }
    set_state(walk, function, VISIT_DONE);
}

void survey_create(struct image *image, const struct ptx_function *kernel, struct kernel_survey *survey)
{
    *survey = (struct kernel_survey){.image = image, .kernel = kernel};
    struct survey_walk walk = {survey};
    visit_function(&walk, kernel);
    number_map_release(&walk.states);
}

void survey_release(struct kernel_survey *survey)
{
    VEC_FREE(survey->functions);
    VEC_FREE(survey->variables);
    VEC_FREE(survey->externals);
    arena_release(&survey->arena);
}

char *survey_kernel_name(const struct kernel_survey *survey)
{
    enum { LONGEST_NAME = 100 };
    static const char ELLIPSIS[] = "...";
    char *name = demangle_briefly(survey->kernel->name);
    if (strlen(name) > LONGEST_NAME)
        memcpy(name + LONGEST_NAME - strlen(ELLIPSIS), ELLIPSIS, sizeof ELLIPSIS);
    return name;
}

// The innermost line that is the user's own says the most.
static const char *describe_place(struct arena *arena, const struct ptx_function *function, uint32_t instruction)
{
    const struct ptx_location *location = function->body->instructions[instruction].location;
    for (; location; location = location->inlined_at) {
        const char *path = ptx_file_name(function->module, location->file);
        if (path && location->line && !is_system_source(path))
            return arena_format(arena, "%s:%u", base_name(path), location->line);
    }

    AUTO_FREE char *name = demangle_briefly(function->name);
    return arena_format(arena, "a place in %s", name);
}

static void seek_refusal(struct kernel_survey *survey)
{
    struct refusal *refusal = &survey->refusal;
    VEC_EACH(function, survey->functions) {
        uint32_t instruction;
        refusal->reason = image_find_refusal(survey->image, *function, &instruction);
        if (!refusal->reason)
            continue;

        refusal->place = describe_place(&survey->arena, *function, instruction);
        refusal->why_not_on_cpu = arena_format(&survey->arena, "has code that the virtual GPU refuses (at %s, %s)",
                                               refusal->place, refusal->reason);
        return;
    }
}

const struct refusal *survey_find_refusal(struct kernel_survey *survey)
{
    if (!survey->has_sought_refusal)
        seek_refusal(survey);
    survey->has_sought_refusal = true;
    return survey->refusal.reason ? &survey->refusal : NULL;
}

const char *survey_why_gpu_keeps(const struct kernel_survey *survey, unsigned architecture)
{
    enum { HOPPER = 90 };
    if (!survey->why_not_on_cpu && survey->has_tensor_copies && architecture != HOPPER)
        return "uses tensor maps, whose layout is known only for Hopper";
    return survey->why_not_on_cpu;
}
