// libFuzzer targets for the parsers. WARPSTEP_FUZZ names the one to run.
#pragma once

#include "base/cursor.h"

void fuzz_code(struct bytes input); // A fatbin, a cubin or PTX.
void fuzz_expression(struct bytes input);
void fuzz_natvis(struct bytes input);
void fuzz_project(struct bytes input);
void fuzz_source(struct bytes input);
void fuzz_messages(struct bytes input);
void fuzz_dap(struct bytes input);
void fuzz_gdb(struct bytes input);
void fuzz_capture(struct bytes input);
void fuzz_dump(struct bytes input);
void fuzz_npy(struct bytes input);
void fuzz_pe(struct bytes input);
void fuzz_pdb(struct bytes input);

// What a target needs besides its input, from the file that WARPSTEP_FUZZ_PTX names.
struct bytes sample_ptx(void);
// A launch that will never end is stopped after this many steps.
enum { FUZZ_STEPS = 3000 };
