// Breakpoints and motions.
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import { type Client, gpu, test } from "./client";
import { editor, firstStop, Program, stops, variables } from "./programs";

const thread133 = "blockIdx.x == 2 && threadIdx.x == 5";

async function place(client: Client): Promise<[string, number]> {
    const { name, line } = await client.frame();
    return [name, line];
}

/** The value of an expression at each stop until the program ends. */
async function valuesAtStops(client: Client, expression: string): Promise<string[]> {
    const values = [];
    for (let command = "configurationDone"; ; command = "continue") {
        await client.send(command, gpu);
        await client.until(() => client.events("stopped")[values.length] ?? client.events("terminated")[0]);
        if (client.events("terminated").length) {
            return values;
        }
        values.push(await client.value(expression));
    }
}

test("a breakpoint that cannot bind is unverified, with the reason", async (client) => {
    await client.open({ program: firstStop.path });
    const line = firstStop.line("@store");
    const answers = await client.breakAt(
        firstStop.source,
        { line: 2 },
        { line, condition: "scalde > 0" },
        { line, hitCondition: "often" },
        { line, logMessage: "{j}" },
        { line },
    );
    assert.deepEqual(
        answers.map(({ verified }) => verified),
        [false, false, false, false, true],
    );
    const reasons = answers.map(({ message }) => message).join("\n");
    assert.match(reasons, /first_stop.cu:2 .*\n.*Did you mean "scaled".*\n.*not a hit count.*\n.*No symbol "j"/);
    const { body } = await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "scale_and_shfit" }] });
    assert.equal(body.breakpoints[0]?.reason, "pending");
    assert.match(body.breakpoints[0].message ?? "", /Did you mean "scale_and_shift"/);
});

test("without -G, the reason is the doctor's", async (client) => {
    await client.open({ program: new Program("scenarios/first_stop.cu", "-g").path, breakOnLaunch: true });
    const [answer] = await client.breakAt(firstStop.source, { line: firstStop.line("@store") });
    assert.equal(answer?.verified, false);
    assert.match(answer.message ?? "", /-G/);
    await client.move("configurationDone");
    assert.match(Object.values(await client.values(["Locals"])).join(), /-G/);
});

test("breakpointLocations lists the lines that have code", async (client) => {
    await client.open({ program: firstStop.path });
    const range = { source: { path: firstStop.source }, line: 2, endLine: firstStop.line("@store") };
    const { body } = (await client.send("breakpointLocations", range)) as Dap.BreakpointLocationsResponse;
    const lines = body.breakpoints.map(({ line }) => line).filter((line) => line !== 4 && line !== 5);
    assert.deepEqual(
        lines,
        ["@index", "@scale", "@store"].map((mark) => firstStop.line(mark)),
    );
});

for (const [hitCondition, warps] of [
    ["7", [6, 7]],
    ["> 7", [7]],
    ["==2", [1]],
    ["%3", [2, 5]],
] as const) {
    test(`the hit count ${hitCondition}`, async (client) => {
        await client.open({ program: variables.path });
        await client.breakAt(variables.source, { line: variables.line("@publish"), hitCondition });
        assert.deepEqual(await valuesAtStops(client, "i / 32"), warps.map(String));
    });
}

test("a breakpoint keeps its id and count when another is added, and the console can delete it", async (client) => {
    await client.open({ program: variables.path });
    const counted = { line: variables.line("@publish"), hitCondition: "%3" };
    const [first] = await client.breakAt(variables.source, counted);
    await client.move("configurationDone");
    const [, again] = await client.breakAt(
        variables.source,
        { line: variables.line("@odd"), condition: "i < 0" },
        counted,
    );
    assert.deepEqual((await client.move("continue")).hitBreakpointIds, [first?.id]);
    assert.deepEqual([again?.id, await client.value("i / 32")], [first?.id, "5"]);
    await client.command("delete 1");
    const { reason, breakpoint } = await client.take<Dap.BreakpointEvent["body"]>("breakpoint");
    assert.deepEqual([reason, breakpoint.id], ["removed", first?.id]);
});

test("a logpoint prints and does not stop", async (client) => {
    await client.open({ program: firstStop.path });
    const logMessage = '100% of "{in[i]}" is {scaled / 10.0}, { i';
    await client.breakAt(firstStop.source, { line: firstStop.line("@store"), logMessage, condition: "i == 2" });
    assert.equal(await client.finish("configurationDone"), 0);
    assert.match(client.output("console"), /^100% of "4" is 4, \{ i$/m);
});

test("stepping goes in, over, out and back", async (client) => {
    await client.runTo(variables, "@call", thread133);
    await client.move("stepIn");
    assert.deepEqual(await place(client), ["fall", variables.line("@fall_entry")]);
    assert.equal((await client.move("next")).reason, "step");
    await client.move("stepIn");
    assert.deepEqual(await place(client), ["Particle::height", variables.line("@member")]);
    await client.move("stepOut");
    assert.equal((await client.values(["Locals"]))["(returned)"], "33.25");
    await client.move("stepOut");
    await client.move("next");
    assert.equal(await client.value("speed"), String(133 - 9.5 * 0.5 + 33.25));
    while ((await client.frame()).line !== variables.line("@call")) {
        await client.move("stepBack");
    }
    assert.deepEqual([await client.value("speed"), await client.value("i")], ["133", "133"]);
    assert.equal(await client.finish(), 0);
    assert.equal(client.output("stdout"), variables.expected);
});

test("reverseContinue returns to earlier hits, and then to the start of the launch", async (client) => {
    await client.runTo(variables, "@result", "i == 70 || i == 200");
    await client.move("continue");
    assert.equal((await client.move("reverseContinue")).reason, "breakpoint");
    assert.equal(await client.value("i"), "70");
    assert.match((await client.move("reverseContinue")).description ?? "", /start of history/);
});

test("a function breakpoint, and breakOnLaunch", async (client) => {
    await client.open({ program: variables.path, breakOnLaunch: true });
    await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "fall", condition: thread133 }] });
    assert.equal((await client.move("configurationDone")).reason, "entry");
    assert.equal((await client.frame()).name, "advance<64>");
    assert.equal((await client.move("continue")).reason, "function breakpoint");
    assert.equal(await client.value("p.id"), "1133");
});

test("a data breakpoint stops in the thread that writes", async (client) => {
    await client.runTo(editor, "@tile");
    const { variablesReference } = await client.variable(["Shared memory", "tile", "[2]"]);
    const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "[3]" })).body;
    assert.equal((await client.dataBreakpointInfoRequest({ name: "nope" })).body.dataId, null);
    const { body } = await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: dataId ?? "" }] });
    const stop = await client.move("continue");
    assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["data breakpoint", [body.breakpoints[0]?.id]]);
    assert.deepEqual([await client.value("threadIdx.x"), await client.value("tile[2][3]")], ["19", "9.5"]);
    await client.setDataBreakpointsRequest({ breakpoints: [] });
    assert.equal(await client.finish(), 0);
});

test("disassembly has source lines, and takes breakpoints and steps", async (client) => {
    await client.runTo(firstStop, "@scale");
    const counter = async () => (await client.frame()).instructionPointerReference ?? "";
    const memoryReference = await counter();
    const { body } = await client.disassembleRequest({
        memoryReference,
        instructionOffset: -200,
        instructionCount: 400,
    });
    const listed = body?.instructions ?? [];
    assert.deepEqual([listed.length, listed[0]?.presentationHint], [400, "invalid"]);
    assert.deepEqual([listed[200]?.address, listed[200]?.line], [memoryReference, firstStop.line("@scale")]);
    assert.ok(listed.slice(1).every(({ address }, index) => BigInt(address) > BigInt(listed[index]?.address ?? 0)));
    const store = listed.slice(200).find(({ instruction }) => instruction.startsWith("st."))?.address ?? "";
    const offset = Number(BigInt(store) - BigInt(memoryReference));
    await client.send("setInstructionBreakpoints", {
        breakpoints: [{ instructionReference: memoryReference, offset }],
    });
    assert.equal((await client.move("continue")).reason, "instruction breakpoint");
    assert.deepEqual([await counter(), await client.value("out[i] == 37")], [store, "false"]);
    await client.move("next", { granularity: "instruction" });
    assert.equal(await client.value("out[i]"), "37");
    await client.move("stepBack", { granularity: "instruction" });
    assert.equal(await counter(), store);
});

test("it answers while a kernel runs, shows progress, pauses and takes a new breakpoint", async (client) => {
    await client.open({ program: stops.path, args: ["f"] }, { supportsProgressReporting: true });
    await client.configurationDoneRequest();
    const { progressId, message } = await client.take<Dap.ProgressStartEvent["body"]>("progressStart");
    assert.match(message ?? "", /^misbehave, block \d+ of 64$/);
    assert.ok((await client.threadsRequest()).body.threads.some(({ id }) => id === gpu.threadId));
    await assert.rejects(client.stackTraceRequest(gpu), /notStopped/);
    assert.equal((await client.move("pause")).reason, "pause");
    await client.take("progressEnd");
    assert.equal((await client.frame()).name, "misbehave");

    await client.continueRequest(gpu);
    assert.equal((await client.move("cancel", { progressId })).reason, "pause");
    await client.continueRequest(gpu);
    const line = stops.line("@before_barrier") - 3;
    const [stop] = await Promise.all([client.stopped(), client.breakAt(stops.source, { line })]);
    assert.equal(stop.reason, "breakpoint");
    assert.equal((await client.frame()).line, line);
    await client.breakAt(stops.source);
    await client.continueRequest(gpu);
    await client.terminateRequest();
    await client.take("terminated");
});

test("a step that never ends survives a change of breakpoints, and the client's leaving ends it", async (client) => {
    await client.runTo(stops, "@assert", "false", { args: ["f"], initCommands: ["tbreak misbehave"] });
    void client.command(`advance ${stops.line("@before_barrier")}`).catch(() => undefined);
    await client.take("continued");
    await client.breakAt(stops.source, { line: stops.line("@woken") });
    await assert.rejects(client.stackTraceRequest(gpu), /notStopped/);
    assert.equal(client.events("stopped").length, 1);
});

test("a command in the console moves the editor too, and can be paused", async (client) => {
    await client.runTo(stops, "@assert", "false", { args: ["f"], initCommands: ["tbreak misbehave"] });
    const { line } = await client.frame();
    await client.move("evaluate", { expression: "next", context: "repl" });
    assert.ok((await client.frame()).line > line);
    await client.take("continued");
    const answer = client.command("continue");
    await client.take("continued");
    await client.move("pause");
    assert.match(await answer, /Interrupted/);
    await client.command("kill");
    await client.take("terminated");
});
