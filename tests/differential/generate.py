"""Writes seeded random kernels, and a twin for the host that prints every variable before every statement.

Both come from one text, which has a placeholder wherever the host's twin reports. Lines therefore have the same numbers
in both."""

import dataclasses
import random
import re

THREADS = 4
INTEGERS = ["int", "int", "int", "int", "unsigned", "short", "unsigned char", "long long"]
SCALARS = INTEGERS + ["bool", "bool", "float", "double"]
MEMBERS = {"a": "int", "b": "float", "c": "short"}
PRELUDE = ["struct P { int a; float b; short c; };"]
PLACEHOLDER = re.compile(r"«(\d+)([;,])»")


@dataclasses.dataclass
class Variable:
    name: str
    parts: dict  # The scalars that it is made of, each as an expression with its type.
    writable: bool = True
    is_plain_int: bool = False


@dataclasses.dataclass
class Point:
    """A moment at which a debugger may stop. It must stop there if the statement has an effect that nvcc keeps."""
    line: int
    kernel: int
    in_kernel: bool  # It is not in a helper or a lambda.
    is_start: bool  # It is not a return to the line, as a loop makes.
    is_required: bool
    expressions: list


def scalar(name, kind, writable=True):
    return Variable(name, {name: kind}, writable, kind == "int")


def struct(name):
    return Variable(name, {f"{name}.{member}": kind for member, kind in MEMBERS.items()})


class Writer:
    def __init__(self):
        self.lines = list(PRELUDE)
        self.points = []
        self.seeds = []

    # Text

    def add(self, text):
        self.lines.append("  " * (len(self.scopes) - 1) + text)

    def visible(self):
        return list({variable.name: variable for scope in self.scopes for variable in scope}.values())

    def point(self, ending=";", required=False, start=True):
        expressions = [part for variable in self.visible() for part in variable.parts]
        self.points.append(Point(len(self.lines) + 1, self.seed, self.in_kernel, start, required, expressions))
        return f"«{len(self.points) - 1}{ending}»"

    def again(self, required=False):
        return self.point(",", required, start=False)

    def statement(self, text, required=False):
        self.add(self.point(required=required) + text)

    # Expressions

    def parts(self, writable=False, without=None):
        return [(part, kind) for variable in self.visible() for part, kind in variable.parts.items()
                if variable.name != without and (variable.writable or not writable)]

    def operand(self, without=None):
        if self.random.random() < 0.15:
            return str(self.random.randrange(1, 20))
        part, kind = self.random.choice(self.parts(without=without))
        return f"(int){part}" if kind in ("float", "double", "long long", "unsigned") else part

    def integer(self, without=None):
        a, b, c = (self.operand(without) for _ in range(3))
        return self.random.choice([
            a, f"{a} + {b}", f"{a} + {b}", f"{a} - {b}", f"({a} & 255) * 3 + {b}", f"({a} ^ {b}) + {c}",
            f"({a} >> 1) + {b}", f"{a} % 7 + {b}", f"({self.condition(without)} ? {a} : {b})"])

    def condition(self, without=None):
        a, b = self.operand(without), self.operand(without)
        return self.random.choice([f"({a} + t) & 1", f"{a} < {b} + t", f"{a} > {b}", f"({a} & 3) != t",
                                   f"{a} > 2 && ({b} & 1)", f"t == 1 || {a} == {b}"])

    def value(self, kind, without=None):
        if kind == "bool":
            return self.condition(without)
        if kind in ("float", "double"):
            return f"(({self.integer(without)}) & 63) * 0.5f"
        return self.integer(without)

    def laps(self):
        return self.random.choice([f"({self.operand()} & 1) + 1", "(t & 1) + 1", "2", f"({self.operand()} + t) & 3"])

    # Declarations

    def fresh_name(self, stem):
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def new_name(self):
        """One name in five hides a variable of an outer block."""
        own = {variable.name for variable in self.scopes[-1]} | self.reserved
        outer = [variable.name for variable in self.visible() if variable.name not in own and variable.name[0] == "v"]
        if outer and self.random.random() < 0.2:
            return self.random.choice(outer)
        return self.fresh_name("v")

    def declare(self, text, *variables):
        self.statement(text)
        self.scopes[-1].extend(variables)

    def declare_scalar(self):
        name, kind = self.new_name(), self.random.choice(SCALARS)
        self.declare(f"{kind} {name} = {self.value(kind, name)};", scalar(name, kind))

    def declare_constant(self):
        name = self.new_name()
        kind, value = self.random.choice([("int", self.random.randrange(-5, 300)), ("float", "2.5f"),
                                          ("int", self.integer(name)), ("long long", 1 << 40)])
        self.declare(f"const {kind} {name} = {value};", Variable(name, {name: kind}, writable=False))

    def declare_two(self):
        first, second = self.fresh_name("v"), self.fresh_name("v")
        self.declare(f"int {first} = {self.integer()}, {second} = {first} + {self.operand()};",
                     scalar(first, "int"), scalar(second, "int"))

    def declare_then_assign(self):
        name = self.fresh_name("v")
        self.statement(f"int {name};")
        self.statement(f"if ({self.condition()})")
        self.add(f"  {{ {self.point()}{name} = {self.integer()}; }}")
        self.add("else")
        self.add(f"  {{ {self.point()}{name} = {self.integer()}; }}")
        self.scopes[-1].append(scalar(name, "int"))

    def struct_value(self):
        return f"P{{(int)({self.integer()}), {self.value('float')}, (short)({self.integer()})}}"

    def declare_struct(self):
        name = self.fresh_name("s")
        self.declare(f"P {name} = {self.struct_value()};", struct(name))

    def declare_array(self):
        name = self.fresh_name("a")
        self.declare(f"int {name}[2] = {{(int)({self.integer()}), (int)({self.integer()})}};",
                     Variable(name, {f"{name}[0]": "int", f"{name}[1]": "int"}))

    def writable_int(self):
        return self.random.choice([part for part, kind in self.parts(writable=True) if kind == "int"] + ["out[t]"])

    def declare_reference(self):
        name = self.fresh_name("r")
        self.declare(f"int &{name} = {self.writable_int()};", scalar(name, "int"))

    def declare_pointer(self):
        name = self.fresh_name("p")
        self.declare(f"int *{name} = &{self.writable_int()};", Variable(name, {f"{name}[0]": "int"}))

    # Simple statements

    def assign(self):
        part, kind = self.random.choice(self.parts(writable=True))
        forms = [f"{part} = {self.value(kind)};"]
        if kind in INTEGERS:
            forms += [f"{part} += {self.integer()};", f"{part} ^= {self.operand()};", f"{part}++;", f"--{part};",
                      f"{part} = {self.random.randrange(10)};"]
        elif kind != "bool":
            forms.append(f"{part} = {part} * 0.5f + ({self.operand()} & 7);")
        self.statement(self.random.choice(forms))

    def swap(self):
        first, second, spare = self.writable_int(), self.writable_int(), self.fresh_name("v")
        self.declare(f"int {spare} = {first};", scalar(spare, "int"))
        self.statement(f"{first} = {second};")
        self.statement(f"{second} = {spare};")

    def store(self):
        self.statement(f"out[t] += {self.integer()};", required=True)

    def use_variables(self):
        """Real code reads most of its variables in the end. The rest are left for nvcc to drop."""
        parts = [f"(int){part}" for variable in self.scopes[-1] for part in variable.parts
                 if self.random.random() < self.use_rate]
        self.statement(f"out[t] += {' + '.join(parts or ['1'])};", required=True)

    def call(self):
        if not self.helpers:
            return self.assign()
        name, second = self.random.choice(self.helpers)
        arguments = {"int": self.integer, "int &": self.writable_int, "P": self.struct_value}
        call = f"{name}(out, t, {self.integer()}, {arguments[second]()})"
        self.statement(f"{self.writable_int()} = {call};", required=True)

    # Compound statements

    def block(self, header, *variables, footer=lambda: "}", last=lambda: None):
        self.add(header + " {")
        self.scopes.append(list(variables))
        outer_reserved, self.reserved = self.reserved, {variable.name for variable in variables}
        self.statements(self.random.randrange(1, 4))
        self.use_variables()
        last()
        self.reserved = outer_reserved
        self.scopes.pop()
        self.add(footer())

    def branch(self):
        self.block(f"{self.point()}if ({self.condition()})")
        if self.random.random() < 0.5:
            self.block("else")

    def plain_block(self):
        self.block("")

    def leave_early(self):
        if self.random.random() < 0.4:
            self.statement(f"if ({self.condition()})")
            self.add(f"  {{ {self.point()}{self.random.choice(['break', 'continue'])}; }}")
            self.store()

    def for_loop(self):
        name, start = self.fresh_name("i"), self.point()
        counter = scalar(name, "int", writable=False)
        first, test, advance = self.random.choice([("0", f"{name} < {self.limit()}", f"{name}++"),
                                                   (self.laps(), f"{name} > 0", f"--{name}"),
                                                   ("1", f"{name} < 4", f"{name} *= 2")])
        self.scopes.append([counter])
        header = f"{start}for (int {name} = {first}; {self.again(True)}{test}; {self.again()}{advance})"
        self.scopes.pop()
        self.block(header, counter, last=self.leave_early)

    def limit(self):
        return self.random.choice(["2", "(t & 1) + 1", "t - 1"])

    def range_loop(self):
        self.declare_array()
        array, name = self.scopes[-1][-1].name, self.fresh_name("e")
        header_line = len(self.lines) + 1
        self.block(f"{self.point()}for (int {name} : {array}) {{", scalar(name, "int"),
                   footer=lambda: f"}} {self.return_to(header_line)}}}")

    def return_to(self, line):
        placeholder = self.point(start=False)
        self.points[-1].line = line
        return placeholder

    def counter(self, value):
        name = self.fresh_name("i")
        self.declare(f"int {name} = {value};", scalar(name, "int", writable=False))
        return name

    def while_loop(self):
        first, test = self.random.choice([(self.laps(), "{}-- > 0"), (self.laps(), "--{} >= 0"),
                                          (f"4 << ({self.operand()} & 1)", "({} >>= 1) > 1"), ("t & 1", "{}++ < 2")])
        name = self.counter(first)
        self.block(f"{self.point()}while ({self.again(True)}{test.format(name)})", last=self.leave_early)

    def do_loop(self):
        name = self.counter(self.laps())
        self.block(f"{self.point()}do", footer=lambda: f"}} while ({self.point(',')}--{name} > 0);",
                   last=self.leave_early)

    def endless_loop(self):
        name = self.counter("0")

        def leave():
            self.statement(f"if (++{name} > (t & 1))")
            self.add(f"  {{ {self.point()}break; }}")

        self.block(f"{self.point()}while ({self.again()}true)", last=leave)

    def switch(self):
        self.statement(f"switch (({self.operand()} + t) & 3) {{")
        for label in ("case 0:", "case 2:", "default:"):
            self.block(label, last=lambda: self.statement("break;" if self.random.random() < 0.7 else ";"))
        self.add("}")

    def lambda_and_call(self):
        name, capture = self.fresh_name("f"), self.random.choice(["&", "="])
        captured = self.random.choice([variable for variable in self.visible() if variable.name != "t"])
        inner = dataclasses.replace(captured, writable=captured.writable and capture == "&")

        # A breakpoint here would also stop at the lambda's calls, so only steps are compared.
        self.add(f"{self.point(start=False)}auto {name} = [{capture}](int x) {{")

        outside = self.scopes, self.in_kernel
        self.scopes = [[]] * len(self.scopes) + [[scalar("t", "int", False), inner, scalar("x", "int")]]
        self.in_kernel = False
        self.statement(f"x += {' + '.join(f'(int){part}' for part in inner.parts)};")
        self.assign()
        self.store()
        self.statement(f"return (int)({self.integer()});")
        self.add(self.point() + "};")
        self.scopes, self.in_kernel = outside

        self.statement(f"{self.writable_int()} = {name}({self.integer()});", required=True)

    def statements(self, count):
        simple = [self.declare_scalar] * 6 + [self.assign] * 8 + [self.store] * 3 + [self.call] * 2 + [
            self.declare_constant, self.declare_constant, self.declare_two, self.declare_then_assign,
            self.declare_struct, self.declare_array, self.declare_reference, self.declare_pointer, self.swap]
        compound = [self.branch] * 4 + [self.for_loop, self.while_loop] * 2 + [
            self.do_loop, self.endless_loop, self.range_loop, self.switch, self.plain_block, self.lambda_and_call]
        for _ in range(count):
            nests = len(self.scopes) <= self.deepest and self.random.random() < 0.35
            self.random.choice(compound if nests else simple)()

    # Functions

    def function(self, header, variables, statement_count):
        self.scopes, self.reserved = [[]], set()
        self.add(f"{header} {{")
        self.scopes.append(variables)
        if self.in_kernel:
            self.declare("int t = threadIdx.x;", scalar("t", "int", writable=False))
        self.statements(statement_count)
        self.use_variables()

    def helper(self):
        name, second = self.fresh_name(f"helper{self.seed}_"), self.random.choice(["int", "int &", "P"])
        inlining = self.random.choice(["", "__forceinline__ ", "__forceinline__ "])
        last = struct("y") if second == "P" else scalar("y", "int")
        parameters = [scalar("t", "int", False), scalar("x", "int"), last]
        self.in_kernel, self.deepest = False, 2
        self.function(f"__device__ {inlining}int {name}(int *out, int t, int x, {second} y)", parameters, 2)
        self.statement(f"return {self.integer()};")
        self.lines.append("}")
        self.helpers.append((name, second))

    def kernel(self, seed):
        self.random, self.seed, self.name_count, self.helpers = random.Random(seed), seed, 0, []
        self.use_rate = self.random.choice([1, 0.9, 0.5])
        for _ in range(self.random.randrange(3)):
            self.helper()

        self.in_kernel, self.deepest = True, 3
        self.function(f"__global__ void kernel{seed}(int *out, int n)", [scalar("n", "int")], 9)
        self.scopes = [[]]
        self.add(self.point() + "}")
        self.seeds.append(seed)


class Program:
    """One source file, with a kernel for each seed. It runs the kernel whose seed is its argument."""

    def __init__(self, seeds):
        writer = Writer()
        for seed in seeds:
            writer.kernel(seed)
        self.seeds, self.points = writer.seeds, writer.points
        self.text = "\n".join(writer.lines) + "\n"

    def device_source(self):
        launches = "".join(f"  if (seed == {seed}) kernel{seed}<<<1, {THREADS}>>>(out, 5);\n" for seed in self.seeds)
        return PLACEHOLDER.sub("", self.text) + f"""
int main(int, char **arguments) {{
  int *out, seed = atoi(arguments[1]);
  cudaMalloc(&out, {4 * THREADS});
  cudaMemset(out, 0, {4 * THREADS});
{launches}  return cudaDeviceSynchronize();
}}
"""

    def host_source(self):
        def report(match):
            expressions = self.points[int(match[1])].expressions
            return f"report({', '.join([match[1], *expressions])}){match[2]} "

        calls = "".join(f"    kernel{seed}(out{seed}, 5);\n" for seed in self.seeds)
        outputs = "".join(f"  int out{seed}[{THREADS}] = {{}};\n" for seed in self.seeds)
        return f"""#include <cstdio>
#define __device__
#define __global__
#define __forceinline__
struct {{ int x; }} threadIdx;
template <class... T> void report(int point, T... values) {{
  printf("%d %d", point, threadIdx.x);
  (printf(" %.20Lg", (long double)values), ...);
  printf("\\n");
}}
{PLACEHOLDER.sub(report, self.text)}
int main() {{
{outputs}  for (threadIdx.x = 0; threadIdx.x < {THREADS}; threadIdx.x++) {{
{calls}  }}
}}
"""
