// A *mark* says what a register or a word of the stack holds, as far as wgmma is concerned. Copies pass it on. This
// file keeps a warp's marks, and accumulators.h says what they forbid.
#pragma once

#include "check/op_info.h"
#include "engine/observer.h"

enum mark_kind {
    MARK_NONE,
    MARK_SUM,     // A product has computed the value.
    MARK_FACTOR,  // A product reads it as part of A.
    MARK_WRITTEN, // Another instruction has computed it, or loaded it.
};

struct value_mark {
    uint32_t lanes;
    uint32_t count; // The product's number among the warp's, from one. With MARK_WRITTEN, how many fences came before.
    site_id site;
    uint32_t stack_word; // One more than the word of the stack that a register was loaded from, or zero.
    uint8_t kind;        // enum mark_kind
    bool is_home;        // This is where the program keeps the value, and not a copy that may be dropped.
};

// It grows on demand.
typedef VEC(struct value_mark) mark_table;

struct warp_marks {
    mark_table registers, stack;
};

enum { MARKED_WORD_BYTES = 4 };

// What is got has only those of the given lanes that are marked. To set a mark with no lanes clears the old one.
struct value_mark register_mark(const struct warp *warp, slot_t slot, uint32_t lanes);
struct value_mark stack_mark(const struct warp *warp, size_t word, uint32_t lanes);
void mark_register(struct warp *warp, slot_t slot, struct value_mark mark, uint32_t lanes);
void mark_stack(struct warp *warp, size_t word, struct value_mark mark, uint32_t lanes);

// These give the mark for a copy. A sum that has been copied lives on, whatever becomes of the place that it came from.
struct value_mark copy_register_mark(struct warp *warp, slot_t slot, uint32_t lanes);
struct value_mark copy_stack_mark(struct warp *warp, size_t word, uint32_t lanes);

// These take the observer's events of the same names.
void marks_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
void marks_leave(struct warp *warp, const struct warp_frame *frame);

// Replaces the pointers in a bitwise copy of a warp's marks with copies of its own.
void marks_unshare(struct warp_marks *marks);
void marks_release(struct warp_marks *marks);
