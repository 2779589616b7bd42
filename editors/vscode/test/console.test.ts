// The debug console's choice between an expression and a command.
import assert from "node:assert/strict";
import { type Client, test, testWithGdb } from "./client";
import { firstStop, letters } from "./programs";

const failingExpressions = [
    ...["k * TILE", "r * N", "r *N", "r -1", "r (1)", "c + 1", "c +1", "n - 1", "s * 2", "q < 3", "d & 1", "u +1"],
    ...[
        "p - 1",
        "p * 2",
        "p/2",
        "x + 1",
        "x/2",
        "x/2 + 1",
        "b +1",
        "b *x",
        "k ++",
        "k TILE",
        "r/2 3",
        "r and c",
        "j or k",
    ],
    ...["s[0]", "s [0]", "b->x", "b ->x", "d[i]", "k == 1", "k = 1", "r += 1", "k ? 1 : 2", "r , c", "k\n* 2"],
    ...["k", "r", "c", "n", "s", "q", "d", "u", "b", "p", "x", "rc", "del", "dis", "ki"],
    ...["start", "start + 1", "start -1", "run * 2", "kill + 1", "finish - start", "next + 1", "lanes - 1"],
];

async function assertNothingRuns(client: Client): Promise<void> {
    const { line } = await client.frame();
    const breakpoints = await client.command("info breakpoints");
    for (const expression of failingExpressions) {
        // gdb finds a value for some of these, among the C library's own variables.
        assert.doesNotMatch(await client.command(expression).catch(() => ""), /^\$\d+ =|lane/, expression);
    }

    assert.deepEqual([client.events("continued"), client.events("terminated")], [[], []]);
    assert.deepEqual([(await client.frame()).line, await client.command("info breakpoints")], [line, breakpoints]);
}

test("an expression that fails in a kernel never runs as a command", async (client) => {
    await client.runTo(letters, "@outside");
    await assertNothingRuns(client);
    for (const expression of failingExpressions) {
        await assert.rejects(client.command(expression), /\w/, expression);
    }
    await assert.rejects(client.command("n"), /No symbol "n"[^]*command "next".*backquote/);
    assert.deepEqual([await client.command("step"), await client.command("step * 3")], ["2", "6"]);
});

testWithGdb("nor does one that fails in host code, where gdb has commands of its own", async (client) => {
    await client.runTo(letters, "@launch");
    await assertNothingRuns(client);
    await assert.rejects(client.command("k * TILE"), /No symbol "k"/);
    await assert.rejects(client.value("nope + 1"), /No symbol "nope"/);
    assert.equal(await client.command("output 6 * 7"), "42");
});

test("what can only be a command is one, though the program has its name", async (client) => {
    await client.runTo(letters, "@outside", "i == 5");
    await client.move("evaluate", { expression: "n 1", context: "repl" });
    for (const [command, answer] of [
        ["p i", /= 5$/],
        ["p -i", /= -5$/],
        ["p *&out[5]", /= 10$/],
        ["p (char)65", /'A'/],
        ["p/x out[5]", /= 0xa$/],
        ["p /x out[5]", /= 0xa$/],
        ["print - i", /= -5$/],
        ["print/x", /= 0xfffffffb$/],
        ["x/1dw &out[5]", /10$/],
        ["i args", /^out = /],
        ["bt", /^#0 .*letters/],
        [`b ${letters.source}:${letters.line("@outside")} if i < 0`, /Breakpoint 2/],
        [`list ${letters.source}:${letters.line("@launch")}`, /letters<<</],
    ] as const) {
        assert.match(await client.command(command), answer, command);
    }

    await client.command("d 2");
    assert.doesNotMatch(await client.command("i b"), /i < 0/);
    for (const expression of ["`n", "-exec n", "next"]) {
        assert.equal((await client.move("evaluate", { expression, context: "repl" })).reason, "step", expression);
    }
});

test("a lone abbreviation is a command in a program that has no such name", async (client) => {
    await client.runTo(firstStop, "@scale");
    await client.move("evaluate", { expression: "n", context: "repl" });
    assert.equal((await client.frame()).line, firstStop.line("@store"));
    await client.command("c");
    await client.take("terminated");
    assert.equal(client.output("stdout"), firstStop.expected);
});
