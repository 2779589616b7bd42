#include "device/reports/trails.h"

#include "device/capabilities.h"
#include "device/process.h"
#include "device/reports/places.h"
#include "device/timeline/visit.h"
#include "symbols/names.h"

// Of a longer trail, only this many hops at each end are told.
enum { HOPS_AT_EACH_END = 4 };

// Adds the words and the origin's line, if it has one.
static void add_site(struct device *device, const char *words, const uint64_t *origin, struct text *text)
{
    struct process *process = origin ? process_find(device, timeline_status(device).pid) : NULL;
    if (!process)
        return;

    struct finding_place place = place_on_host(process, origin);
    if (place.file)
        text_format(text, "%s %s:%u", words, base_name(place.file), place.line);
}

static void name_launch(const struct timeline_entry *entry, struct text *text)
{
    if (!entry->name) {
        text_add(text, "work that warpstep did not see");
        return;
    }

    AUTO_FREE char *kernel = demangle_shortly(entry->name);
    text_format(text, "launch %lu (%s)", entry->launch_number, kernel);
}

void describe_entry_briefly(struct device *device, size_t number, struct text *text)
{
    static const char *const transfers[] = {
        [ENTRY_COPY_TO_DEVICE] = "a copy from the host",
        [ENTRY_COPY_TO_HOST] = "a copy to the host",
        [ENTRY_COPY_IN_DEVICE] = "a copy within the device",
        [ENTRY_FILL] = "a memset",
        [ENTRY_WORD] = "a stream's write of a value",
        [ENTRY_LIBRARY] = "a cuBLAS call",
        [ENTRY_USER] = "you, in the debugger",
    };

    const struct timeline_entry *entry = timeline_entry(device, number);
    if (entry_is_launch(entry))
        name_launch(entry, text);
    else
        text_add(text, transfers[entry->kind]);

    add_site(device, " at", entry->origin, text);
    add_site(device, ", in a graph that was launched at", entry->graph_origin, text);
}

void describe_write_briefly(struct device *device, const struct last_write *write, struct text *text)
{
    static const char *const without_entry[] = {
        [WRITE_UNKNOWN] = "an unknown writer",
        [WRITE_BY_THREAD] = "this launch",
        [WRITE_BY_USER] = "you, in the debugger",
        [WRITE_BY_HOST] = "host code",
        [WRITE_NOT_BY_DEVICE] = "host code, if by anything",
        [WRITE_INITIAL] = "its variable's initialiser",
        [WRITE_NEVER] = "nothing",
        [WRITE_FORGOTTEN] = "something before the start of history",
    };

    if (write->entry == NO_ENTRY || write->kind == WRITE_UNKNOWN || write->kind == WRITE_BY_HOST)
        text_add(text, without_entry[write->kind]);
    else
        describe_entry_briefly(device, write->entry, text);
}

// The end of a trail

// On a real GPU, a write is seen only if it changes something.
static const char *verb_of_writing(const struct device *device)
{
    return device_capabilities(device)->sees_all_writes ? "written" : "changed";
}

static void describe_host_write(struct device *device, const struct last_write *write, const char *name,
                                struct text *text)
{
    text_format(text, "Host code has %s %s since it was written by ", write->reason ? "probably rewritten" : "changed",
                name);
    describe_entry_briefly(device, write->entry, text);
    if (write->reason)
        text_format(text, ": it has the same value, but %s", write->reason);
}

static void describe_unknown(struct device *device, const struct last_write *write, const char *name, struct text *text)
{
    if (write->entry == NO_ENTRY) {
        text_format(text, "What wrote %s cannot be told, because %s", name, write->reason);
        return;
    }

    text_format(text, "As far as can be told, %s was written by ", name);
    describe_entry_briefly(device, write->entry, text);
    text_format(text, ", but %s", write->reason);
}

static void describe_unwritten(struct device *device, const struct last_write *write, const char *name,
                               struct text *text)
{
    const char *verb = verb_of_writing(device);
    if (write->kind == WRITE_FORGOTTEN) {
        text_format(text, "Nothing has %s %s since the start of history, which is partway through the run", verb, name);
    } else if (write->kind == WRITE_INITIAL) {
        text_format(text, "Nothing has %s %s, so it has the initial value of ", verb, name);
        AUTO_FREE char *variable = demangle_briefly(write->region->name);
        text_add(text, variable);
    } else if (!write->region && write->kind == WRITE_NEVER) {
        text_format(text, "Nothing has written %s since a kernel allocated it", name);
    } else if (!write->region) {
        text_format(text, "No copy from the device has written %s, and host code has no history", name);
    } else {
        text_format(text, "%s has %s %s", write->kind == WRITE_NEVER ? "Nothing" : "No kernel or copy", verb, name);
        if (!write->region->name)
            text_add(text, " since it was allocated");
        add_site(device, " at", write->region->origin, text);
        if (write->kind == WRITE_NOT_BY_DEVICE)
            text_add(text, ". Host code can write that memory directly");
    }
}

static void describe_writer_of(struct device *device, const struct last_write *write, const char *name,
                               struct text *text)
{
    text_format(text, "%s was %s by ", name, write->kind == WRITE_BY_LAUNCH ? "changed" : "written");
    describe_write_briefly(device, write, text);

    if (write->kind == WRITE_BY_LAUNCH)
        text_format(text, ". The write cannot be gone to, because %s", write->reason);
    else if (write->kind == WRITE_BY_THREAD && write->reason)
        text_format(text, ". Running that launch again gives another value than it left, because %s", write->reason);
}

static void describe_end(struct device *device, const struct last_write *write, const char *name, struct text *text)
{
    switch (write->kind) {
    case WRITE_UNKNOWN:
        describe_unknown(device, write, name, text);
        break;
    case WRITE_BY_HOST:
        describe_host_write(device, write, name, text);
        break;
    case WRITE_NOT_BY_DEVICE:
    case WRITE_INITIAL:
    case WRITE_NEVER:
    case WRITE_FORGOTTEN:
        describe_unwritten(device, write, name, text);
        break;
    default:
        describe_writer_of(device, write, name, text);
        break;
    }
    text_add(text, ".");
}

// Whole trails

static void describe_hop(struct device *device, const struct write_hop *hop, const char *name, struct text *text)
{
    text_format(text, "%s was written by ", name);
    describe_entry_briefly(device, hop->entry, text);
    text_add(text, ".");
}

static void describe_hops(struct device *device, const struct last_write *write, const char *name, struct text *text)
{
    VEC(const struct write_hop *) hops = {0};
    for (const struct write_hop *hop = write->hops; hop; hop = hop->later)
        VEC_PUSH(hops, hop);

    size_t untold = hops.count > 2 * HOPS_AT_EACH_END + 1 ? hops.count - 2 * HOPS_AT_EACH_END : 0;
    for (size_t told = 0; told < hops.count; told++) {
        if (untold && told == HOPS_AT_EACH_END) {
            text_format(text, "(The value passed through %zu more copies here.)\n", untold);
            told += untold;
        }
        describe_hop(device, hops.items[hops.count - 1 - told], told ? "Its source" : name, text);
        text_add(text, "\n");
    }
    VEC_FREE(hops);
}

// Whether the sentence for this kind of write starts with the name.
static bool starts_with_name(enum write_kind kind)
{
    return kind >= WRITE_BY_THREAD && kind <= WRITE_BY_USER;
}

void describe_write(struct device *device, const struct last_write *write, const char *name, struct text *text)
{
    describe_hops(device, write, name, text);
    if (write->hops)
        name = starts_with_name(write->kind) ? "Its source" : "its source";
    describe_end(device, write, name, text);

    if (write->passed_over != NO_ENTRY) {
        text_add(text, "\nOn the way, the same value may have been stored again by ");
        describe_entry_briefly(device, write->passed_over, text);
        text_add(text, ", of which only the changes are known.");
    }
}

// These are the words that `origin` has in the present (last_write.h).
static void describe_launch_by_number(struct device *device, const struct last_write *write, const char *name,
                                      struct text *text)
{
    const struct timeline_entry *entry = timeline_entry(device, write->entry);
    if (!entry->name || write->entry == past_entry(device_past(device))) {
        describe_end(device, write, name, text);
        return;
    }

    AUTO_FREE char *kernel = demangle_shortly(entry->name);
    text_format(text, "%s was last written by an earlier launch: number %lu, of %s", name, entry->launch_number,
                kernel);
    add_site(device, ", at", entry->origin, text);
    text_add(text, ".");
}

void describe_latest_write(struct device *device, const struct last_write *write, const char *name, struct text *text)
{
    const struct write_hop *hop = write->hops;
    while (hop && hop->later)
        hop = hop->later;

    if (hop)
        describe_hop(device, hop, name, text);
    else if (write->kind == WRITE_BY_THREAD || write->kind == WRITE_BY_LAUNCH)
        describe_launch_by_number(device, write, name, text);
    else
        describe_end(device, write, name, text);
}
