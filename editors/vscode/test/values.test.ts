// Variables, expressions, memory, and the data behind the extension's views.
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import { gpu, test, testWithGdb } from "./client";
import { barriers, editor, firstStop, variables } from "./programs";

const thread133 = "blockIdx.x == 2 && threadIdx.x == 5";
const speedAfterFall = (i: number) => i - 9.5 * 0.5 + 0.25 * i;

test("each scope holds its variables, in each frame", async (client) => {
    await client.runTo(variables, "@fall_update", thread133);
    assert.deepEqual(await client.values(["Locals"]), { before: "133" });
    assert.deepEqual(await client.values(["Arguments", "p", "position"]), { x: "1", y: "2", z: "33.25" });
    assert.deepEqual(await client.values(["Locals", "neighbours"], 1), { "[0]": "132", "[1]": "134" });
    assert.deepEqual(await client.values(["Coordinates", "blockIdx"]), { x: "2", y: "0", z: "0" });
    assert.equal((await client.values(["Globals"])).gravity, "-9.5");
    assert.equal((await client.values(["Warp lanes", "before"]))["lane 31"], "159");
    assert.ok(Object.values(await client.values(["Registers"])).includes("133"));
    const tile = await client.variable(["Shared memory", "tile"], 1);
    assert.deepEqual([tile.type, tile.indexedVariables], ["float [64]", 64]);
    const phase = await client.variable(["Arguments", "particles", "[elements]", "[200]", "phase"], 1);
    assert.deepEqual([phase.value, phase.evaluateName], ["Phase::Gas", "particles[200].phase"]);
    assert.deepEqual((await client.frames())[1], await client.frame(1));
});

test("a block's barriers and its operations in flight have scopes of their own", async (client) => {
    await client.runTo(barriers, "@library_wait", undefined, { args: ["with_library_barrier"] });
    assert.deepEqual(await client.values(["Barriers"]), {
        loaded: "phase 0, 64 of 64 arrivals pending, 256 bytes pending (256 in flight)",
    });
    const inFlight = await client.values(["In flight"]);
    assert.match(
        inFlight["1: cp.async.bulk"] ?? "",
        /^writes 256 bytes at tile; .* completes with loaded; issued by thread 0/,
    );
    assert.match((await client.values(["Shared memory"])).loaded ?? "", /^<mbarrier: parity 0, 64 of 64 /);
});

test("hidden variables and members keep their own values, and every evaluateName gives its value", async (client) => {
    await client.runTo(editor, "@hidden");
    const locals = await client.values(["Locals"]);
    assert.deepEqual([locals.t, locals["t #2"]], ["100", "0"]);
    assert.equal((await client.variable(["Locals", "t #2"])).evaluateName, undefined);
    const object = await client.variable(["Locals", "object"]);
    const leaves = [];
    for (const member of await client.children(object)) {
        leaves.push(...(member.variablesReference ? await client.children(member) : [member]));
    }
    assert.deepEqual(
        leaves.map(({ value }) => value),
        ["1", "2", "1", String(0x3f800000)],
    );
    for (const { evaluateName = "", value } of leaves) {
        assert.equal(await client.value(evaluateName), value, evaluateName);
    }
});

test("a huge array comes by the page, or in folders for a client that does not page", async (client) => {
    await client.runTo(editor, "@tile");
    const huge = await client.variable(["Arguments", "huge"]);
    assert.equal(huge.indexedVariables, 2 ** 28);
    const page = await client.children(huge, { filter: "indexed", start: 2 ** 28 - 2, count: 100 });
    assert.deepEqual(
        page.map(({ value }) => value),
        ["66 'B'", "65 'A'"],
    );
    assert.deepEqual(await client.children(huge, { filter: "named" }), []);
    let last = huge;
    for (let depth = 0; depth < 3; depth++) {
        last = (await client.children(last)).at(-1) ?? assert.fail();
    }
    assert.deepEqual([last.evaluateName, last.value], [`huge[${2 ** 28 - 1}]`, "65 'A'"]);
});

test("the console takes commands and expressions; other contexts give the value alone", async (client) => {
    await client.runTo(variables, "@odd", thread133);
    assert.equal(await client.command("print p.id"), "$1 = 1133");
    assert.equal(await client.command("p p.id"), "$2 = 1133");
    assert.equal(await client.command("i + 1"), "134");
    assert.match(await client.command("p"), /^\{position = /);
    assert.match(await client.command("-exec info args"), /^dt = 0.5$/m);
    await assert.rejects(client.command("k"), /No symbol "k"/);
    await assert.rejects(client.command("brek 7"), /Did you mean "break"/);
    const hover = { expression: "p.id", context: "hover", format: { hex: true } };
    assert.equal((await client.evaluateRequest(hover)).body.result, "0x46d");
    await assert.rejects(client.value("next"), /No symbol "next"/);
    await assert.rejects(client.evaluateRequest({ expression: "speed = 1", context: "hover" }));
    await client.command("i = 7");
    assert.equal(await client.value("i"), "7");
    assert.equal(await client.value("speed"), String(speedAfterFall(133)));

    const completions = async (text: string, column = text.length + 1) => {
        const { targets } = (await client.completionsRequest({ text, column })).body;
        return targets.map(({ label, start = 0 }) => text.slice(0, start - 1) + label);
    };
    assert.deepEqual(await completions("1 + neigh + 2", 10), ["1 + neighbours"]);
    assert.deepEqual(await completions("p.ph"), ["p.phase"]);
    assert.deepEqual(await completions("backtr"), ["backtrace"]);
    assert.deepEqual(await completions("break fal"), ["break fall"]);
});

test("changed variables and memory reach the program's output", async (client) => {
    await client.runTo(firstStop, "@store");
    const { variablesReference } = await client.variable(["Locals"]);
    await assert.rejects(client.setVariableRequest({ variablesReference, name: "scaled", value: "1 +" }));
    const set = await client.setVariableRequest({ variablesReference, name: "scaled", value: "shift * 100" });
    assert.equal(set.body.value, "700");
    await client.take("invalidated");
    await client.ask("warpstep/focus", { thread: [1, 0, 0] });
    await client.stopped();
    await client.send("setExpression", { expression: "scaled", value: "-7" });
    await client.move("next");

    const { memoryReference = "" } = await client.variable(["Arguments", "out"]);
    const data = Buffer.from(new Int32Array([-1]).buffer).toString("base64");
    await client.send("writeMemory", { memoryReference, offset: 16, data });
    await assert.rejects(client.send("writeMemory", { memoryReference, offset: 18, data }), /Cannot write/);
    const read: Dap.ReadMemoryResponse = await client.send("readMemory", {
        memoryReference,
        offset: 8,
        count: 20,
    });
    assert.equal(read.body?.data, Buffer.from(new Int32Array([47, 17, -1]).buffer).toString("base64"));
    assert.deepEqual([BigInt(read.body.address), read.body.unreadableBytes], [BigInt(memoryReference) + 8n, 8]);
    await client.finish();
    assert.equal(client.output("stdout"), "707 0 47 17 -1\n");
});

test("the focus moves to any thread, and keeps its thread id", async (client) => {
    await client.runTo(variables, "@odd", thread133);
    const stop = await client.move("evaluate", { expression: "cuda thread (9,0,0)", context: "repl" });
    assert.deepEqual([stop.threadId, await client.value("i")], [gpu.threadId, "137"]);
    assert.match((await client.threadsRequest()).body.threads[0]?.name ?? "", /\(2,0,0\).*\(9,0,0\)/);
    const focus = await client.ask("warpstep/focus", { block: [3, 0, 0], thread: [40, 0, 0] });
    assert.deepEqual(
        [focus.kernel, focus.warp, focus.lane, (await client.stopped()).threadId],
        ["advance<64>", 1, 8, 1],
    );
    assert.equal(await client.value("blockIdx.x"), "3");
    await assert.rejects(client.ask("warpstep/focus", { block: [4, 0, 0] }), /no block \(4,0,0\)/);
});

test("lanes and the block's threads, at a divergent branch", async (client) => {
    await client.runTo(variables, "@odd", thread133);
    const { lanes, rows } = await client.ask("warpstep/lanes", { expressions: ["p.id", "nope"], locals: true });
    const numbers = [...Array(32).keys()];
    assert.deepEqual(
        lanes.map(({ active }) => active),
        numbers.map((lane) => lane % 2 === 1),
    );
    assert.deepEqual(
        rows[0]?.values,
        numbers.map((lane) => String(1128 + lane)),
    );
    assert.match(rows[1]?.error ?? "", /No symbol "nope"/);
    assert.equal(rows.find(({ expression }) => expression === "speed")?.values[5], String(speedAfterFall(133)));
    const { groups, threads } = await client.ask("warpstep/block", {});
    const { line, count, state } = groups[threads[5] ?? -1] ?? assert.fail();
    assert.deepEqual([threads.length, line, count, state], [64, variables.line("@odd"), 16, "active"]);
    assert.equal(groups[threads[4] ?? -1]?.state, "diverged");
});

test("an array's cells, and the write behind one", async (client) => {
    await client.runTo(editor, "@last");
    const tile = await client.ask("warpstep/array", { expression: "tile" });
    const cells = [...Array(32).keys()].map((t) => (t === 9 ? "nan" : t / 2));
    assert.deepEqual(tile, { rows: 4, columns: 8, total: 32, base: "tile", inner: [8], cells });
    const field = await client.ask("warpstep/array", { expression: "field", columns: 16 });
    assert.deepEqual([field.rows, field.cells[31], field.cells[32]], [3, 100 + "<".charCodeAt(0) + 2, "unwritten"]);
    await assert.rejects(client.ask("warpstep/array", { expression: "size" }), /array/);

    assert.equal((await client.ask("warpstep/origin", { expression: "field[40]" })).moved, false);
    await client.stopped();
    assert.equal((await client.ask("warpstep/origin", { expression: "tile[1][1]" })).moved, true);
    await client.stopped();
    assert.deepEqual([(await client.frame()).line, await client.value("threadIdx.x")], [editor.line("@tile"), "9"]);
});

testWithGdb("an array's anchor gives the same cells in any frame", async (client) => {
    await client.runTo(variables, "@result", thread133);
    const frameId = async (index: number) => ({ frameId: (await client.frame(index)).id });
    const { anchor = "", cells } = await client.ask("warpstep/array", { expression: "speeds", withAnchor: true });
    assert.deepEqual(cells.slice(250), [250, 251, 252, 253, 254, 255]);
    const onHost = await client.ask("warpstep/array", {
        expression: anchor,
        columns: 10,
        count: 256,
        ...(await frameId(1)),
    });
    assert.deepEqual([onHost.rows, onHost.cells], [26, cells]);

    const tile = await client.ask("warpstep/array", { expression: "tile", withAnchor: true });
    await client.move("warpstep/origin", { expression: `${tile.anchor}[40]` });
    await client.move("warpstep/origin", { expression: "speed" });
    assert.equal((await client.frame()).name, "fall");
    assert.equal(await client.value(`${tile.anchor}[5]`), String(speedAfterFall(133)));
});
