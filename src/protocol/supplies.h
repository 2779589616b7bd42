// The requests by which the program supplies what a run-time compiler was given and what it made. They have the form of
// the agent's (protocol/python.h). A source need not be UTF-8, as JSON must, so each text is spelt in hexadecimal.
#pragma once

// Has a "name" and a "text".
#define SUPPLY_SOURCE "supply-source"

// Has the "ptx", and the hash_bytes of the "image" that was made from it, as a hexadecimal number.
#define SUPPLY_PTX "supply-ptx"

// Supplied PTX ends with this comment and the name of its producer, which thus goes into a capture too.
#define PRODUCER_MARK "\n// warpstep.producer "
