// `readMemory` and `writeMemory`.
#include "dap/memory.h"

#include "dap/base64.h"
#include "dap/server.h"
#include "debugger/memory.h"
#include "debugger/motion/travel.h"

enum { MOST_BYTES = 1 << 24 };

// Appends as many of the bytes as can be read, from the first on.
static void read_bytes(struct server *server, uint64_t address, size_t size, struct text *bytes)
{
    if (!size)
        return;

    AUTO_FREE char *buffer = allocate(size);
    text_append(bytes, buffer, debugger_read_memory(server->debugger, address, buffer, size));
}

struct error *on_read_memory(struct server *server, json_t *arguments, json_t *body)
{
    uint64_t reference, address;
    json_int_t count;
    TRY(json_take_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s:I}", "count", &count));
    if (count < 0 || count > MOST_BYTES)
        return error_new("From 0 to %d bytes can be read at once.", MOST_BYTES);

    AUTO_TEXT struct text bytes = {0};
    AUTO_TEXT struct text digits = {0};
    read_bytes(server, address, (size_t)count, &bytes);
    base64_encode((const uint8_t *)bytes.bytes, bytes.length, &digits);

    json_add(body, "{s:o, s:s, s:I}", "address", json_address(address), "data", text_string(&digits), "unreadableBytes",
             count - (json_int_t)bytes.length);
    return NULL;
}

struct error *on_write_memory(struct server *server, json_t *arguments, json_t *body)
{
    uint64_t reference, address;
    const char *digits;
    AUTO_TEXT struct text bytes = {0};
    TRY(json_take_address(arguments, "memoryReference", &reference, &address));
    TRY(json_take(arguments, "{s:s}", "data", &digits));
    TRY(base64_decode(digits, &bytes));
    TRY(refuse_in_past(server->debugger, "write to memory"));

    // A partial write goes as far as memory can be read.
    size_t size = bytes.length;
    if (json_flag(arguments, "allowPartial")) {
        AUTO_TEXT struct text present = {0};
        read_bytes(server, address, size, &present);
        size = present.length;
    }

    if (size)
        TRY(debugger_write_memory(server->debugger, address, bytes.bytes, size));
    server->stop.news.values_changed = true;
    json_add(body, "{s:I}", "bytesWritten", (json_int_t)size);
    return NULL;
}
