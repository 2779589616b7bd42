// The test that the scout makes before each access to memory.
#pragma once

#include "scout/statement.h"
#include "scout/writer.h"

// How the scout treats an instruction's use of memory.
enum scout_access {
    SCOUT_ACCESS_NONE,
    SCOUT_ACCESS_PLAIN,      // A load, a store or an atomic.
    SCOUT_ACCESS_ASYNC_COPY, // From global to shared memory.
    SCOUT_ACCESS_FRAGMENT,   // A tile of a matrix, whose rows are a stride apart.
    SCOUT_ACCESS_MATRIX_ROW, // Every lane gives the address of one row.
    SCOUT_ACCESS_MBARRIER,
    SCOUT_ACCESS_REMOTE_STORE, // A store or a reduction that signals an mbarrier.
    SCOUT_ACCESS_BULK_COPY,
    SCOUT_ACCESS_TENSOR_COPY,
    SCOUT_ACCESS_TENSOR_MAP,  // It changes a tensor map, or is a fence for one.
    SCOUT_ACCESS_LEFT_OUT,    // It only fetches ahead, but could fault, so the scout does without it.
    SCOUT_ACCESS_UNCHECKED,   // It is known to write no global memory, and runs as it is.
    SCOUT_ACCESS_UNSUPPORTED, // The scout has no rule for it, so a kernel that has it is not scouted.
};

// This is the scout's only list of memory instructions. One that is not on it is SCOUT_ACCESS_UNSUPPORTED if it has an
// address, or if ptx/mnemonics.h says that it uses memory, so a new instruction cannot run untested in a dry run.
enum scout_access scout_access_of(const struct ptx_instruction *instruction);

// Writes the tests that must come before the statement, and changes its operands to suit.
// write_rejection says what happens if one fails.
void write_access_checks(struct scout_writer *writer, struct ptx_statement *statement);
