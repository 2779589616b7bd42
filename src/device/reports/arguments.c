#include "device/reports/arguments.h"

#include "device/limits.h"
#include "device/process.h"
#include "device/reports/draft.h"
#include "device/state.h"
#include "symbols/host_parameters.h"
#include "symbols/variables.h"

static struct draft draft_at_launch(struct work *work)
{
    struct draft draft = draft_on_host(work->process, work->request.origin, FINDING_API_ERROR);
    draft.request = &work->request;
    draft_set_kernel(&draft, work_kernel(work));
    return draft;
}

// The driver turns down a buffer that is too long, but takes one that is too short.
static void report_short_buffer(struct work *work, const struct loaded_kernel *kernel)
{
    unsigned given = work->request.launch.buffer_bytes;
    unsigned needed = limits_buffer_bytes(kernel);
    if (!given || given >= needed)
        return;

    struct draft draft = draft_at_launch(work);
    text_format(&draft.message, "the launch of %s passes %u bytes of arguments, and the kernel takes %u",
                draft.finding.kernel, given, needed);
    draft_announce(&draft);
}

static bool sizes_differ(const struct parameter_comparison *parameter)
{
    return parameter->size.host && parameter->size.host != parameter->size.device;
}

static struct scope scope_of_kernel(const struct work *work)
{
    const struct ptx_function *kernel = work_kernel(work);
    struct symbols *symbols = library_symbols(work->process->device->library, kernel->module);
    return scope_outermost(symbols_scope(symbols, kernel, 0));
}

// Only the device's debug information has the user's names. It leaves out a parameter that has none, and then the rest
// cannot be counted. Gives null if the name is not known.
static const char *name_of_parameter(const struct work *work, size_t index)
{
    variable_list variables = {0};
    scope_variables(scope_of_kernel(work), &variables);

    const char *name = NULL;
    size_t count = 0;
    VEC_EACH(variable, variables) {
        if (variable->is_parameter && count == index)
            name = variable->name;
        count += variable->is_parameter;
    }

    VEC_FREE(variables);
    return count == work_kernel(work)->parameter_count ? name : NULL;
}

static void add_difference(struct draft *draft, const struct parameter_comparison *parameter, size_t index,
                           const char *name)
{
    struct text *text = &draft->message;
    text_format(text, "argument %zu of %s", index + 1, draft->finding.kernel);
    if (name)
        text_format(text, ", %s,", name);

    if (sizes_differ(parameter))
        text_format(text, " has %lu bytes on the host and %lu on the device", parameter->size.host,
                    parameter->size.device);
    else
        text_format(text, " has %lu bytes on both the host and the device, but not the same layout",
                    parameter->size.host);

    if (parameter->member.length) {
        const char *member = text_string(&parameter->member) + strlen(".");
        struct two_sided measure = parameter->member_measure;
        if (parameter->member_has_moved)
            text_format(text, ": its member %s is at offset %lu", member, measure.host);
        else
            text_format(text, ": its member %s has %lu bytes", member, measure.host);
        text_format(text, " on the host and %lu on the device", measure.device);
    }
    text_add(text, "; a type must not depend on __CUDA_ARCH__, or on flags that only one compiler gets");
}

// The types are left null unless the debug information has one for each parameter.
static void describe_device_side(const struct work *work, struct parameter_comparison *parameters)
{
    const struct ptx_function *kernel = work_kernel(work);
    size_t count = kernel->parameter_count;
    AUTO_FREE const struct type **types = NEW_ARRAY(const struct type *, count);
    bool first_is_this;
    bool has_types = scope_parameter_types(scope_of_kernel(work), types, count, &first_is_this) == count;

    for (size_t i = 0; i < count; i++) {
        parameters[i].size.device = kernel->parameters[i]->size;
        if (has_types && types[i] && types[i]->size == parameters[i].size.device)
            parameters[i].device_type = types[i];
    }
}

static void report_first_difference(struct work *work, const struct parameter_comparison *parameters, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!sizes_differ(&parameters[i]) && !parameters[i].member.length)
            continue;

        struct draft draft = draft_at_launch(work);
        add_difference(&draft, &parameters[i], i, name_of_parameter(work, i));
        draft_announce(&draft);
        return;
    }
}

static void compare_with_stub(struct work *work, uint64_t stub)
{
    size_t count = work_kernel(work)->parameter_count;
    AUTO_FREE struct parameter_comparison *parameters = NEW_ARRAY(struct parameter_comparison, count);
    describe_device_side(work, parameters);
    host_compare_parameters(work->process->host_lines, stub, parameters, count);

    report_first_difference(work, parameters, count);
    for (size_t i = 0; i < count; i++)
        text_release(&parameters[i].member);
}

void report_bad_arguments(struct work *work)
{
    // A grid that a kernel has launched got its arguments on the device.
    struct loaded_kernel *kernel = process_kernel(work->process, work->request.launch.kernel);
    if (!kernel || kernel->kernel != launch_describe(work->launch)->kernel || !work_kernel(work)->parameter_count)
        return;

    report_short_buffer(work, kernel);
    if (kernel->stub)
        compare_with_stub(work, kernel->stub);
    kernel->stub = 0;
}
