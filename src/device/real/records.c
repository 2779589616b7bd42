#include "device/real/records.h"

struct kernel_record *records_of_kernel(struct code_records *records, uint64_t number, const struct kernel *kernel)
{
    struct kernel_record *record = number_map_get(&records->kernels, number);
    if (!record) {
        record = NEW(struct kernel_record);
        survey_create(kernel_describe(kernel)->image, kernel_describe(kernel)->function, &record->survey);
        number_map_put(&records->kernels, number, record);
    }
    return record;
}

struct module_record *records_of_module(struct code_records *records, const struct loaded_module *module)
{
    struct module_record *record = number_map_get(&records->modules, (uintptr_t)module);
    if (!record) {
        record = NEW(struct module_record);
        number_map_put(&records->modules, (uintptr_t)module, record);
    }
    return record;
}

static void destroy_kernel_record(struct kernel_record *record)
{
    if (!record)
        return;

    survey_release(&record->survey);
    scout_release(&record->scout);
    VEC_FREE(record->written_slots);
    free(record);
}

void records_release(struct code_records *records)
{
    for (size_t i = 0; i < records->kernels.capacity; i++)
        destroy_kernel_record(records->kernels.entries[i].value);
    number_map_release(&records->kernels);

    for (size_t i = 0; i < records->modules.capacity; i++)
        free(records->modules.entries[i].value);
    number_map_release(&records->modules);
}
