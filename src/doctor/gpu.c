#include "doctor/gpu.h"

#include <dlfcn.h>

#include "base/text.h"

enum { ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };
enum { CUDA_13 = 130, OLDEST_GPU_OF_CUDA_13 = 75 };

// The driver stays loaded, since it starts threads of its own.
void machine_probe(struct machine *machine)
{
    *machine = (struct machine){0};
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!driver || dlsym(driver, "warpstep_list_calls")) // The shim has the driver's name.
        return;
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int version = 0, count = 0;
    if (!get_version || !start || !get_count || !get_device || !get_name || !get_attribute || get_version(&version))
        return;
    int status = start(0);
    status = status ? status : get_count(&count);
    machine->driver = status == ERROR_STUB_LIBRARY ? 0 : (unsigned)(version / 1000 * 10 + version % 100 / 10);
    machine->failure = status == ERROR_STUB_LIBRARY || status == ERROR_NO_DEVICE ? 0 : status;
    for (int i = 0; i < count; i++) {
        struct real_gpu gpu = {0};
        int device, major, minor;
        if (get_device(&device, i) || get_name(gpu.name, sizeof gpu.name - 1, device) ||
            get_attribute(&major, ATTRIBUTE_MAJOR, device) || get_attribute(&minor, ATTRIBUTE_MINOR, device))
            continue;
        gpu.architecture = (unsigned)(major * 10 + minor);
        VEC_PUSH(machine->gpus, gpu);
    }
}

// PTX 7.x is CUDA 11.x, and so on, but CUDA 12.6 brought no new PTX.
unsigned toolkit_of_ptx(unsigned version)
{
    return version < 70 ? 0 : version + 40 + (version >= 86 && version < 89);
}

static bool suits(const struct fatbin_entry *entry, unsigned architecture)
{
    const char *suffix = fatbin_suffix(entry);
    if (*suffix == 'a')
        return entry->architecture == architecture;
    bool crosses_families = entry->kind == CODE_PTX && !*suffix;
    return entry->architecture <= architecture && (crosses_families || entry->architecture / 10 == architecture / 10);
}

static bool offers(const struct source *source, enum code_kind kind, unsigned architecture)
{
    for (size_t i = 0; i < source->entry_count; i++)
        if (source->entries[i].kind == kind && suits(&source->entries[i], architecture))
            return true;
    return false;
}

static struct remedy build_for(struct arena *arena, unsigned architecture, const char *advice)
{
    return (struct remedy){advice,
                           arena_format(arena, "add -gencode arch=compute_%u,code=sm_%u", architecture, architecture),
                           arena_format(arena, "configure with -DCMAKE_CUDA_ARCHITECTURES=%u", architecture)};
}

static const struct problem *check_gpu(struct arena *arena, unsigned driver, const struct real_gpu *gpu,
                                       const struct source *source)
{
    const char *file = source->path ? source->path : source->binary->path;
    unsigned architecture = gpu->architecture, toolkit = source->toolkit;
    // Link-time IR gets its architecture only when it is linked.
    if (offers(source, CODE_CUBIN, architecture) ||
        (source->package->problem && source->package->defect != DEFECT_MACHINE_CODE))
        return NULL;
    if (!offers(source, CODE_PTX, architecture)) {
        bool is_dropped = toolkit >= CUDA_13 && architecture < OLDEST_GPU_OF_CUDA_13;
        return problem_with_remedy(
            arena,
            problem_new(arena, PROBLEM_GPU_MISMATCH, file,
                        "The device code of %s is for %s, and cannot run on the %s (sm_%u).", source->title,
                        source_architectures(arena, source, ", "), gpu->name, architecture),
            build_for(arena, architecture,
                      is_dropped ? "Build with CUDA 12, the last to support this GPU, or give warpstep --device cpu."
                                 : "Build for this GPU, or give warpstep --device cpu."));
    }
    if (driver >= toolkit || driver / 10 < toolkit / 10) // The second is reported once for all sources.
        return NULL;
    return problem_with_remedy(
        arena,
        problem_new(arena, PROBLEM_DRIVER_TOO_OLD, file,
                    "The device code of %s has only PTX for the %s, from CUDA %u.%u, and the driver compiles PTX up to "
                    "CUDA %u.%u.",
                    source->title, gpu->name, toolkit / 10, toolkit % 10, driver / 10, driver % 10),
        build_for(arena, architecture, "Update the driver, or build machine code for this GPU."));
}

// A driver runs the programs of any toolkit with its own major version, or an earlier one.
static const struct problem *check_driver(struct arena *arena, unsigned driver, const struct source *source)
{
    unsigned needed = source->toolkit / 10, had = driver / 10;
    if (had >= needed)
        return NULL;
    return problem_with_remedy(
        arena,
        problem_new(arena, PROBLEM_DRIVER_TOO_OLD, source->binary->path,
                    "%s was built with CUDA %u, but the driver supports only up to CUDA %u.%u.",
                    base_name(source->binary->path), needed, had, driver % 10),
        (struct remedy){
            arena_format(arena, "Install a driver for CUDA %u, build with CUDA %u, or give warpstep --device cpu.",
                         needed, had),
            arena_format(arena, "use the nvcc of CUDA %u", had),
            arena_format(arena, "configure a new build folder with -DCMAKE_CUDA_COMPILER=/usr/local/cuda-%u/bin/nvcc",
                         had)});
}

void machine_check(struct arena *arena, const struct machine *machine, const source_list *sources,
                   problem_list *problems)
{
    VEC_EACH(source, *sources) {
        const struct problem *problem = machine->gpus.count ? check_driver(arena, machine->driver, source) : NULL;
        if (problem)
            VEC_PUSH(*problems, problem);
        VEC_EACH(gpu, machine->gpus) {
            problem = check_gpu(arena, machine->driver, gpu, source);
            if (problem)
                VEC_PUSH(*problems, problem);
        }
    }
}
