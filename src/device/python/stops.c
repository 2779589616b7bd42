#include "device/python/stops.h"

#include "device/process.h"
#include "device/state.h"
#include "device/timeline/entries.h"

struct error *answer_has_breakpoints(struct process *process, const json_t *request, json_t *reply)
{
    const struct stop_sources *sources = &process->device->options.sources;
    bool has_breakpoints = sources->summarize && !sources->summarize(sources->context).is_idle;

    // While history is kept, a breakpoint may be set afterwards in any launch.
    has_breakpoints |= device_keeps_timelines(process->device);
    json_object_set_new(reply, "has_breakpoints", json_boolean(has_breakpoints));
    return NULL;
}

struct error *answer_could_stop(struct process *process, const json_t *request, json_t *reply)
{
    const char *kernel = json_string_value(json_object_get(request, "kernel"));
    const json_t *functions = json_object_get(request, "functions");
    if (!kernel || !json_is_array(functions))
        return error_new("the question needs a kernel and its functions");

    const struct device_options *options = &process->device->options;
    const struct stop_sources *sources = &options->sources;
    bool could_stop = options->scouts_all || device_keeps_timelines(process->device);

    for (size_t i = 0; i < json_array_size(functions); i++) {
        struct source_function function = {.kernel = kernel};
        if (json_unpack(json_array_get(functions, i), "{s:s, s:s, s:i, s:i}", "name", &function.name, "file",
                        &function.file, "first_line", &function.first_line, "last_line", &function.last_line) != 0)
            return error_new("a function needs a name, a file, and its first and last lines");

        if (sources->could_stop_in && sources->could_stop_in(sources->context, &function))
            could_stop = true;
    }

    json_object_set_new(reply, "could_stop", json_boolean(could_stop));
    return NULL;
}
