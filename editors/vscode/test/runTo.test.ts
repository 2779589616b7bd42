// Run to Cursor, as the extension asks for it and as editors make it out of a breakpoint.
import assert from "node:assert/strict";
import { type Client, gpu, test, testWithGdb } from "./client";
import { firstStop, type Program, variables } from "./programs";

async function runTo(client: Client, program: Program, mark: string) {
    return client.move("warpstep/runTo", { source: { path: program.source }, line: program.line(mark) });
}

/** The line, and the thread's index in the grid. */
async function place(client: Client): Promise<[number, number]> {
    return [(await client.frame()).line, Number(await client.value("blockIdx.x * 64 + threadIdx.x"))];
}

async function focusOn(client: Client, block: number, thread: number): Promise<void> {
    await client.move("warpstep/focus", { block: [block, 0, 0], thread: [thread, 0, 0] });
}

test("it follows the thread into a call, out of it and past a barrier and other threads' hits", async (client) => {
    await client.runTo(variables, "@call");
    await focusOn(client, 2, 37);
    await runTo(client, variables, "@call");
    assert.deepEqual(await place(client), [variables.line("@call"), 165]);

    for (const mark of ["@member", "@publish", "@odd"]) {
        assert.equal((await runTo(client, variables, mark)).reason, "step");
        assert.deepEqual(await place(client), [variables.line(mark), 165]);
    }
    assert.equal((await runTo(client, variables, "@even")).description, "The thread finished");
    const odd = { source: { path: variables.source }, line: variables.line("@odd") };
    await assert.rejects(client.ask("warpstep/runTo", odd), /has finished/);
});

test("a line without code is refused, and nothing moves", async (client) => {
    await client.runTo(firstStop, "@scale");
    const source = { path: firstStop.source };
    await assert.rejects(client.ask("warpstep/runTo", { source, line: 2 }), /first_stop.cu:2 /);
    assert.deepEqual([(await client.frame()).line, client.events("continued")], [firstStop.line("@scale"), []]);
});

testWithGdb("it goes from the host into a kernel and back, and leaves no breakpoint", async (client) => {
    await client.runTo(firstStop, "@launch");
    const breakpoints = await client.command("info breakpoints");
    assert.equal((await runTo(client, firstStop, "@store")).threadId, gpu.threadId);
    await runTo(client, firstStop, "@report");
    assert.equal((await client.frame()).line, firstStop.line("@report"));
    assert.equal(await client.command("info breakpoints"), breakpoints);
});

test("a breakpoint that is added just before `continue` is reached by the thread in focus first", async (client) => {
    const kept = { line: variables.line("@call"), condition: "i == 0" };
    await client.runTo(variables, "@call", kept.condition);
    await focusOn(client, 0, 37);
    const [, added] = await client.breakAt(variables.source, kept, { line: variables.line("@odd") });
    assert.deepEqual((await client.move("continue")).hitBreakpointIds, [added?.id]);
    assert.deepEqual(await place(client), [variables.line("@odd"), 37]);

    // The other warp's hit is not lost.
    await client.move("continue");
    assert.deepEqual(await place(client), [variables.line("@odd"), 1]);
});

test("if that thread never gets there, the first one that does stops", async (client) => {
    await client.runTo(variables, "@call", "i == 133");
    await client.breakAt(variables.source, { line: variables.line("@even") });
    assert.equal((await client.move("continue")).reason, "breakpoint");
    assert.equal((await client.frame()).line, variables.line("@even"));
    assert.equal(await client.value("blockIdx.x"), "2");
    assert.equal(client.events("stopped").length, 2);
});
