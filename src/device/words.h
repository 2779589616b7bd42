// Words of memory that a stream writes or waits for, as with cuStreamWriteValue32 and cuStreamWaitValue32.
#pragma once

#include <stdbool.h>

#include "protocol/messages.h"

struct process;

enum status word_check(struct process *process, const struct request *request);

// The value that a wait tests the word against, without the bits beyond the word's size.
uint64_t word_wanted(const struct word_request *word);
// Gives zero if the word's memory has been freed.
uint64_t word_read(struct process *process, const struct request *request);

// If the word's memory has been freed since the check, these set the process's sticky status.
void word_write(struct process *process, const struct request *request);
bool word_wait_is_over(struct process *process, const struct request *request);
