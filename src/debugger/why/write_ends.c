#include "debugger/why/write_ends.h"

#include "debugger/state.h"
#include "debugger/why/records.h"
#include "device/reports/trails.h"
#include "engine/memory_map.h"

enum { MOST_NAMED_COPIES = 3 };

static const struct timeline_entry *entry_of(const struct explanation *why, size_t number)
{
    return number == NO_ENTRY ? NULL : timeline_entry(why->debugger->device, number);
}

static void add_copy(struct explanation *why, const struct timeline_entry *copy, struct text *text)
{
    if (copy->kind == ENTRY_COPY_TO_HOST)
        text_add(text, "to the host");
    else if (copy->kind == ENTRY_COPY_TO_DEVICE)
        text_add(text, "to the device");
    else
        text_add(text, "within the device");

    struct source_position position = host_position_of(why, copy->origin);
    if (position.file)
        text_format(text, " at %s:%u", base_name(position.file), position.line);
}

const char *describe_route(struct explanation *why, const struct last_write *write)
{
    AUTO_TEXT struct text text = {0};
    size_t count = 0;
    for (const struct write_hop *hop = write->hops; hop; hop = hop->later) {
        if (count < MOST_NAMED_COPIES) {
            text_add(&text, count ? ", then " : "copied ");
            add_copy(why, entry_of(why, hop->entry), &text);
        }
        count++;
    }

    if (count > MOST_NAMED_COPIES)
        text_format(&text, ", and %zu more times", count - MOST_NAMED_COPIES);
    if (write->passed_over != NO_ENTRY) {
        text_format(&text, "%sthe same value may have been stored again by ", count ? "; " : "");
        describe_entry_briefly(why->debugger->device, write->passed_over, &text);
    }
    return text.length ? arena_format(&why->arena, "%s", text_string(&text)) : NULL;
}

static const char *describe_closed_launch(struct explanation *why, const struct last_write *write)
{
    AUTO_TEXT struct text launch = {0};
    describe_entry_briefly(why->debugger->device, write->entry, &launch);
    return arena_format(&why->arena, "changed by %s, which cannot be looked into because %s", text_string(&launch),
                        write->reason);
}

void describe_end(struct explanation *why, const struct last_write *write, uint64_t size, struct why_statement *end)
{
    static const struct {
        enum why_kind kind;
        const char *note;
    } ends[] = {
        [WRITE_UNKNOWN] = {WHY_UNKNOWN},
        [WRITE_BY_THREAD] = {WHY_UNKNOWN, "a kernel wrote it"},
        [WRITE_BY_LAUNCH] = {WHY_UNKNOWN},
        [WRITE_BY_HOST_COPY] = {WHY_TRANSFER, "copied from the host"},
        [WRITE_BY_FILL] = {WHY_TRANSFER, "set by a memset"},
        [WRITE_BY_WORD] = {WHY_TRANSFER, "set by a stream's write of a value"},
        [WRITE_BY_LIBRARY] = {WHY_TRANSFER, "computed by a cuBLAS call"},
        [WRITE_BY_USER] = {WHY_TRANSFER, "written by you, in the debugger"},
        [WRITE_BY_HOST] = {WHY_TRANSFER, "written directly by host code"},
        [WRITE_NOT_BY_DEVICE] = {WHY_TRANSFER, "no kernel or copy has written it, and host code has no history"},
        [WRITE_INITIAL] = {WHY_GIVEN, "its initial value"},
        [WRITE_NEVER] = {WHY_UNWRITTEN, "never written since it was allocated"},
        [WRITE_FORGOTTEN] = {WHY_UNKNOWN, "written before the start of the history that is kept"},
    };

    end->kind = ends[write->kind].kind;
    end->note = ends[write->kind].note;
    if (write->kind == WRITE_UNKNOWN)
        end->note = arena_format(&why->arena, "its writer is not known, because %s", write->reason);
    if (write->kind == WRITE_BY_HOST && write->reason)
        end->note = "probably written directly by host code";
    if (write->kind == WRITE_BY_LAUNCH)
        end->note = describe_closed_launch(why, write);
    if (write->size && write->size < size)
        end->note = arena_format(&why->arena, "of %lu of its bytes: %s", write->size, end->note);

    const struct timeline_entry *entry = entry_of(why, write->entry);
    if (write->kind == WRITE_NEVER && write->region)
        end->position = host_position_of(why, write->region->origin);
    else if (entry && ends[write->kind].kind == WHY_TRANSFER && write->kind != WRITE_BY_HOST)
        end->position = host_position_of(why, entry->origin);
}
