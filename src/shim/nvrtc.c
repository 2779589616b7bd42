// A program that compiles kernels at run time often asks for machine code alone, which the virtual GPU cannot run.
// With line information the machine code keeps its PTX, and is otherwise the same, so the shim asks for that too.
#include <dlfcn.h>

#include "shim/shim.h"

typedef int compile_fn(void *program, int count, const char *const *options);

static compile_fn *find_compiler(void)
{
    static const char *const libraries[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
    void *function = dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    for (size_t i = 0; i < COUNT_OF(libraries) && !function; i++) { // It may be private to a plug-in.
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        function = library ? dlsym(library, "nvrtcCompileProgram") : NULL;
    }
    if (!function)
        refuse("nvrtcCompileProgram was called, but no NVRTC library is loaded");
    return (compile_fn *)function;
}

EXPORT compile_fn nvrtcCompileProgram;
int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    if (count < 0 || (count && !options))
        return find_compiler()(program, count, options);
    AUTO_FREE const char **extended = NEW_ARRAY(const char *, (size_t)count + 1);
    bool has_lines = false;
    for (int i = 0; i < count; i++) {
        extended[i] = options[i];
        has_lines |=
            word_index("-G|--device-debug|-lineinfo|--generate-line-info", options[i], strlen(options[i])) >= 0;
    }
    extended[count] = "-lineinfo";
    return find_compiler()(program, count + !has_lines, extended);
}
