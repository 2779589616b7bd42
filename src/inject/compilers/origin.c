#include "inject/compilers/origin.h"

#include <link.h>

#include "base/text.h"

static bool is_nvidia_library(const char *name)
{
    static const char *const prefixes[] = {"libcublas", "libcudnn",    "libcudss",    "libcufft",    "libcufile",
                                           "libcurand", "libcusolver", "libcusparse", "libcutensor", "libnccl",
                                           "libnpp",    "libnvjpeg",   "libnvshmem"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

enum producer producer_of_file(const char *path)
{
    const char *name = base_name(path);
    if (is_nvidia_library(name))
        return PRODUCER_NVIDIA_LIBRARY;
    if (starts_with(name, "libtorch_") || starts_with(name, "libc10") || starts_with(name, "libmagma"))
        return PRODUCER_PYTORCH_ITSELF;
    if (strstr(path, "-packages/cupy/") || strstr(path, "-packages/cupyx/"))
        return PRODUCER_CUPY_ITSELF;
    return PRODUCER_NVCC;
}

struct file_search {
    uintptr_t address;
    const char *path; // It is empty for the program itself, and null until it is found.
    bool has_pytorch;
};

static int search_file(struct dl_phdr_info *file, size_t size, void *context)
{
    struct file_search *search = context;
    if (producer_of_file(file->dlpi_name) == PRODUCER_PYTORCH_ITSELF)
        search->has_pytorch = true;

    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &file->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && search->address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            search->path = file->dlpi_name;
    }
    return 0;
}

// dladdr would also look through the file's symbols, of which PyTorch has very many.
enum producer producer_at(const void *address)
{
    struct file_search search = {(uintptr_t)address};
    dl_iterate_phdr(search_file, &search);
    if (!search.path || !*search.path)
        return PRODUCER_NVCC;

    enum producer producer = producer_of_file(search.path);
    return producer == PRODUCER_NVCC && search.has_pytorch ? PRODUCER_TORCH_EXTENSION : producer;
}
