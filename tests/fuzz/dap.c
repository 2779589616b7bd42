// The stream of DAP messages, and the paths and data in them. No request is served, since one could run a program.
#include <fcntl.h>
#include <unistd.h>

#include "dap/base64.h"
#include "dap/paths.h"
#include "dap/wire.h"
#include "targets.h"

static void read_source_path(json_t *arguments)
{
    const char *path = json_string_value(json_object_get(json_object_get(arguments, "source"), "path"));
    if (!path)
        return;

    struct paths paths = {.uses_uris = json_flag(arguments, "uris"), .on_windows = json_flag(arguments, "windows")};
    free(path_on_this_machine(&paths, path));
    free(path_for_compiler(&paths, path));
    free(path_for_editor(&paths, path));
    paths_release(&paths);
}

static void read_data(json_t *arguments)
{
    AUTO_TEXT struct text bytes = {0};
    const char *data = json_word(arguments, "data");
    if (data)
        error_free(base64_decode(data, &bytes));
    json_decref(json_text_of(text_string(&bytes), bytes.length));
}

static void receive(struct wire *wire, const uint8_t *bytes, size_t size)
{
    text_append(&wire->received, (const char *)bytes, size);

    for (json_t *message = wire_next(wire); message; message = wire_next(wire)) {
        json_t *arguments = json_object_get(message, "arguments");
        read_source_path(arguments);
        read_data(arguments);
        wire_respond(wire, message, NULL);
        json_decref(message);
    }
}

void fuzz_dap(struct bytes input)
{
    struct wire wire = {
        .input = -1, .output = open("/dev/null", O_WRONLY | O_CLOEXEC), .sending = PTHREAD_MUTEX_INITIALIZER};

    // The input comes in two parts, so that a message can be cut anywhere.
    size_t half = input.size / 2;
    receive(&wire, input.data, half);
    receive(&wire, input.data + half, input.size - half);

    text_release(&wire.received);
    close(wire.output);
}
