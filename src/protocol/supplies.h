// The requests by which the program supplies what a run-time compiler was given and what it made. They have the form of
// the agent's (protocol/python.h). A source need not be UTF-8, as JSON must, so each text is spelt in hexadecimal.
#pragma once

// Has a "name" and a "text". With a "line" that is not zero, the text is only the part of the file that begins there.
#define SUPPLY_SOURCE "supply-source"

// Has the hash_bytes of an "image" as a hexadecimal number, its "producer", and its "ptx", which may be empty.
#define SUPPLY_PTX "supply-ptx"
