// What the list of launches says of the timeline's entries: which are alike, and what a row's have in common.
#pragma once

#include "base/map.h"
#include "debugger/launch_list.h"

// What is worked out once for a whole list.
struct entry_survey {
    struct device *device;
    struct timeline_status status;
    size_t current; // The entry that the session is in.
    bool has_present_faulted;
    struct arena *arena; // The list's.

    struct number_map sites;   // From an origin to its line.
    struct number_map streams; // From a stream's id to its number.
    bool has_several_streams, has_several_gpus;
    uint64_t first_launch, last_launch;
};

struct entry_survey entry_survey_make(struct debugger *debugger, struct arena *arena);
void entry_survey_release(struct entry_survey *survey);

// The later parts of a launch have its number too, but do not start it. Work that was not seen has no number.
static inline bool entry_starts_launch(const struct timeline_entry *entry)
{
    return entry_is_launch(entry) && entry->kind != ENTRY_RESUMED_LAUNCH && entry->launch_number;
}

// Gives a number for each of the entries, which is the same for those that may share a row. The caller frees them.
uint64_t *classify_entries(struct entry_survey *survey, size_t first, size_t end);

// Sets the row's entries, and the launch numbers that those have.
void row_set_extent(const struct entry_survey *survey, struct launch_row *row, size_t first, size_t end);
// Makes the row stand for this entry too.
void row_add_entry(struct entry_survey *survey, struct launch_row *row, size_t number);

static inline void count_range_add(struct count_range *range, uint64_t value, bool is_first)
{
    range->least = is_first ? value : MIN(range->least, value);
    range->most = is_first ? value : MAX(range->most, value);
}
