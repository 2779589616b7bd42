// Finds what the threads that wrote wrong numbers have, and those that wrote right ones lack. It is for writers.c.
#pragma once

#include "debugger/compare/writers.h"

// The thread that wrote one number.
struct writing_thread {
    uint32_t traits[TRAIT_COUNT];
};

typedef VEC(struct writing_thread) writing_thread_list;

struct writing_thread writing_thread_of(const struct last_write *write, const struct launch_config *config);

// Sets the group's traits. Some threads must have written differing numbers. It uses up the list of the others.
void find_traits(const writing_thread_list *differing, writing_thread_list *agreeing, struct writer_group *group);
