// A program that compiles or links kernels at run time often asks for machine code alone, which the virtual GPU cannot
// run. With line information the machine code keeps its PTX, and is otherwise the same, so the shim asks for that too.
#include <dlfcn.h>

#include "inject/shim/shim.h"

typedef int options_fn(void *subject, int count, const char *const *options);

static options_fn *find_original(const char *name)
{
    static const char *const libraries[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                            "libnvJitLink.so.13", "libnvJitLink.so.12"};
    void *function = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; i < COUNT_OF(libraries) && !function; i++) { // It may be private to a plug-in.
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        function = library ? dlsym(library, name) : NULL;
    }
    if (!function)
        refuse("%s was called, but no library that has it is loaded", name);
    return (options_fn *)function;
}

static int call_with_lines(options_fn *original, void *subject, int count, const char *const *options)
{
    if (count < 0 || (count && !options))
        return original(subject, count, options);
    AUTO_FREE const char **extended = NEW_ARRAY(const char *, (size_t)count + 1);
    bool has_lines = false;
    for (int i = 0; i < count; i++) {
        extended[i] = options[i];
        has_lines |=
            word_index("-g|-G|--device-debug|-lineinfo|--generate-line-info", options[i], strlen(options[i])) >= 0;
    }
    extended[count] = "-lineinfo";
    return original(subject, count + !has_lines, extended);
}

static int call_current_with_lines(void *subject, int count, const char *const *options)
{
    return call_with_lines((options_fn *)current_call->original, subject, count, options);
}

any_function *find_compiler_wrapper(const char *name)
{
    bool takes_options = string_equal(name, "nvrtcCompileProgram") || string_equal(name, "nvJitLinkCreate") ||
                         starts_with(name, "__nvJitLinkCreate_");
    return takes_options ? (any_function *)call_current_with_lines : NULL;
}

// A program that is linked against them finds these first.
#define ADD_LINES(name) \
    EXPORT options_fn name; \
    int name(void *subject, int count, const char *const *options) \
    { \
        return call_with_lines(find_original(#name), subject, count, options); \
    }

// clang-format off
ADD_LINES(nvrtcCompileProgram)
// Each toolkit gives this call a name of its own.
#define LINKER(version) ADD_LINES(__nvJitLinkCreate_##version)
LINKER(12_0) LINKER(12_1) LINKER(12_2) LINKER(12_3) LINKER(12_4) LINKER(12_5) LINKER(12_6) LINKER(12_8) LINKER(12_9)
LINKER(13_0) LINKER(13_1) LINKER(13_2)
    // clang-format on
