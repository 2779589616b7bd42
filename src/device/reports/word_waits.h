// Words a stream's wait for a value that can never come.
#pragma once

struct work;

// The work is a REQUEST_AWAIT_WORD.
void report_endless_word_wait(struct work *work);
