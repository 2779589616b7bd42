// The backslash escapes of a command's text, which are C's and gdb's \e.
#pragma once

// Moves past one character or one escape, and gives the character that it stands for. The text must not be empty.
char take_character(const char **text);
