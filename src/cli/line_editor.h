// Reads lines at a terminal through libedit, with completion and with a history that is kept between sessions.
#pragma once

struct interpreter;
struct line_editor;

// The interpreter supplies the names to complete. Gives null if libedit cannot start.
struct line_editor *line_editor_open(const struct interpreter *interpreter);
// Saves the history.
void line_editor_close(struct line_editor *editor);

enum editor_outcome { EDITOR_GOT_LINE, EDITOR_INTERRUPTED, EDITOR_END_OF_INPUT };

// The line is valid until the next call.
enum editor_outcome line_editor_read(struct line_editor *editor, const char *prompt, const char **line);
