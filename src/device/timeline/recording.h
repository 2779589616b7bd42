// How the device makes a process's timeline. Each function does nothing if the process keeps none.
//
// The timeline holds no copy of the present. It takes each page's old contents just before they are lost, so memory
// that is only read costs nothing. Changes belong to the entry that is *open*, which is the latest.
#pragma once

#include "device/timeline/entries.h"

struct image;
struct process;
struct work;

// The allocations that the process has already begin their history here.
void timeline_begin(struct process *process);
void timeline_end(struct process *process);

// Memory

// `is_zeroed` promises that the region holds zeros until an entry writes it.
void timeline_note_allocation(struct process *process, struct region *region, bool is_zeroed);
// This must come while the region's bytes can still be read.
void timeline_note_free(struct process *process, const struct region *region);
// From now on, the region may be written without the device's knowing.
void timeline_note_exposure(struct process *process, struct region *region);

// Says that the open entry changes the pages that hold these bytes. For a region whose bytes are here, it must come
// before the change. For a remote one, the backend's `read_recorded` hook must still give the old bytes.
void timeline_note_write(struct process *process, const struct region *region, uint64_t offset, uint64_t size);

// Says that the host has changed the pages of a remote region that hold these bytes, while no entry was open. The
// `read_recorded` hook must still give the old bytes.
void timeline_note_host_write(struct process *process, const struct region *region, uint64_t offset, uint64_t size);

// Entries

// Ends the open entry, and opens a new one. Its origins and its name need not last. The result is valid until the next
// entry is opened, and may be changed until then. It is null if the process keeps no timeline.
struct timeline_entry *timeline_open_entry(struct process *process, struct timeline_entry entry);
// Gives the open entry, which may be changed, or null.
struct timeline_entry *timeline_current_entry(struct process *process);
// Ends the open entry, if there is one. All that it changed has been noted.
void timeline_close_entry(struct process *process);

// Opens an entry for a copy, a fill, a word or an access. Where the destination's bytes are here, it notes the write
// too, and so it must come before the transfer is made.
void timeline_note_transfer(struct process *process, const struct request *request);
// The same, for a copy that a kernel has asked for, and for a write that the user is about to make.
void timeline_note_child_copy(struct process *process, struct device_copy copy);
void timeline_note_user_write(struct process *process, uint64_t address, uint64_t size);

// Call this whenever the work's grid starts or goes on after other work. It opens the grid's entry.
void timeline_note_launch_runs(struct work *work);
// Says that something from outside has changed the launch, which from now on would not run the same way again. The
// reason is a constant, and completes "because ...".
void timeline_note_launch_changed(struct work *work, const char *reason);
// Call this when the grid gives way to the host.
void timeline_note_launch_waits(struct work *work);
// Call this just before the grid is destroyed. On a real GPU, it leaves the entry open for the backend's writes.
void timeline_note_launch_ends(struct work *work);

// The rest of what launches use

// The texture is null if it has been destroyed.
void timeline_note_texture(struct process *process, uint64_t handle, const struct texture *texture);
// Takes over an image that the program has unloaded, since past launches need it. Gives false if none can.
bool timeline_keep_image(struct process *process, struct image *image);
