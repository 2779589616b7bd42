// The PTX function that tests a tensor copy:
//
//     warpstep_tensor(map, shared, flags, form, x0, x1, x2, x3, x4)
//
// It takes the generic addresses of the map and of the box in shared memory, the flags of warpstep_locate, the result
// of tensor_form, and the coordinates. It gives the map for the copy to use, or zero if the copy must not be made.
//
// A map holds its tensor's address, which a dry run must move like any other. The program's map may be anywhere, and
// the kernel may change it. So it is read at each copy, and a *moved map* with the new address is found or made in a
// table. Nothing in that table changes during a run, since there is no telling when a copy has finished with its map.
#pragma once

#include "scout/writer.h"

enum { TENSOR_MAP_ALIGNMENT = 64 };

// What an instruction expects of its map.
uint32_t tensor_form(unsigned rank, bool is_im2col);

void write_tensor_helper(struct scout_writer *writer);
