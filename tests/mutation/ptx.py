"""Splits PTX into statements that can be removed or moved one at a time, and puts changed PTX back into its file.

A block in braces is one statement, and so is a loop that does nothing but poll."""

import dataclasses
import functools
import re

REGISTER = re.compile(r"%[a-z]+\d+")
INSTRUCTION = re.compile(r"(?:^|[;{}]|(?<!:):(?!:))\s*(?:@!?\S+\s+)?([a-z][\w.:]*)(?<!:)((?:\s[^;]*)?)(?=;)")
FUNCTION = re.compile(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*(?=\{)")
LABEL = re.compile(r"([\w$]+):(?!:)")
LOCATION = re.compile(r"\.loc\s+(\d+) (\d+) (\d+)(?:.*inlined_at (\d+) (\d+) (\d+))?.*")
SPACE = re.compile(r"\s*")

POLL = re.compile(r"ld\..*(volatile|relaxed|acquire)|atom\.|mbarrier\.(try|test)_wait")
USES_MEMORY = re.compile(r"(ld|st|atom|red|ldmatrix|stmatrix|cp|mbarrier|wgmma|tcgen05|tensormap|call)\b")
IS_PRIVATE_OR_CONSTANT = re.compile(r"(ld|st)\b.*\.(param|local|const|nc)\b|.*prefetch")
ORDERS = re.compile(r"(bar|barrier|fence|membar|griddepcontrol)\b")
HAS_NO_RESULT = re.compile(r"(bar|barrier)\b(?!.*\.red)|bra|nanosleep|tcgen05\.dealloc")


@dataclasses.dataclass(frozen=True)
class Location:
    """A place in the source, with the calls that it was inlined into."""
    file: int = 0
    line: int = 0
    column: int = 0
    directive: str = ""
    caller: "Location | None" = None

    @functools.cached_property
    def chain(self):
        """(file, line, column) of each frame, outermost first."""
        return (self.caller.chain if self.caller else ()) + ((self.file, self.line, self.column),)

    @property
    def own_lines(self):
        """The frames that lie in the kernel's own file, which leaves out libraries and wrappers."""
        return tuple(line for file, line, _ in self.chain if file == self.chain[0][0])

    @property
    def directives(self):
        return (self.caller.directives if self.caller else "") + self.directive + "\n"


@dataclasses.dataclass(eq=False)
class Statement:
    text: str
    location: Location
    start: int  # Both are offsets in the module's text.
    end: int
    once: str = ""  # For a polling loop, its body alone.

    @functools.cached_property
    def instructions(self):
        return list(INSTRUCTION.finditer(self.text))

    @functools.cached_property
    def instruction(self):
        """The match of its first instruction that other threads can notice, or None."""
        for match in self.instructions:
            if ORDERS.match(match[1]) or (USES_MEMORY.match(match[1]) and not IS_PRIVATE_OR_CONSTANT.match(match[1])):
                return match
        return None

    @property
    def opcode(self):
        return self.instruction[1] if self.instruction else ""

    @functools.cached_property
    def registers(self):
        return set(REGISTER.findall(self.text))

    @functools.cached_property
    def results(self):
        firsts = [re.match(r"\s*(\{[^}]*|[^,[]*)", match[2])[1] for match in self.instructions
                  if not HAS_NO_RESULT.match(match[1])]
        return set(REGISTER.findall(" ".join(firsts)))

    @functools.cached_property
    def label(self):
        match = LABEL.fullmatch(self.text)
        return match and match[1]

    @functools.cached_property
    def target(self):
        """The label outside itself that it may branch to."""
        targets = {match[2].strip() for match in self.instructions if match[1].startswith("bra")}
        return min(targets - set(LABEL.findall(self.text)), default=None)


def end_of_block(text, start):
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    raise ValueError("the PTX has a brace that is never closed")


def fold_polling_loop(statements):
    """If the last statement ends a loop that only polls, makes one statement of the loop's body and branch."""
    branch = statements[-1]
    labels = [index for index, statement in enumerate(statements) if statement.label]
    if not labels or statements[labels[-1]].label != branch.target or not branch.text.startswith("@"):
        return

    body = statements[labels[-1] + 1:-1]
    accesses = [statement for statement in body if statement.instruction]
    if len(accesses) != 1 or not POLL.match(accesses[0].opcode) or any(statement.target for statement in body):
        return

    once = "".join(statement.text for statement in body)
    text = "{poll: " + once + branch.text.replace(branch.target, "poll") + "}"
    statements[labels[-1] + 1:] = [Statement(text, accesses[0].location, body[0].start, branch.end, once)]


def statements_of(text, start, end):
    statements = []
    locations = {}
    location = Location()

    while (start := SPACE.match(text, start).end()) < end:
        if match := LOCATION.match(text, start):
            place = tuple(map(int, match.group(1, 2, 3)))
            caller = locations.get(tuple(map(int, match.group(4, 5, 6)))) if match[4] else None
            location = locations[place] = Location(*place, match[0], caller)
            start = match.end()
            continue

        if text[start] == "{":
            stop = end_of_block(text, start)
        elif match := LABEL.match(text, start):
            stop = match.end()
        else:
            stop = text.index(";", start) + 1

        statements.append(Statement(text[start:stop], location, start, stop))
        if "bra" in statements[-1].text and statements[-1].target:
            fold_polling_loop(statements)
        start = stop
    return statements


class Module:
    """The first PTX in a file, which may be a .ptx file or a program that was built with -Xfatbin -compress=false."""

    def __init__(self, path):
        self.path = path
        self.contents = path.read_bytes()
        found = re.search(rb"^\.version \d+\.\d+\s+\.target [^\0]*", self.contents, re.M)
        if not found:
            raise ValueError(f"{path} has no plain PTX: build it with -Xfatbin -compress=false")

        self.span = found.span()
        self.text = re.sub(r'(?m)^([^"\n]*?)//.*', r"\1", found[0].decode("latin-1"))
        self.files = {int(number): name for number, name in re.findall(r'\.file\s+(\d+)\s+"(.*?)"', self.text)}
        self.functions = {}
        for match in FUNCTION.finditer(self.text):
            end = end_of_block(self.text, match.end())
            self.functions[match[1]] = statements_of(self.text, match.end() + 1, end - 1)

    def edited(self, edits):
        """The text after these edits, each of which is (start, end, new text)."""
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def file_with(self, text):
        """The file's contents with other PTX. That must keep its size in a program, so spaces make room."""
        start, end = self.span
        if end < len(self.contents):
            for spaced in ", %", ", [", " \t":
                text = text.replace(spaced, spaced.replace(" ", ""))
            text = text.replace("\n\n", "\n").replace(";\n", ";")
            if len(text) > end - start:
                raise ValueError("the changed PTX does not fit in the program")
        return self.contents[:start] + text.encode("latin-1").ljust(end - start) + self.contents[end:]
