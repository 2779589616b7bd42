// Adds -lineinfo to the options of NVRTC and nvJitLink.
#include "inject/shim/nvrtc.h"

#include <dlfcn.h>

#include "base/text.h"
#include "inject/shim/connection.h"

// Both nvrtcCompileProgram and nvJitLinkCreate have this form.
typedef int options_fn(void *subject, int count, const char *const *options);

static options_fn *find_original(const char *name)
{
    static const char *const libraries[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                            "libnvJitLink.so.13", "libnvJitLink.so.12"};
    void *function = dlsym(RTLD_NEXT, name);

    // The library may be private to a plug-in, where RTLD_NEXT does not look.
    for (size_t i = 0; i < COUNT_OF(libraries) && !function; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            function = dlsym(library, name);
    }

    if (!function)
        refuse("%s was called, but no library that has it is loaded", name);
    return (options_fn *)function;
}

static bool asks_for_lines(int count, const char *const *options)
{
    for (int i = 0; i < count; i++)
        if (word_index("-g|-G|--device-debug|-lineinfo|--generate-line-info", options[i], strlen(options[i])) >= 0)
            return true;
    return false;
}

static int call_with_lines(options_fn *original, void *subject, int count, const char *const *options)
{
    bool is_invalid = count < 0 || (count && !options);
    if (is_invalid || asks_for_lines(count, options))
        return original(subject, count, options);

    AUTO_FREE const char **extended = NEW_ARRAY(const char *, (size_t)count + 1);
    for (int i = 0; i < count; i++)
        extended[i] = options[i];
    extended[count] = "-lineinfo";
    return original(subject, count + 1, extended);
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

// A program that is linked against the compilers finds these exports first.
#define ADD_LINES(name) \
    EXPORT options_fn name; \
    int name(void *subject, int count, const char *const *options) \
    { \
        return call_with_lines(find_original(#name), subject, count, options); \
    }

ADD_LINES(nvrtcCompileProgram)

// Each toolkit gives this call a name of its own.
ADD_LINES(__nvJitLinkCreate_12_0)
ADD_LINES(__nvJitLinkCreate_12_1)
ADD_LINES(__nvJitLinkCreate_12_2)
ADD_LINES(__nvJitLinkCreate_12_3)
ADD_LINES(__nvJitLinkCreate_12_4)
ADD_LINES(__nvJitLinkCreate_12_5)
ADD_LINES(__nvJitLinkCreate_12_6)
ADD_LINES(__nvJitLinkCreate_12_8)
ADD_LINES(__nvJitLinkCreate_12_9)
ADD_LINES(__nvJitLinkCreate_13_0)
ADD_LINES(__nvJitLinkCreate_13_1)
ADD_LINES(__nvJitLinkCreate_13_2)
