// Asks the driver what it has, and compares that with each source's code.
#include "doctor/gpu.h"

#include <dlfcn.h>

#include "base/text.h"

enum { ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };
enum { CUDA_13 = 130, OLDEST_GPU_OF_CUDA_13 = 75 };

struct probed_driver {
    int (*get_version)(int *version);
    int (*start)(unsigned flags);
    int (*get_count)(int *count);
    int (*get_device)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
    int (*get_attribute)(int *value, int attribute, int device);
};

static unsigned major_of(unsigned version)
{
    return version / 10;
}

static unsigned minor_of(unsigned version)
{
    return version % 10;
}

// The driver stays loaded, since it starts threads of its own.
static bool load_driver(struct probed_driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library || dlsym(library, "warpstep_list_calls")) // The shim has the driver's name.
        return false;

    *driver = (struct probed_driver){
        .get_version = dlsym(library, "cuDriverGetVersion"),
        .start = dlsym(library, "cuInit"),
        .get_count = dlsym(library, "cuDeviceGetCount"),
        .get_device = dlsym(library, "cuDeviceGet"),
        .get_name = dlsym(library, "cuDeviceGetName"),
        .get_attribute = dlsym(library, "cuDeviceGetAttribute"),
    };
    return driver->get_version && driver->start && driver->get_count && driver->get_device && driver->get_name &&
           driver->get_attribute;
}

static bool read_gpu(const struct probed_driver *driver, int ordinal, struct installed_gpu *gpu)
{
    int device, major, minor;
    *gpu = (struct installed_gpu){0};
    if (driver->get_device(&device, ordinal) != 0 || driver->get_name(gpu->name, sizeof gpu->name - 1, device) != 0)
        return false;
    if (driver->get_attribute(&major, ATTRIBUTE_MAJOR, device) != 0 ||
        driver->get_attribute(&minor, ATTRIBUTE_MINOR, device) != 0)
        return false;

    gpu->architecture = (unsigned)(major * 10 + minor);
    return true;
}

void machine_probe(struct machine *machine)
{
    *machine = (struct machine){0};
    struct probed_driver driver;
    int version = 0;
    if (!load_driver(&driver) || driver.get_version(&version) != 0)
        return;

    int count = 0;
    int status = driver.start(0);
    if (status == 0)
        status = driver.get_count(&count);
    if (status == ERROR_STUB_LIBRARY) // The toolkit's stub, which is only for linking, is no driver.
        return;

    machine->driver = (unsigned)(version / 1000 * 10 + version % 100 / 10); // The driver says 12040 for 12.4.
    machine->failure = status == ERROR_NO_DEVICE ? 0 : status;
    for (int i = 0; i < count; i++) {
        struct installed_gpu gpu;
        if (read_gpu(&driver, i, &gpu))
            VEC_PUSH(machine->gpus, gpu);
    }
}

unsigned toolkit_of_ptx(unsigned version)
{
    if (version < 70)
        return 0;

    // PTX 7.x came with CUDA 11.x, and so on. But CUDA 12.6 brought no new PTX, so PTX 8.6 to 8.8 came one later.
    unsigned toolkit = version + 40;
    return version >= 86 && version <= 88 ? toolkit + 1 : toolkit;
}

// Code for sm_90a runs only on sm_90. Plain PTX runs on any later GPU, and other code on later GPUs of its own family.
static bool runs_on(const struct fatbin_entry *entry, unsigned architecture)
{
    const char *suffix = fatbin_suffix(entry);
    if (*suffix == 'a')
        return entry->architecture == architecture;
    if (entry->architecture > architecture)
        return false;

    bool is_plain_ptx = entry->kind == CODE_PTX && !*suffix;
    return is_plain_ptx || major_of(entry->architecture) == major_of(architecture);
}

static bool has_code_for(const struct source *source, enum code_kind kind, unsigned architecture)
{
    for (size_t i = 0; i < source->entry_count; i++)
        if (source->entries[i].kind == kind && runs_on(&source->entries[i], architecture))
            return true;
    return false;
}

static struct remedy remedy_of_building_for(struct arena *arena, unsigned architecture, const char *advice)
{
    return (struct remedy){advice,
                           arena_format(arena, "add -gencode arch=compute_%u,code=sm_%u", architecture, architecture),
                           arena_format(arena, "configure with -DCMAKE_CUDA_ARCHITECTURES=%u", architecture)};
}

static const struct problem *no_code_for_gpu(struct arena *arena, const struct installed_gpu *gpu,
                                             const struct source *source)
{
    const char *advice = "Build for this GPU, or give warpstep --device cpu.";
    if (source->toolkit >= CUDA_13 && gpu->architecture < OLDEST_GPU_OF_CUDA_13)
        advice = "Build with CUDA 12, the last to support this GPU, or give warpstep --device cpu.";

    struct problem *problem =
        problem_new(arena, PROBLEM_GPU_MISMATCH, source_file_to_blame(source),
                    "The device code of %s is for %s, and cannot run on the %s (sm_%u).", source->title,
                    source_architectures(arena, source, ", "), gpu->name, gpu->architecture);
    return problem_with_remedy(arena, problem, remedy_of_building_for(arena, gpu->architecture, advice));
}

static const struct problem *ptx_too_new(struct arena *arena, unsigned driver, const struct installed_gpu *gpu,
                                         const struct source *source)
{
    struct problem *problem = problem_new(
        arena, PROBLEM_DRIVER_TOO_OLD, source_file_to_blame(source),
        "The device code of %s has only PTX for the %s, from CUDA %u.%u, and the driver compiles PTX up to CUDA %u.%u.",
        source->title, gpu->name, major_of(source->toolkit), minor_of(source->toolkit), major_of(driver),
        minor_of(driver));
    const char *advice = "Update the driver, or build machine code for this GPU.";
    return problem_with_remedy(arena, problem, remedy_of_building_for(arena, gpu->architecture, advice));
}

static const struct problem *check_gpu(struct arena *arena, unsigned driver, const struct installed_gpu *gpu,
                                       const struct source *source)
{
    // Other defects hide what the code is for. Link-time IR, for one, gets its architecture only when it is linked.
    bool is_unknown = source->package->problem && source->package->defect != DEFECT_MACHINE_CODE;
    if (is_unknown || has_code_for(source, CODE_CUBIN, gpu->architecture))
        return NULL;
    if (!has_code_for(source, CODE_PTX, gpu->architecture))
        return no_code_for_gpu(arena, gpu, source);

    // check_driver reports a driver of an earlier major version, once for the whole binary.
    if (driver < source->toolkit && major_of(driver) == major_of(source->toolkit))
        return ptx_too_new(arena, driver, gpu, source);
    return NULL;
}

// A driver runs the programs of any toolkit with its own major version, or an earlier one.
static const struct problem *check_driver(struct arena *arena, unsigned driver, const struct source *source)
{
    unsigned needed = major_of(source->toolkit);
    unsigned installed = major_of(driver);
    if (installed >= needed)
        return NULL;

    struct problem *problem = problem_new(arena, PROBLEM_DRIVER_TOO_OLD, source->binary->path,
                                          "%s was built with CUDA %u, but the driver supports only up to CUDA %u.%u.",
                                          base_name(source->binary->path), needed, installed, minor_of(driver));
    struct remedy remedy = {
        .advice =
            arena_format(arena, "Install a driver for CUDA %u, build with CUDA %u, or give warpstep --device cpu.",
                         needed, installed),
        .nvcc = arena_format(arena, "use the nvcc of CUDA %u", installed),
        .cmake = arena_format(
            arena, "configure a new build folder with -DCMAKE_CUDA_COMPILER=/usr/local/cuda-%u/bin/nvcc", installed),
    };
    return problem_with_remedy(arena, problem, remedy);
}

void machine_check(struct arena *arena, const struct machine *machine, const source_list *sources,
                   problem_list *problems)
{
    if (!machine->gpus.count)
        return;

    VEC_EACH(source, *sources) {
        problem_list_add(problems, check_driver(arena, machine->driver, source));
        VEC_EACH(gpu, machine->gpus)
            problem_list_add(problems, check_gpu(arena, machine->driver, gpu, source));
    }
}
