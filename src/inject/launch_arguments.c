// Reads a launch's arguments and attributes.
#include "inject/launch_arguments.h"

#include "base/cursor.h"
#include "base/memory.h"

static struct bytes find_extra_buffer(void **extra)
{
    struct bytes buffer = {0};
    for (void **pair = extra; pair && (uintptr_t)pair[0] != CU_LAUNCH_PARAM_END_AS_INT; pair += 2) {
        uintptr_t key = (uintptr_t)pair[0];
        if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer.data = pair[1];
        else if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            buffer.size = *(const size_t *)pair[1];
    }
    return buffer;
}

static bool copy_extra_buffer(void **extra, uint8_t *packed, size_t size)
{
    struct bytes buffer = find_extra_buffer(extra);
    if (!buffer.data || !buffer.size)
        return false;

    memcpy(packed, buffer.data, MIN(size, buffer.size));
    return true;
}

const uint8_t *launch_arguments_buffer(struct launch_arguments arguments)
{
    return arguments.pointers ? NULL : find_extra_buffer(arguments.extra).data;
}

uint16_t launch_arguments_buffer_bytes(struct launch_arguments arguments)
{
    return arguments.pointers ? 0 : (uint16_t)MIN(find_extra_buffer(arguments.extra).size, UINT16_MAX);
}

bool launch_arguments_pack(struct launch_arguments arguments, struct parameter_layout layout, uint8_t *packed,
                           size_t size)
{
    if (!layout.count)
        return true;
    if (!arguments.pointers)
        return copy_extra_buffer(arguments.extra, packed, size);

    for (size_t i = 0; i < layout.count; i++)
        memcpy(packed + layout.items[i].offset, arguments.pointers[i], layout.items[i].size);
    return true;
}

void launch_options_read(struct launch_options *options, const CUlaunchAttribute *attributes, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i].id) {
        case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
            options->cooperative = attributes[i].value.cooperative != 0;
            break;
        case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
            options->cluster = attributes[i].value.clusterDim;
            break;
        case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
        case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
            options->records_event = true;
            break;
        default:
            break;
        }
    }
}
