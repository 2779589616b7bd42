#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "targets.h"

// NOLINTBEGIN(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
// NOLINTEND(readability-identifier-naming)

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '$';
}

static struct bytes random_word(const uint8_t *data, size_t size, unsigned *seed)
{
    size_t start = (size_t)rand_r(seed) % size, end = start;
    while (start && is_in_word(data[start - 1]))
        start--;
    while (end < size && is_in_word(data[end]))
        end++;
    return (struct bytes){data + start, end - start};
}

// Changing bytes seldom gets PTX past its parser. Putting one word in the place of a like one does.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) // NOLINT(*-naming)
{
    enum { TRIES = 200 };
    const char *name = getenv("WARPSTEP_FUZZ");
    for (int i = 0; name && string_equal(name, "ptx") && size && seed % 8 && i < TRIES; i++) {
        unsigned state = seed + (unsigned)i;
        struct bytes old = random_word(data, size, &state), new = random_word(data, size, &state);
        if (!old.size || !new.size || old.data == data || new.data == data || old.data[-1] != new.data[-1] ||
            size - old.size + new.size > capacity)
            continue;
        AUTO_FREE uint8_t *word = memcpy(allocate(new.size), new.data, new.size);
        size_t at = (size_t)(old.data - data);
        memmove(data + at + new.size, data + at + old.size, size - at - old.size);
        memcpy(data + at, word, new.size);
        return size - old.size + new.size;
    }
    return LLVMFuzzerMutate(data, size, capacity);
}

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
        {"triton", fuzz_expression}, // Its sample is a Triton kernel, whose expressions are Python's.
        {"natvis", fuzz_natvis},
        {"project", fuzz_project},
        {"source", fuzz_source},
        {"messages", fuzz_messages},
        {"dap", fuzz_dap},
        {"gdb", fuzz_gdb},
        {"capture", fuzz_capture},
        {"dump", fuzz_dump},
        {"npy", fuzz_npy},
        {"pe", fuzz_pe},
        {"pdb", fuzz_pdb},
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
