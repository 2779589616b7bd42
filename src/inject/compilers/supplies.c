#include "inject/compilers/supplies.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "base/map.h"
#include "inject/images.h"
#include "inject/python/agent.h"
#include "protocol/producers.h"
#include "protocol/supplies.h"

static void add_hex_member(struct text *request, const char *name, const char *value)
{
    static const char digits[] = "0123456789abcdef";

    text_format(request, ",\"%s\":\"", name);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++)
        text_append(request, (char[]){digits[*at / 16], digits[*at % 16]}, 2);
    text_add(request, "\"");
}

static void finish_and_send(struct text *request)
{
    text_add(request, "}");
    free(warpstep_ask(text_string(request)));
}

void warpstep_supply_source(const char *name, const char *text, unsigned first_line)
{
    AUTO_TEXT struct text request = {0};
    text_format(&request, "{\"request\":\"" SUPPLY_SOURCE "\",\"line\":%u", first_line);
    add_hex_member(&request, "name", name);
    add_hex_member(&request, "text", text);
    finish_and_send(&request);
}

void warpstep_supply_ptx(const void *image, const char *ptx, const char *producer)
{
    // If the shim is standing in for the driver below the tap, it needs Triton's PTX too. Other compilers' is a
    // twin, which a GPU knows nothing of.
    __typeof__(warpstep_supply_ptx) *next = dlsym(RTLD_NEXT, "warpstep_supply_ptx");
    if (next && string_equal(producer, producer_word(PRODUCER_TRITON)))
        next(image, ptx, producer);

    AUTO_TEXT struct text request = {0};
    text_format(&request, "{\"request\":\"" SUPPLY_PTX "\",\"image\":\"%" PRIx64 "\"",
                hash_bytes(image, image_size(image)));
    add_hex_member(&request, "producer", producer);
    add_hex_member(&request, "ptx", ptx);
    finish_and_send(&request);
}
