// The history of the whole run: past launches, a value's write and explanation, and comparisons.
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import type { WhyNode } from "../src/protocol";
import { type Client, test, testOnStandIn, testWithGdb } from "./client";
import { manyLaunches as program } from "./programs";

/** The sum of the changes that the program's first launches make to cell 17. */
function cellAfter(launches: number): string {
    return String([1, 1, 1, -1000, 1, 1].slice(0, launches).reduce((sum, change) => sum + change, 0));
}

async function whereabouts(client: Client): Promise<object> {
    const { launch, isPast, thread } = await client.ask("warpstep/focus", {});
    return { launch, isPast, thread: thread[0], line: (await client.frame()).line };
}

/** Opens nodes, nearest first, until one has such a label. */
async function findNode(client: Client, root: WhyNode, label: RegExp): Promise<WhyNode> {
    const nodes = [root];
    for (const { node, generation, canOpen } of nodes) {
        const { inputs } = canOpen ? await client.ask("warpstep/whyInputs", { node, generation }) : { inputs: [] };
        const found = inputs.find((input) => label.test(input.label));
        if (found) {
            return found;
        }
        nodes.push(...inputs);
    }
    return assert.fail(`No node is ${label.source}: ${nodes.map((node) => node.label).join("; ")}`);
}

test("motions cross launches, and the past says what it is and cannot be changed", async (client) => {
    await client.runTo(program, "@twice");
    const stale = await client.variable(["Locals"]);
    await client.breakAt(program.source, { line: program.line("@relax"), condition: "i == 17" });
    assert.equal((await client.move("reverseContinue")).description, "At the start of history");

    assert.equal((await client.move("reverseContinue")).description, "In the past: launch 6");
    assert.deepEqual(await whereabouts(client), { launch: 6, isPast: true, thread: 17, line: program.line("@relax") });
    assert.equal(await client.value("cells[i]"), cellAfter(5));
    await assert.rejects(client.children(stale), /not one of this stop's/);
    const { threads } = (await client.threadsRequest()).body;
    assert.deepEqual(threads, [{ id: 1, name: "GPU (0,0,0) (17,0,0), in the past: launch 6" }]);
    assert.equal((await client.frames()).find(({ name }) => name === "main")?.line, program.line("@launch"));

    const { variablesReference } = await client.variable(["Locals"]);
    const { memoryReference = "", presentationHint } = await client.variable(["Arguments", "cells"]);
    assert.deepEqual(presentationHint?.attributes, ["readOnly"]);
    await assert.rejects(client.setVariableRequest({ variablesReference, name: "i", value: "1" }), /read-only/);
    await assert.rejects(client.send("setExpression", { expression: "cells[0]", value: "1" }), /read-only/);
    await assert.rejects(client.send("writeMemory", { memoryReference, data: "AQ==" }), /read-only/);

    await client.move("stepBack");
    assert.equal((await client.frame()).line, program.line("@change"));
    assert.match(
        (await client.move("evaluate", { expression: "goto launch 4", context: "repl" })).description ?? "",
        /4$/,
    );
    for (const launch of [4, 5, 6]) {
        await client.move("continue");
        assert.equal(await client.value("cells[i]"), cellAfter(launch - 1));
    }

    await client.move("continue");
    assert.equal((await client.ask("warpstep/focus", {})).isPast, false);
    assert.equal((await client.variable(["Arguments", "in"])).presentationHint, undefined);
    assert.equal(await client.finish(), 0);
    assert.equal(client.output("stdout"), `${2 * Number(cellAfter(6))}, not 12\n`);
});

testWithGdb("from the host, a comparison and a buffer's write lead into the past, and back", async (client) => {
    await client.runTo(program, "@report");
    const comparison = await client.ask("warpstep/compare", { expression: "result", reference: "expected" });
    assert.equal(comparison.verdicts, `${"=".repeat(17)}d${"=".repeat(14)}`);
    assert.deepEqual([comparison.columns, comparison.differing, comparison.references[17]], [8, 1, 12]);
    assert.match(comparison.findings, new RegExp(`editor.cu:${program.line("@twice")}`));
    const loose = await client.ask("warpstep/compare", { expression: "result", reference: "expected", atol: 3000 });
    assert.equal(loose.differing, 0);
    await assert.rejects(client.ask("warpstep/compare", { expression: "result", reference: "no.npy" }), /no\.npy/);

    const { rows } = await client.ask("warpstep/launches", {});
    assert.deepEqual(
        rows.filter(({ range }) => range).map(({ range }) => range),
        [
            { first: 1, last: 6 },
            { first: 7, last: 7 },
        ],
    );
    assert.deepEqual([rows[0]?.line, rows.at(-1)?.line], [program.line("@clear"), program.line("@copy")]);
    assert.equal((await client.ask("warpstep/launches", { first: 2, last: 4 })).rows.length, 3);
    await assert.rejects(client.ask("warpstep/goto", { launch: 8 }), /8/);

    assert.equal((await client.ask("warpstep/origin", { expression: "cells[17]" })).moved, false);
    const { anchor = "", isGlobal } = await client.ask("warpstep/array", { expression: "result", withAnchor: true });
    assert.equal(isGlobal, false);
    for (const thread of [17, 3]) {
        await client.move("warpstep/origin", {
            expression: `${anchor}[${thread}]`,
            allLaunches: true,
            fromPresent: true,
        });
        assert.deepEqual(await whereabouts(client), { launch: 7, isPast: true, thread, line: program.line("@twice") });
    }
    await client.move("warpstep/origin", { expression: "in[17]", allLaunches: true });
    assert.deepEqual(await whereabouts(client), { launch: 6, isPast: true, thread: 17, line: program.line("@relax") });
    const current = (await client.ask("warpstep/launches", {})).rows.filter(({ isCurrent }) => isCurrent);
    assert.deepEqual(
        current.map(({ range }) => range),
        [{ first: 1, last: 6 }],
    );

    await client.move("warpstep/goto", { present: true });
    assert.equal((await client.frame()).line, program.line("@report"));
    assert.equal(await client.value("expected[2][1]"), "12");
});

test("an explanation opens node by node, also in the console, and lasts until a value is changed", async (client) => {
    await client.runTo(program, "@twice", "i == 17");
    const root = await client.ask("warpstep/why", { expression: "in[i]" });
    assert.deepEqual([root.label, root.line], [`in[i] = ${cellAfter(6)}`, program.line("@relax")]);
    const cause = await findNode(client, root, /^change = -1000$/);
    assert.equal(client.events("stopped").length, 1);

    await client.move("warpstep/goto", { node: cause.node, generation: cause.generation });
    assert.deepEqual(await whereabouts(client), { launch: 4, isPast: true, thread: 17, line: program.line("@change") });
    await client.move("warpstep/goto", { present: true });

    const { body } = await client.evaluateRequest({ expression: "why in[i]", context: "repl" });
    assert.match(body.result, /-1000/);
    const inputs: Dap.Variable[] = await client.children(body);
    assert.ok(inputs.some(({ value, variablesReference }) => value.includes("launch") && variablesReference));

    await client.send("setExpression", { expression: "out[0]", value: "1" });
    await client.ask("warpstep/why", { expression: "in[0]" });
    await assert.rejects(client.ask("warpstep/whyInputs", root), /Ask again/);
});

test("a filter stops at the end of each launch", async (client) => {
    await client.open({ program: program.path });
    await client.setExceptionBreakpointsRequest({ filters: ["launch-end"] });
    await client.move("configurationDone");
    await client.move("continue");
    assert.equal((await client.ask("warpstep/launches", {})).rows.at(-1)?.range?.last, 2);

    await client.setExceptionBreakpointsRequest({ filters: [] });
    assert.equal(await client.finish(), 0);
});

testOnStandIn("a real GPU without history offers to run again to a write", async (client) => {
    await client.runTo(program, "@twice", "i == 17", { device: "gpu" });
    const query = { expression: "in[i]", allLaunches: true };
    const { moved, canRerun } = await client.ask("warpstep/origin", query);
    assert.deepEqual([moved, canRerun], [false, true]);

    await client.move("warpstep/origin", { ...query, rerun: true });
    assert.deepEqual(await whereabouts(client), { launch: 6, isPast: true, thread: 17, line: program.line("@relax") });
});

testOnStandIn("the launch key runHistory keeps a real GPU's history", async (client) => {
    await client.runTo(program, "@twice", undefined, { device: "gpu", runHistory: true });
    assert.deepEqual(await client.ask("warpstep/history", {}), { canRerun: false });
    await client.move("warpstep/goto", { launch: 5 });
    assert.equal(await client.value("cells[17]"), cellAfter(4));
});
