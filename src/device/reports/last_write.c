#include "device/reports/last_write.h"

#include "device/memory.h"
#include "device/process.h"
#include "device/reports/places.h"
#include "device/state.h"
#include "device/timeline/visit.h"
#include "engine/launch.h"
#include "symbols/names.h"

static void describe_launch(const struct device *device, const struct memory_writer *writer, const char *name,
                            struct text *text)
{
    AUTO_FREE char *kernel = demangle_briefly(writer->kernel);
    const struct work *current = device_current_work(device);
    if (current && current->launch && launch_number(current->launch) == writer->launch_number)
        text_format(text, "%s was last changed before the start of history, by this launch of %s", name, kernel);
    else
        text_format(text, "%s was last changed by an earlier launch: number %lu, of %s", name, writer->launch_number,
                    kernel);
}

void describe_writer(const struct process *process, const struct region *region, const struct memory_writer *writer,
                     const char *name, struct text *text)
{
    static const char *const other_writers[] = {
        [WRITER_DEVICE_COPY] = "a copy within the device",
        [WRITER_HOST_COPY] = "a copy from the host",
        [WRITER_FILL] = "a memset",
        [WRITER_WORD] = "a stream's write of a value",
        [WRITER_LIBRARY] = "a cuBLAS call",
        [WRITER_USER] = "you, in the debugger",
    };

    if (writer->kind == WRITER_LAUNCH)
        describe_launch(process->device, writer, name, text);
    else
        text_format(text, "%s was written by %s", name, other_writers[writer->kind]);

    AUTO_FREE char *site = host_site(process->pid, writer->origin);
    if (site)
        text_format(text, ", at %s", site);
    if (is_host_visible_kind(region->kind))
        text_add(text, ", unless host code has written it directly since");
    text_add(text, ".");
}

void describe_no_writer(const struct region *region, const char *name, struct text *text)
{
    text_format(text, "No kernel or copy is known to have changed %s", name);
    if (!region || is_host_visible_kind(region->kind))
        text_add(text, ". Host code can write that memory directly.");
    else if (region->name)
        text_add(text, ", so it has its initial value.");
    else
        text_add(text, " since it was allocated.");
}

void describe_unknown_writer(const char *name, struct text *text)
{
    text_format(text,
                "%s was last changed before the start of history. Earlier writers are not known on a real GPU or "
                "in a capture.",
                name);
}

void describe_unwritten_on_gpu(const char *name, struct text *text)
{
    text_format(text, "This launch has not written %s. Earlier writers are not known on a real GPU.", name);
}
