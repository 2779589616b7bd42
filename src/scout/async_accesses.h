// The scout's tests for bulk and tensor copies, mbarriers, remote stores and the instructions on tensor maps.
#pragma once

#include "scout/statement.h"
#include "scout/writer.h"

void check_mbarrier(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand);
void check_remote_store(struct scout_writer *writer, struct ptx_statement *statement);
void check_bulk_copy(struct scout_writer *writer, struct ptx_statement *statement);
void check_tensor_copy(struct scout_writer *writer, struct ptx_statement *statement);
void check_tensor_map_access(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand);

// Whether the operands have a form that the functions above know. Tensor copies count as bulk ones.
bool is_known_remote_store(const struct ptx_instruction *instruction);
bool is_known_bulk_copy(const struct ptx_instruction *instruction);
