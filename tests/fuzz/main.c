#include <stdio.h>

#include "base/text.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); // NOLINT(readability-identifier-naming)

struct bytes sample_ptx(void)
{
    static char *text;
    static size_t capacity;
    const char *path = getenv("WARPSTEP_FUZZ_PTX");
    FILE *file = text || !path ? NULL : fopen(path, "re");
    if (!text && (!file || getdelim(&text, &capacity, 0, file) < 0))
        abort();
    if (file)
        fclose(file);
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) // NOLINT(readability-identifier-naming)
{
    static const struct {
        const char *names;
        void (*run)(struct bytes input);
    } targets[] = {
        {"fatbin|cubin|ptx", fuzz_code},
        {"expression", fuzz_expression},
        {"messages", fuzz_messages},
        {"dap", fuzz_dap},
        {"gdb", fuzz_gdb},
        {"capture", fuzz_capture},
    };
    const char *name = getenv("WARPSTEP_FUZZ");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++) {
        if (word_index(targets[i].names, name, strlen(name)) >= 0) {
            targets[i].run((struct bytes){data, size});
            return 0;
        }
    }
    abort();
}
