// The stream of DAP messages, and the paths and data in them. No request is served, since one could run a program.
#include <fcntl.h>
#include <unistd.h>

#include "dap/paths.h"
#include "dap/wire.h"
#include "targets.h"

static void read_arguments(json_t *arguments)
{
    struct paths paths = {.uses_uris = json_flag(arguments, "uris"), .on_windows = json_flag(arguments, "windows")};
    const char *path = json_string_value(json_object_get(json_object_get(arguments, "source"), "path"));
    if (path) {
        free(path_on_this_machine(&paths, path));
        free(path_for_compiler(&paths, path));
        free(path_for_editor(&paths, path));
    }
    AUTO_TEXT struct text bytes = {0};
    if (json_word(arguments, "data"))
        error_free(base64_decode(json_word(arguments, "data"), &bytes));
    json_decref(json_text_of(text_string(&bytes), bytes.length));
    paths_release(&paths);
}

void fuzz_dap(struct bytes input)
{
    struct wire wire = {-1, open("/dev/null", O_WRONLY | O_CLOEXEC), .sending = PTHREAD_MUTEX_INITIALIZER};
    size_t half = input.size / 2;
    for (size_t part = 0; part < 2; part++) {
        text_append(&wire.received, (const char *)input.data + part * half, part ? input.size - half : half);
        for (json_t *message; (message = wire_next(&wire)); json_decref(message)) {
            read_arguments(json_object_get(message, "arguments"));
            wire_respond(&wire, message, NULL);
        }
    }
    text_release(&wire.received);
    close(wire.output);
}
