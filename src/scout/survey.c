#include "scout/survey.h"

#include "base/text.h"

enum visit { UNSEEN, UNDER_WAY, DONE };

struct walk {
    struct kernel_survey *survey;
    struct number_map visits;
};

bool opcode_is(const char *opcode, const char *name)
{
    return starts_with(opcode, name) && (!opcode[strlen(name)] || opcode[strlen(name)] == '.');
}

bool opcode_is_any(const char *opcode, const char *names)
{
    return word_index(names, opcode, strcspn(opcode, ".")) >= 0;
}

bool opcode_has(const char *opcode, const char *modifier)
{
    size_t length = strlen(modifier);
    for (const char *at = strchr(opcode, '.'); at; at = strchr(at + 1, '.'))
        if (!strncmp(at + 1, modifier, length) && strchr(".:", at[1 + length]))
            return true;
    return false;
}

const struct ptx_function *instruction_callee(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; opcode_is(instruction->opcode, "call") && i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_FUNCTION)
            return instruction->operands[i].function;
    return NULL;
}

static enum visit mark(struct walk *walk, const void *thing, enum visit visit)
{
    enum visit before = (enum visit)(uintptr_t)number_map_get(&walk->visits, (uintptr_t)thing);
    if (visit > before)
        number_map_put(&walk->visits, (uintptr_t)thing, (void *)(uintptr_t)visit);
    return before;
}

static void rule_out_scout(struct walk *walk, const char *reason)
{
    if (!walk->survey->why_not_scouted)
        walk->survey->why_not_scouted = reason;
}

static void visit_external(struct walk *walk, const struct ptx_function *function)
{
    const char *name = function->name;
    bool on_heap = word_index("malloc|free|__cudaCDP2Malloc|__cudaCDP2Free", name, strlen(name)) >= 0;
    walk->survey->uses_heap |= on_heap;
    walk->survey->uses_device_runtime |= starts_with(name, "__cudaCDP2");
    if (on_heap)
        rule_out_scout(walk, "uses the device heap");
    else if (starts_with(name, "__cudaCDP2"))
        rule_out_scout(walk, "uses the device runtime");
    else if (word_index("vprintf|__assertfail", name, strlen(name)) < 0)
        walk->survey->why_not_on_cpu = "calls a function that only the driver has";
    VEC_EACH(known, walk->survey->externals)
        if (string_equal((*known)->name, name))
            return;
    VEC_PUSH(walk->survey->externals, function);
}

static void visit_function(struct walk *walk, const struct ptx_function *declared);

static void visit_variable(struct walk *walk, const struct ptx_variable *declared)
{
    if (!declared || declared->space == PTX_PARAM || declared->space == PTX_LOCAL)
        return;
    const struct ptx_variable *variable = image_variable_definition(walk->survey->image, declared);
    if (!variable || variable->type >= PTX_TEXREF)
        walk->survey->why_not_on_cpu = "uses a texture reference or a variable that only the driver has";
    if (!variable || mark(walk, variable, DONE))
        return;
    VEC_PUSH(walk->survey->variables, variable);
}

static void visit_operands(struct walk *walk, const struct ptx_operand *operands, uint32_t count, bool is_call)
{
    for (const struct ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == PTX_OPERAND_FUNCTION && !is_call) {
            walk->survey->makes_function_pointers |= !operand->function->is_kernel;
            rule_out_scout(walk, operand->function->is_kernel ? "launches kernels" : "takes a function's address");
        }
        if (operand->kind == PTX_OPERAND_FUNCTION)
            visit_function(walk, operand->function);
        else if (operand->kind == PTX_OPERAND_VARIABLE)
            visit_variable(walk, operand->variable);
        else if (operand->part_count)
            visit_operands(walk, operand->parts, operand->part_count, false);
    }
}

// A pointer may be to any function of the module.
static void visit_indirect_call(struct walk *walk, const struct ptx_module *module)
{
    rule_out_scout(walk, "calls through function pointers");
    if (mark(walk, module, DONE))
        return;
    VEC_EACH(function, module->functions)
        if (!(*function)->is_kernel)
            visit_function(walk, *function);
}

static bool has_address(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS)
            return true;
    return false;
}

static void classify(struct walk *walk, const struct ptx_instruction *instruction)
{
    struct kernel_survey *survey = walk->survey;
    const char *opcode = instruction->opcode;
    bool polls = opcode_is(opcode, "ld") &&
                 (opcode_has(opcode, "volatile") || opcode_has(opcode, "acquire") || opcode_has(opcode, "relaxed") ||
                  opcode_has(opcode, "cv") || opcode_has(opcode, "cg"));
    survey->may_wait |= (polls || opcode_is(opcode, "atom")) && !opcode_has(opcode, "shared");
    survey->samples_textures |= opcode_is_any(opcode, "tex|tld4|txq");
    survey->approximates |= opcode_has(opcode, "approx") || opcode_is(opcode, "div.full") ||
                            opcode_is_any(opcode, "mma|wgmma") || opcode_is(opcode, "wmma.mma");
    if (opcode_is_any(opcode, "suld|sust|sured|suq"))
        survey->why_not_on_cpu = "uses surfaces, whose layout only the GPU knows";
    else if (opcode_has(opcode, "tensor") || opcode_is(opcode, "tensormap"))
        survey->why_not_on_cpu = "uses tensor maps, which only the GPU can read";
    else if (opcode_has(opcode, "bulk") || opcode_has(opcode, "cluster") || opcode_is(opcode, "setmaxnreg") ||
             (has_address(instruction) &&
              !opcode_is_any(opcode, "ld|ldu|st|atom|red|cp|wmma|ldmatrix|stmatrix|mbarrier|tex|tld4|txq|prefetch")))
        rule_out_scout(walk, "has an instruction that the scout cannot check");
}

static void visit_body(struct walk *walk, const struct ptx_function *function)
{
    for (size_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->body->instructions[i];
        bool is_call = opcode_is(instruction->opcode, "call");
        classify(walk, instruction);
        if (is_call && !instruction_callee(instruction))
            visit_indirect_call(walk, function->module);
        if (instruction->operand_count)
            visit_operands(walk, instruction->operands, instruction->operand_count, is_call);
    }
}

static void visit_function(struct walk *walk, const struct ptx_function *declared)
{
    struct ptx_function *function = image_function_definition(walk->survey->image, declared);
    if (!function || starts_with(declared->name, "__cudaCDP2")) {
        visit_external(walk, declared);
        return;
    }
    enum visit before = mark(walk, function, UNDER_WAY);
    if (before == UNDER_WAY) // The scout's frames are not the program's, so its stack could overflow.
        rule_out_scout(walk, "is recursive");
    if (before != UNSEEN)
        return;
    struct error *error = ptx_parse_body(function);
    if (error) {
        walk->survey->why_not_on_cpu = "has PTX that warpstep cannot read";
    } else {
        VEC_PUSH(walk->survey->functions, function);
        visit_body(walk, function);
    }
    error_free(error);
    mark(walk, function, DONE);
}

void survey_create(const struct kernel *kernel, struct kernel_survey *survey)
{
    *survey = (struct kernel_survey){.image = kernel_describe(kernel)->image};
    struct walk walk = {survey};
    visit_function(&walk, kernel_describe(kernel)->function);
    number_map_release(&walk.visits);
}

void survey_release(struct kernel_survey *survey)
{
    VEC_FREE(survey->functions);
    VEC_FREE(survey->variables);
    VEC_FREE(survey->externals);
}
