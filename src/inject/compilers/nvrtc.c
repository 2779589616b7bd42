#include "inject/compilers/nvrtc.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/text.h"
#include "inject/compilers/source_names.h"
#include "inject/compilers/supplies.h"
#include "inject/thread_local.h"
#include "protocol/python.h"

// The agent's adapter of a library knows more of that library's kernels, and sees to all this itself.
static THREAD_LOCAL bool is_left_to_agent;

EXPORT void warpstep_leave_nvrtc_alone(bool is_left);
void warpstep_leave_nvrtc_alone(bool is_left)
{
    is_left_to_agent = is_left;
}

// Sources

// NVRTC puts the working folder before a relative name, and does not tidy the result.
static void supply_as_nvrtc_names_it(const char *name, const char *text)
{
    AUTO_FREE char *folder = *name == '/' ? NULL : getcwd(NULL, 0);
    AUTO_TEXT struct text path = {0};
    if (folder)
        text_format(&path, "%s%s", folder, ends_with(folder, "/") ? "" : "/");
    text_add(&path, name);

    warpstep_supply_source(text_string(&path), text, 0);
}

int nvrtc_create(nvrtc_create_fn *original, void **program, struct nvrtc_sources sources)
{
    if (is_left_to_agent || !sources.text)
        return original(program, sources.text, sources.name, sources.header_count, sources.headers,
                        sources.header_names);

    const char *name = warpstep_name_source(sources.name, sources.text);
    int status = original(program, sources.text, name, sources.header_count, sources.headers, sources.header_names);
    if (status != 0)
        return status;

    supply_as_nvrtc_names_it(name, sources.text);
    for (int i = 0; i < sources.header_count; i++)
        if (sources.headers[i] && sources.header_names[i])
            supply_as_nvrtc_names_it(sources.header_names[i], sources.headers[i]);
    return status;
}

// Code

static void *open_library(struct nvrtc nvrtc)
{
    Dl_info found;
    return dladdr(nvrtc.address, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

// `kind` is "PTX" or "CUBIN". Gives null if the program has none. The caller frees the result.
static char *get_output(void *library, void *program, const char *kind)
{
    AUTO_ARENA struct arena arena = {0};
    int (*get_size)(void *, size_t *) = dlsym(library, arena_format(&arena, "nvrtcGet%sSize", kind));
    int (*get)(void *, char *) = dlsym(library, arena_format(&arena, "nvrtcGet%s", kind));

    size_t size = 0;
    if (!get_size || !get || get_size(program, &size) != 0 || size <= 1)
        return NULL;

    char *output = allocate(size + 1);
    get(program, output);
    return output;
}

static void supply_output(void *library, void *program, const char *kind, const char *twin, enum producer producer)
{
    AUTO_FREE char *image = get_output(library, program, kind);
    if (image)
        warpstep_supply_ptx(image, twin ? twin : "", producer_word(producer));
}

// Whoever asks for lines has chosen between optimised code and variables. Link-time optimisation leaves no PTX.
static bool wants_twin(struct compiler_options options)
{
    const char *purpose = getenv(PURPOSE_VARIABLE);
    return purpose && string_equal(purpose, "debug") && !options_ask_for_lines(options) &&
           !options_have_any(options, "-dlto|--dlink-time-opt|-optix-ir|--optix-ir");
}

int nvrtc_compile(struct nvrtc nvrtc, void *program, struct compiler_options options, enum producer caller)
{
    if (is_left_to_agent || !options_are_valid(options))
        return nvrtc.compile(program, options.count, options.items);
    void *library = open_library(nvrtc);
    if (!library)
        return call_with_lines(nvrtc.compile, program, options);

    // The program's own compilation comes last, so that the log and the results are those that it asked for.
    enum producer producer = caller == PRODUCER_PYTORCH_ITSELF ? caller : PRODUCER_NVRTC;
    AUTO_FREE char *twin = NULL;
    if (producer == PRODUCER_NVRTC && wants_twin(options) && call_for_debug_ptx(nvrtc.compile, program, options) == 0)
        twin = get_output(library, program, "PTX");

    int status = call_with_lines(nvrtc.compile, program, options);
    if (status == 0) {
        supply_output(library, program, "PTX", twin, producer);
        supply_output(library, program, "CUBIN", twin, producer);
    }

    dlclose(library);
    return status;
}
