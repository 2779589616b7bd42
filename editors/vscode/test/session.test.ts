// Launching and ending, the program's streams, and clients that misbehave.
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { type Client, gpu, test, testWithGdb } from "./client";
import { editor, firstStop, stops } from "./programs";

test("the test client's own launch sequence reaches a breakpoint", async (client) => {
    const location = { path: firstStop.source, line: firstStop.line("@store") };
    await client.hitBreakpoint({ program: firstStop.path, device: "cpu" }, location);
    assert.equal(await client.finish(), 0);
    assert.equal(client.output("stdout"), firstStop.expected);
});

test("breakpoints and configurationDone may come before launch", async (client) => {
    await client.initializeRequest();
    await client.take("initialized");
    const [early] = await client.breakAt(firstStop.source, { line: firstStop.line("@store") });
    assert.equal(early?.verified, false);
    await client.configurationDoneRequest();
    const stop = await client.move("launch", { program: firstStop.path, device: "cpu" });
    const { breakpoint } = await client.take<Dap.BreakpointEvent["body"]>("breakpoint");
    assert.deepEqual([breakpoint.id, breakpoint.verified, stop.hitBreakpointIds], [early.id, true, [early.id]]);
});

test("arguments, folder and environment reach the program, and its bytes stay off the stream", async (client) => {
    const cwd = realpathSync(client.scratch);
    await client.open({ program: editor.path, args: ["echo", "a b", "$x"], cwd, env: { ONE: "1", HOME: null } });
    assert.equal(await client.finish("configurationDone"), 3);
    assert.equal(client.output("stdout"), `[a b][$x] ONE=1 TWO=unset HOME=unset in ${cwd} read nothing\n`);
    assert.equal(client.output("stderr"), "Content-Length: 2\r\n\r\n\ufffd €\n");
});

test("a configuration for cuda-gdb works", async (client) => {
    const cwd = realpathSync(client.scratch);
    writeFileSync(path.join(cwd, "in put"), "a line\n");
    writeFileSync(path.join(cwd, "vars"), '# ONE=0\nONE="from file"\nTWO=2\nunset HOME\n');
    await client.open({
        program: editor.path,
        args: "echo 'a > b' va?s $TWO < 'in put' >output",
        cwd,
        envFile: path.join(cwd, "vars"),
        environment: [{ name: "TWO", value: "two" }],
        debuggerPath: "/usr/local/cuda/bin/cuda-gdb",
        initCommands: ["set pagination off", "echo ready\\n", "nonsense"],
        onAPIError: "hide",
        verboseLogging: false,
    });
    await client.finish("configurationDone");
    const expected = `[a > b][vars][two] ONE=from file TWO=two HOME=unset in ${cwd} read a line\n`;
    assert.equal(readFileSync(path.join(cwd, "output"), "utf8"), expected);
    assert.match(client.output("console"), /^ready$/m);
    assert.match(client.output("stderr"), /^nonsense: Undefined command/);
});

test("a launch that fails says why, and another may follow", async (client) => {
    await client.initializeRequest();
    const program = firstStop.path;
    for (const [configuration, message] of [
        [{}, /Name what to debug/],
        [{ program: "/no/such" }, /\/no\/such: No such file/],
        [{ program, args: 5 }, /"args" must be a list/],
        [{ program, args: "a | b" }, /Cannot split "args"/],
        [{ program, cwd: "/no/such" }, /Cannot use \/no\/such as "cwd"/],
        [{ program, device: "tpu" }, /auto, cpu or gpu/],
        [{ program, console: "paper" }, /must be one of/],
        [{ program: firstStop.source, nvcc: "/no/nvcc" }, /Cannot run \/no\/nvcc/],
    ] as const) {
        await assert.rejects(client.send("launch", configuration), message);
    }
    await assert.rejects(client.attachRequest({}), /cannot attach/);
    await client.send("launch", { program, device: "cpu" });
    assert.equal(await client.finish("configurationDone"), 0);
});

test("a .cu file is built, built again on restart, and cleared away", async (client) => {
    const program = path.join(client.scratch, "my kernel.cu");
    const write = (value: string) =>
        writeFileSync(
            program,
            `__device__ int kept; __global__ void k(int n) {\n kept = n;\n}\n` +
                `int main() { k<<<1, 1>>>(${value}); cudaDeviceSynchronize(); }`,
        );
    write("START");
    await client.open({ program, nvccArgs: ["-DSTART=41"], env: { TMPDIR: client.scratch } });
    await client.breakAt(program, { line: 2 });
    await client.move("configurationDone");
    assert.equal(await client.value("n"), "41");
    write("missing");
    await assert.rejects(client.restartRequest({}), /did not build.*\(4\): error.*"missing" is undefined/);
    await client.take("terminated");
    assert.deepEqual(readdirSync(client.scratch), ["my kernel.cu"]);
});

test("for VS Code, a restart that fails succeeds and then ends the session, with the reason", async (client) => {
    await client.open({ program: firstStop.path, breakOnLaunch: true }, { clientID: "vscode" });
    await client.move("configurationDone");
    await client.send("restart", { arguments: { program: "/no/such" } });
    await client.take("terminated");
    assert.deepEqual(
        client.log.slice(-3).map(({ command, event }) => command ?? event),
        ["restart", "output", "terminated"],
    );
    assert.match(client.output("important"), /\/no\/such: No such file/);
});

test("a restart during a restart's build does not end the session", async (client) => {
    const compiler = path.join(client.scratch, "nvcc");
    writeFileSync(compiler, "#!/bin/sh\nexec sleep 1000\n", { mode: 0o755 });
    await client.runTo(firstStop, "@store");
    const slow = client.send("restart", { arguments: { program: firstStop.source, nvcc: compiler } });
    await Promise.all([
        assert.rejects(slow, /cancelled/),
        client.move("restart", { arguments: { program: firstStop.path, device: "cpu" } }),
    ]);
    assert.deepEqual([await client.value("scaled"), client.events("terminated")], ["30", []]);
});

test("restart keeps the breakpoints and takes new arguments", async (client) => {
    await client.runTo(stops, "@before_barrier", undefined, { args: ["p"] });
    await client.move("continue");
    assert.equal(await client.value("t"), "32");
    await client.move("restart");
    assert.equal(await client.value("t"), "0");
    assert.equal(client.events("terminated").length, 0);
    await client.send("restart", { arguments: { program: editor.path, args: ["echo"], device: "cpu" } });
    assert.deepEqual(await client.take("exited"), { exitCode: 3 });
});

test("noDebug ignores breakpoints", async (client) => {
    await client.open({ program: firstStop.path, noDebug: true, stopAtEntry: true, breakOnLaunch: true });
    await client.breakAt(firstStop.source, { line: firstStop.line("@store") });
    assert.equal(await client.finish("configurationDone"), 0);
});

test("a line that the program prints arrives before the next stop", async (client) => {
    await client.runTo(editor, "@tile");
    assert.equal(client.output("stdout"), "before the kernel\n");
});

async function terminalRequest(
    client: Client,
): Promise<{ launched: Promise<void>; request: Dap.RunInTerminalRequest }> {
    const configuration = { program: stops.path, args: ["idle"], console: "integratedTerminal" };
    const launched = client.open(configuration, { supportsRunInTerminalRequest: true });
    const request = await client.until(() => client.log.find(({ command }) => command === "runInTerminal"));
    return { launched, request: request as Dap.RunInTerminalRequest };
}

function frame(text: string): string {
    return `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`;
}

test("runInTerminal gives the program the terminal's input and output", async (client) => {
    const { launched, request } = await terminalRequest(client);
    const [command = "", ...words] = request.arguments.args;
    const terminal = spawn(command, words, { cwd: request.arguments.cwd });
    const [printed, closed] = [once(terminal.stdout, "data"), once(terminal, "close")];
    await launched;
    const finished = client.finish("configurationDone");
    assert.deepEqual(await client.take("warpstep/input"), { title: path.basename(stops.path) });
    terminal.stdin.write("x");
    assert.equal(await finished, 7);
    assert.deepEqual([String(await printed), client.output("stdout")], ["waiting\n", ""]);
    await client.disconnectRequest();
    assert.deepEqual(await closed, [0, null]);
});

test("a terminal that the client refuses fails that launch, and not the next", async (client) => {
    const { launched, request } = await terminalRequest(client);
    const refusal = { seq: 9, type: "response", request_seq: request.seq, command: request.command, success: false };
    client.server.stdin.write(frame(JSON.stringify(refusal)));
    await assert.rejects(launched, /opened no terminal/);

    // A terminal takes a while to open.
    const restarted = client.restartRequest({});
    const again = await client.until(() => client.log.filter(({ command }) => command === "runInTerminal")[1]);
    const terminal = spawn("sh", ["-c", 'sleep 0.5; exec "$@"', "sh", ...(again as typeof request).arguments.args]);
    await restarted;
    terminal.stdin.write("x");
    assert.equal(await client.finish("configurationDone"), 7);
});

test("requests out of order are refused, and the session goes on", async (client) => {
    await assert.rejects(client.threadsRequest(), /first request must be "initialize"/);
    await client.initializeRequest();
    await assert.rejects(client.initializeRequest(), /initialized already/);
    await assert.rejects(client.nextRequest(gpu), /No program has been launched/);
    await client.send("launch", { program: firstStop.path, device: "cpu" });
    await assert.rejects(client.send("launch", { program: firstStop.path }), /launched already/);
    await assert.rejects(client.continueRequest(gpu), /not being run/);
    await assert.rejects(client.send("levitate"), /does not support the request "levitate"/);
    assert.equal(await client.finish("configurationDone"), 0);
    await assert.rejects(client.stackTraceRequest(gpu), /not being run/);
    await assert.rejects(client.nextRequest(gpu), /not being run/);
});

testWithGdb("each malformed message gets an error, and the stop is still there", async (client) => {
    await client.runTo(firstStop, "@store");
    const stale = (await client.variable(["Locals"])).variablesReference;
    await client.move("stepIn", { granularity: "instruction" });
    for (const text of [
        frame("{nonsense"),
        frame("[1]"),
        frame('{"type":"request","seq":"x","command":"threads"}'),
        "Content-Length: many\r\n\r\n{}",
        "Content-Length: 99999999999999\r\n\r\n{}",
        'Content-Length: 5\r\n\r\n{"too":"short"}',
        'Content-Length: 20\r\n\r\n{"too":"long"}',
    ]) {
        const before = client.log.length;
        client.server.stdin.write(text);
        await client.threadsRequest();
        assert.deepEqual(
            client.log.slice(before).map(({ success }) => success),
            [false, true],
            text,
        );
    }
    for (const [command, details] of [
        ["next", "text"],
        ["next", { threadId: "one" }],
        ["next", { threadId: 77 }],
        ["scopes", { frameId: -1 }],
        ["variables", { variablesReference: stale }],
        ["variables", {}],
        ["evaluate", { expression: 5 }],
        ["source", { sourceReference: 99 }],
        ["setBreakpoints", { breakpoints: [] }],
        ["setBreakpoints", { source: { path: firstStop.source }, breakpoints: [{ line: "6" }] }],
        ["warpstep/focus", { thread: [1, -2] }],
    ] as const) {
        await assert.rejects(client.send(command, details), /\w \w/, command);
    }
    assert.equal(await client.value("scaled"), "30");
});

const farewells: Record<string, (client: Client) => unknown> = {
    disconnects: (client) => client.disconnectRequest(),
    "closes the stream": (client) => client.server.stdin.end(),
    "sends SIGTERM": (client) => client.server.kill(),
};
for (const [name, leave] of Object.entries(farewells)) {
    test(`no process is left when the client ${name}`, async (client) => {
        await client.runTo(editor, "@tile", undefined, { args: ["fork"] });
        const [, ...processes] = await client.until(() => /child (\d+) of (\d+)/.exec(client.output("stdout")));
        const alive = () => processes.map((number) => existsSync(`/proc/${number}`));
        assert.deepEqual(alive(), [true, true]);
        await leave(client);
        await client.closed;
        assert.deepEqual(alive(), [false, false]);
    });
}
