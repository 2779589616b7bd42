// Writes the scout's module: its header and its declarations, which are written afresh, and then each function.
#include "scout/scout.h"

#include "scout/body.h"
#include "scout/helpers.h"
#include "scout/tensor_maps.h"

enum {
    SHARED_MARGIN = 128, // After each shared variable, if there is room, so that an overrun lands in no other.
    STATIC_SHARED_LIMIT = 48 * 1024,
    DYNAMIC_SHARED_ALIGNMENT = 16,
    FIRST_VERSION_WITH_MAP_FENCES = 83,

    // A kernel's limit on threads is rounded up to this, so that similar launches share a text.
    THREAD_LIMIT_STEP = 256,
};

static void write_parameters(struct text *text, struct ptx_variable *const *parameters, size_t count)
{
#define X(name, spelling, bits, family) [PTX_##name] = (spelling),
    static const char *const type_names[] = {[PTX_NO_TYPE] = "", PTX_TYPES(X)};
#undef X

    text_add(text, "(");
    for (size_t i = 0; i < count; i++) {
        const struct ptx_variable *parameter = parameters[i];
        if (i > 0)
            text_add(text, ", ");
        text_add(text, parameter->space == PTX_REG ? ".reg " : ".param ");
        if (parameter->is_array || parameter->vector_length > 1)
            text_format(text, ".align %u .b8 %s[%lu]", parameter->alignment, parameter->name, parameter->size);
        else
            text_format(text, ".%s %s", type_names[parameter->type], parameter->name);
    }
    text_add(text, ")");
}

static void write_signature(struct scout_writer *writer, const char *directives, const struct ptx_function *function)
{
    struct text *text = &writer->scout->text;
    text_add(text, directives);
    if (function->result_count)
        write_parameters(text, function->results, function->result_count);
    text_format(text, " %s", function->name);
    write_parameters(text, function->parameters, function->parameter_count);
}

static void write_prototype(struct scout_writer *writer, const char *directives, const struct ptx_function *function)
{
    write_signature(writer, directives, function);
    scout_write(writer, ";");
}

static bool has_room_for_margins(const struct scout_request *request)
{
    // A swizzled tile may count on an alignment that it does not declare, and which a margin would upset.
    if (request->survey->has_tensor_copies || request->survey->has_group_waits)
        return false;

    uint64_t needed = request->dynamic_shared;
    VEC_EACH(variable, request->survey->variables)
        if ((*variable)->space == PTX_SHARED)
            needed += (*variable)->size + (*variable)->alignment + SHARED_MARGIN;
    return needed <= STATIC_SHARED_LIMIT;
}

// They are all declared outside the functions, where warpstep_locate can name them.
static void write_shared_variables(struct scout_writer *writer)
{
    uint64_t margin = has_room_for_margins(writer->request) ? SHARED_MARGIN : 0;
    VEC_EACH(each, writer->request->survey->variables) {
        const struct ptx_variable *variable = *each;
        if (variable->space != PTX_SHARED)
            continue;

        if (variable->linkage == PTX_EXTERN)
            scout_write(writer, ".extern .shared .align %u .b8 %s[];",
                        MAX(variable->alignment, DYNAMIC_SHARED_ALIGNMENT), variable->name);
        else
            scout_write(writer, ".shared .align %u .b8 %s[%lu];", variable->alignment, variable->name,
                        variable->size + margin);
    }
}

// Without a limit, the tests could take so many registers that a block no longer fits. The scout leaves setmaxnreg
// out, so all its threads have the same number, and those that hold a product's totals need as many as can be had.
static uint64_t thread_limit(const struct scout_request *request)
{
    return request->survey->has_group_waits ? request->threads : align_up(request->threads, THREAD_LIMIT_STEP);
}

static void write_function(struct scout_writer *writer, const struct ptx_function *function)
{
    if (function->is_kernel) {
        write_signature(writer, ".visible .entry", function);
        text_format(&writer->scout->text, " .maxntid %lu, 1, 1", thread_limit(writer->request));
    } else {
        write_signature(writer, ".func ", function);
    }
    write_body(writer, function);
}

static void write_functions(struct scout_writer *writer)
{
    const struct kernel_survey *survey = writer->request->survey;
    VEC_EACH(function, survey->externals)
        write_prototype(writer, ".extern .func ", *function);
    write_shared_variables(writer);
    write_helpers(writer);
    if (survey->has_tensor_copies)
        write_tensor_helper(writer);

    // The first function is the kernel, which nothing calls.
    for (size_t i = 1; i < survey->functions.count; i++)
        write_prototype(writer, ".func ", survey->functions.items[i]);
    VEC_EACH(function, survey->functions)
        write_function(writer, *function);
}

// The target is the module's own, such as sm_90a, without the ", debug" that may follow it.
static void write_header(struct scout *scout, const struct kernel_survey *survey)
{
    const struct ptx_module *module = survey->kernel->module;
    unsigned version = module->version;
    if (survey->has_tensor_copies)
        version = MAX(version, FIRST_VERSION_WITH_MAP_FENCES);

    const char *directive = strstr(module->text, ".target");
    const char *target = directive ? skip_spaces(directive + strlen(".target")) : "";
    text_format(&scout->text, ".version %u.%u\n.target %.*s\n.address_size 64\n", version / 10, version % 10,
                (int)strcspn(target, ", \t\n"), target);

    size_t control_size = sizeof(struct scout_control) + scout->slots.count * sizeof(struct scout_entry);
    text_format(&scout->text, ".visible .const .align 16 .b8 " SCOUT_CONTROL_NAME "[%zu];\n", control_size);
}

struct error *scout_create(const struct scout_request *request, struct scout *scout)
{
    // The header needs the number of slots, which is known only once the functions are written.
    *scout = (struct scout){0};
    write_functions(&(struct scout_writer){request, scout});
    if (scout->slots.count > SCOUT_MOST_SLOTS)
        return error_new("it uses more than %d variables", SCOUT_MOST_SLOTS);

    AUTO_FREE char *functions = text_take(&scout->text);
    write_header(scout, request->survey);
    text_add(&scout->text, functions);
    return NULL;
}

void scout_release(struct scout *scout)
{
    text_release(&scout->text);
    VEC_FREE(scout->slots);
}
