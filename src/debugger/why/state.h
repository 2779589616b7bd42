// What the files of this folder share. An explanation is made in three layers:
//
//  1. dataflow/ says which operation made each value in one block of one launch. records.h keeps those records.
//  2. statements.h groups operations into *statements*, which are what the user wrote. A statement's *operands* are the
//     values that it read, and each of those has a statement of its own as its definition (definitions.h).
//  3. tree.c makes nodes of the statements, after folds.h and trails.h have found the ones that are worth showing.
//
// Everything here is in the explanation's arena, and lasts until why_forget.
#pragma once

#include "dataflow/dataflow.h"
#include "debugger/motion/writes.h"
#include "debugger/why/tree.h"
#include "symbols/variables.h"

// The data flow of one block of one launch.
struct why_record {
    size_t entry; // NO_ENTRY means the session's own launch, when there is no timeline.
    struct dim3 block;
    uint64_t until;
    struct dataflow *flow; // Null while it has been dropped to save memory.

    uint64_t launch_number;
    const struct kernel_info *kernel;

    // It is of the session's own launch, which the timeline would not run in the same way. That is so if the user has
    // changed the launch, or if a real GPU has run some of its blocks.
    bool is_private;
    struct segment segment;
};

// An instruction with the calls that led to it, as the user sees it. There is one for each such chain.
struct why_site {
    const struct why_site *caller; // Of the real function that the instruction is in. Null in the kernel.
    const struct ptx_function *function;
    uint32_t instruction;

    // The innermost frame of the user's own code. If the instruction is in a library's, the site is *lifted* to the
    // user's line that called it.
    struct scope scope;
    struct source_position position;
    unsigned author;      // enum author
    uint32_t call_depth;  // Of the real call that has that frame.
    unsigned frame_depth; // How many frames of the source lie outside it.
    bool is_lifted;
    bool is_whole_kernel; // No frame is the user's, and all that the kernel does counts as one statement.

    uint64_t line_key;   // It is the same for the sites of one line in one call.
    uint64_t column_key; // The same, for one statement of that line.

    // These are filled in on first use. See sites.h.
    bool has_variables;
    const struct variable *variables;
    size_t variable_count;
};

enum why_value_kind {
    VALUE_OF_VARIABLE,  // It is in a register that has a name.
    VALUE_OF_MEMORY,    // It gets its name only when it is shown.
    VALUE_INTERMEDIATE, // It is in a register that has none.
    VALUE_OF_CONSTANT,
};

#define NO_TERM UINT16_MAX

// A value as a statement read it, or as the user named it.
struct why_value {
    enum why_value_kind kind;
    struct why_record *record; // Null for global or host memory that the user named.
    struct flow_place place;
    uint64_t bits;
    bool has_bits;
    enum ptx_type ptx_type;

    // These are null where they are not known, or not yet.
    const char *name;
    const struct type *type;

    // The operation that read it. The site is null if there is none.
    const struct why_site *site;
    struct flow_place reader;

    uint16_t term;      // Which of its statement's terms it went into, or NO_TERM.
    bool is_tested;     // It went into a condition, and not into the result.
    bool is_chosen;     // A condition chose it.
    bool is_by_address; // Its name is only its address.
    bool is_users;      // The user changed it where the history of its launch starts.
    bool is_carried;    // An earlier turn of a fold gave it.
    bool is_partial;    // It is what a longer sum or the like had come to, in code that has no name for that.
    const char *route;  // The copies that brought it from its definition, in words, or null.

    struct why_statement *definition; // Null until it has been looked for.
    struct flow_place outside;        // If that is not in its block, this is the global memory that brought it in.
};

// How a statement's last operation combines its terms.
enum why_combination {
    COMBINES_NOTHING,
    COMBINES_SUM,
    COMBINES_PRODUCT,
    COMBINES_LEAST,
    COMBINES_GREATEST,
    COMBINES_OTHERWISE
};

// One run of a statement by one thread, or else the end of a trail, such as a copy from the host.
struct why_statement {
    enum why_kind kind;
    struct source_position position;
    const char *note;
    uint64_t bits;
    bool has_bits;

    // The rest is for WHY_COMPUTED. For WHY_PARTS, only the record and the operands are set.
    struct why_record *record;
    const struct why_site *site;
    struct flow_place place; // Of its result.
    enum ptx_type ptx_type;
    struct run_place at;
    const char *kernel_name;
    bool is_store;
    bool is_split; // See operands.h.
    uint64_t key;  // It is the same for each run of the statement, in any thread or launch.

    struct why_value *operands;
    size_t operand_count;
    enum why_combination combination;
    const double *terms;
    size_t term_count;
    enum ptx_type term_type;

    // The way to the first cause of a NaN, an infinity or an unwritten value. See trails.h.
    struct why_value *trail;
    size_t passed_over; // How many earlier runs of this statement the trail passes over.
    bool is_trail_cut;  // The search for the cause reached its limit here.
    const char *cause;  // Set if it made a NaN or an infinity out of better values.
};

// It lasts as long as its nodes.
struct explanation {
    struct debugger *debugger;
    struct arena arena;
    bool enters_libraries; // Their lines are shown as the user's own are.

    VEC(struct why_node *) numbered;
    const struct why_node *latest_root;

    struct number_map sites, statements, records; // By a hash of what tells them apart.
    struct number_map tile_sources;               // By function. See tile_names.c.
    VEC(struct why_record *) loaded;              // Those that have their flow, oldest first.
    uint64_t loaded_bytes;

    // These are open only during one question, since the session may move between questions.
    struct write_finder *finder;
    struct write_search *search;
    struct past *past;
    struct why_record *attached; // A record that is not whole, and that has been given a launch.
    uint64_t effort;             // About how many warp steps have been run again for this question.
};

// A search across launches stops once it has run about this many warp steps. Each launch counts for a few more, so the
// limit is also one of 20,000 launches.
enum { MOST_EFFORT = 20 * 1000 * 1000, EFFORT_OF_A_LAUNCH = 1000 };

// For keys that are made of a few numbers.
#define HASH_OF(...) hash_bytes((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

static inline uint64_t hash_place(const struct why_record *record, struct flow_place place)
{
    return HASH_OF((uintptr_t)record, hash_bytes(&place, sizeof place));
}

static inline bool is_in_memory(struct flow_place place)
{
    return place.space != FLOW_IN_REGISTER && place.space != FLOW_IN_CONSTANT && place.space != FLOW_IN_SPECIAL;
}

// Whether the operation only moves the bytes of its first input.
static inline bool only_moves(const struct flow_node *node)
{
    return node->kind <= FLOW_SHUFFLE && node->input_count > 0;
}
