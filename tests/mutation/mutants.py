"""Makes the mutants of a PTX function. Each removes, moves or weakens one barrier, fence, wait or flag.

A site is one such instruction in the source, so a mutant changes all the copies that unrolling has made of it."""

import collections
import dataclasses
import re

# What is a site, by the name that its mutants get. An arrival is not removed, since that could only cause a hang.
WAITS_AND_FENCES = re.compile(
    r"(bar|barrier)(\.cta)?\.sync|bar\.warp\.sync|barrier\.cluster\.wait|fence\.proxy|fence|membar|griddepcontrol\.wait"
    r"|mbarrier\.(try|test)_wait|(cp\.async|cp\.async\.bulk|wgmma)\.(commit_group|wait_group|wait_all)|wgmma\.fence"
    r"|tcgen05\.(wait|fence)")
ARRIVALS = re.compile(r"(bar|barrier|barrier\.cluster|mbarrier|cp\.async\.mbarrier)\.arrive|tcgen05\.commit")
FLAGS = re.compile(r"(ld|st|atom|red)(?=\.(?!async).*(relaxed|acquire|release|acq_rel|volatile))"
                   r"|(atom|red)(?!\.(shared|async))")

ONLY_COMPUTES = re.compile(r"(mov|add|sub|mul|mad|shl|shr|and|or|xor|not|neg|bf[ei]|cvta?|setp|selp|mapa)\.")
LEAVES = re.compile(r"(ret|exit|call|brx)\b")
MOST_SITES_IN_A_CALL = 6

HALF_OF_THE_MASK = ("{{.reg .b32 half; mov.u32 half, %laneid; and.b32 half, half, 16; shl.b32 half, 0xffff, half;"
                    "and.b32 half, half, {}; bar.warp.sync half;}}")
VOTE = "{{.reg .pred yes; setp.eq.u32 yes, 0, 0; vote.sync.all.pred yes, yes, {};}}"


@dataclasses.dataclass
class Mutant:
    name: str  # As in transpose/bar.sync-2/up, which moves the second bar.sync of that kernel.
    function: str
    site: object  # The first statement that it changes.
    description: str
    edits: list


def site_name(statement):
    if statement.once and not statement.opcode.startswith("mbarrier"):
        return "poll"
    for pattern in WAITS_AND_FENCES, ARRIVALS, FLAGS:
        if match := pattern.match(statement.opcode):
            return match[0]
    return None


def with_instruction(statement, text):
    start, end = statement.instruction.start(1), statement.instruction.end()
    return statement.text[:start] + text + statement.text[end:]


def replaced(statement, text):
    if statement.once:  # The loop's own directives go with its text.
        text = "\n" + statement.location.directives + text
    return statement.start, statement.end, text


def weaker_opcodes(opcode):
    """(name, opcode) for each way to weaken this one by a step."""
    if re.match(r"mbarrier\.(arrive|try_wait|test_wait)", opcode) and not re.search("release|acquire|relaxed", opcode):
        yield "relaxed", opcode.replace(".shared", ".relaxed.cta.shared")
    elif re.fullmatch(r"barrier\.cluster\.arrive(\.aligned)?", opcode):
        yield "relaxed", opcode.replace("arrive", "arrive.relaxed")
    elif not opcode.startswith(("fence", "barrier.cluster.wait")):
        yield "relaxed", re.sub("release|acquire", "relaxed", opcode)
        yield "only-acquire", opcode.replace("acq_rel", "acquire")
        yield "only-release", opcode.replace("acq_rel", "release")

    if re.match(r"(atom|red)\.(?!.*\.(cta|cluster|gpu|sys)\b)", opcode):
        yield "block-scope", opcode.replace(".", ".cta.", 1)
    elif not re.search("mbarrier_init|proxy|sync_restrict|^barrier|^tcgen05", opcode):
        yield "block-scope", re.sub(r"\.(cluster|gpu|gl|sys)\b", ".cta", opcode)

    if opcode == "cp.async.bulk.wait_group":
        yield "only-read", opcode + ".read"
    yield "other-space", re.sub(r"(?<=^fence\.proxy\.async\.).*", other_space, opcode)


def other_space(match):
    return "shared::cta" if match[0] == "global" else "global"


def weakened(statement):
    """The statement's text, for each name of a way to weaken it."""
    opcode, operands = statement.instruction.groups()
    texts = {name: with_instruction(statement, weaker + operands)
             for name, weaker in weaker_opcodes(opcode) if weaker != opcode}

    if "wait_group" in opcode:
        texts["one-more"] = with_instruction(statement, f"{opcode} {int(operands, 0) + 1}")
    elif re.match(r"(bar|barrier)\.sync", opcode) and operands.strip() == "0":
        texts["warp-only"] = with_instruction(statement, "bar.warp.sync -1")
    elif statement.text.startswith("bar.warp.sync"):
        texts["half-mask"] = HALF_OF_THE_MASK.format(operands)
        texts["vote"] = VOTE.format(operands)
    return texts


class Function:
    def __init__(self, name, statements):
        self.name = name
        self.statements = statements
        self.mentions = collections.Counter(register for each in statements for register in each.registers)
        self.definitions = collections.Counter(register for each in statements for register in each.results)
        self.branches_to = collections.Counter(each.target for each in statements if each.target)

    def result_is_used(self, statement):
        return any(self.mentions[register] > 1 for register in statement.results)

    def removed(self, statement):
        """The text that is left of a statement, or None if it is not one to remove."""
        if re.match(r"mbarrier\.(try|test)_wait", statement.opcode):
            return with_instruction(statement, f"setp.eq.u32 {statement.instruction[2].split(',')[0]}, 0, 0")
        if statement.once:
            return statement.once if self.result_is_used(statement) else ""
        if WAITS_AND_FENCES.match(statement.opcode):
            return with_instruction(statement, "").replace(";", "", 1) if statement.text[0] == "{" else ""
        return None

    def is_closed(self, run):
        """Whether control enters and leaves these statements only at their ends."""
        branches = collections.Counter(each.target for each in run if each.target)
        labels = {each.label for each in run if each.label}
        return labels >= set(branches) and all(branches[label] == self.branches_to[label] for label in labels)

    def neighbour(self, statement, step):
        """The statements to pass, nearest first: the next source line that uses or orders memory, and any branch or
        loop that it is in. None if there is no such place that is reached just as often."""
        index = self.statements.index(statement)
        ahead = self.statements[index + 1:] if step > 0 else self.statements[:index][::-1]
        run, found, first = [], None, None

        for each in ahead:
            if LEAVES.match(each.opcode or each.text):
                break
            if each.instruction and found and (site_name(each) or each.location.own_lines != first.location.own_lines):
                break

            run.append(each)
            if each.instruction:
                first = first or each
                found = None
            if first and not found and self.is_closed(run):
                found = list(run)
                if site_name(first):
                    break
        return found

    def operands_for(self, statement, run):
        """The statements of the run above it that it needs, or None if they cannot be repeated earlier."""
        needed = statement.registers - statement.results
        copies = []
        for each in run:
            if each.results & needed:
                is_pure = each.text[0] != "@" and all(ONLY_COMPUTES.match(match[1]) for match in each.instructions)
                if not is_pure or any(self.definitions[register] > 1 for register in each.results):
                    return None
                needed |= each.registers
                copies.insert(0, each)
        return copies

    def moved(self, statement, step):
        """(edits, the accesses that it passes), or None if it cannot be moved that way."""
        run = self.neighbour(statement, step)
        if not run or self.result_is_used(statement):
            return None

        if step > 0:
            copies = None if any(each.results & statement.registers for each in run) else []
        else:
            copies = self.operands_for(statement, run)
        if copies is None:
            return None

        last = run[-1]
        place = last.end if step > 0 else last.start
        text = "".join(each.text for each in [*copies, statement])
        text = f"\n{statement.location.directives}{text}\n{last.location.directives}"
        return [(place, place, text), (statement.start, statement.end, "")], [each for each in run if each.instruction]

    def sites(self):
        """The copies of each site, by its name. Sites of one kind are numbered in the source's order."""
        copies = collections.defaultdict(list)
        for index, statement in enumerate(self.statements):
            if kind := site_name(statement):
                place = statement.location.chain if statement.location.line else ((0, 0, index),)
                copies[place, kind].append(statement)

        counts = collections.Counter()
        for (_, kind), statements in sorted(copies.items()):
            counts[kind] += 1
            yield f"{kind}-{counts[kind]}", statements

    def removal(self, statements):
        return [replaced(each, text) for each in statements if (text := self.removed(each)) is not None]

    def changes(self, copies, swaps):
        """(name, description, edits) for each mutant of one site."""
        yield "remove", "removed", self.removal(copies)

        for name in weakened(copies[0]):
            edits = [replaced(each, weakened(each)[name]) for each in copies if name in weakened(each)]
            yield name, "weakened", edits

        for name, step in ("up", -1), ("down", 1):
            moves = [move for each in copies if (move := self.moved(each, step))]
            if not moves:
                continue

            # Swapping two neighbours is one mutant, whichever of them moves. Swapping two alike is none.
            passed = moves[0][1]
            swap = frozenset([copies[0], *passed])
            if swap not in swaps and [each.text for each in passed] != [copies[0].text]:
                swaps.add(swap)
                opcodes = ", ".join(dict.fromkeys(each.opcode for each in passed))
                yield name, f"moved {name} past {opcodes}", [edit for edits, _ in moves for edit in edits]

    def mutants(self):
        swaps = set()
        calls = collections.defaultdict(list)
        for site, copies in self.sites():
            calls[copies[0].location.own_lines].append((site, copies))
            for name, description, edits in self.changes(copies, swaps):
                if edits:
                    yield Mutant(f"{self.name}/{site}/{name}", self.name, copies[0], description, edits)

        # A call such as grid.sync() has several sites, and is also removed as a whole.
        for lines, sites in calls.items():
            if lines != (0,) and 1 < len(sites) <= MOST_SITES_IN_A_CALL:
                statements = [each for _, copies in sites for each in copies]
                edits = self.removal(statements)
                edits += [replaced(each, "") for each in statements if each.opcode.startswith("barrier.cluster.arrive")]
                if len(edits) > 1:
                    name = f"{self.name}/{sites[0][0]}/remove-call"
                    yield Mutant(name, self.name, statements[0], "removed with the rest of its call", edits)


def mutants_of(module):
    return [mutant for name, statements in module.functions.items() for mutant in Function(name, statements).mutants()]
