// Microsoft's test client, with a log of all that the server sends and some shorthand.
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol as Dap } from "@vscode/debugprotocol";
import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { test as nodeTest } from "node:test";
import type { Requests } from "../src/protocol";
import { type Program, warpstep } from "./programs";

export const gpu = { threadId: 1 };
export type Stop = Dap.StoppedEvent["body"];

export class Client extends DebugClient {
    readonly server: ChildProcessWithoutNullStreams;
    readonly closed: Promise<unknown[]>;
    readonly log: Partial<Dap.Event & Dap.Response & Dap.Request>[] = [];
    readonly scratch = mkdtempSync(path.join(tmpdir(), "warpstep-test-"));
    /** The thread of the latest stop. */
    thread = gpu;
    private readonly taken = new Map<string, number>();
    private unparsed = Buffer.alloc(0);

    /** `words` are warpstep's arguments. */
    constructor(words: string[]) {
        super(warpstep, "dap", "warpstep");
        this.server = spawn(warpstep, words);
        this.closed = once(this.server, "close");
        this.server.stdout.on("data", (bytes: Buffer) => this.record(bytes));
        this.server.stderr.pipe(process.stderr);
        this.connect(this.server.stdout, this.server.stdin);
    }

    /** Also checks that the stream holds nothing but messages, numbered in order. */
    private record(bytes: Buffer): void {
        this.unparsed = Buffer.concat([this.unparsed, bytes]);
        for (let end; (end = this.unparsed.indexOf("\r\n\r\n")) >= 0;) {
            const header = this.unparsed.toString("latin1", 0, end);
            assert.match(header, /^Content-Length: \d+$/);
            const next = end + 4 + Number(header.split(" ")[1]);
            if (this.unparsed.length < next) {
                return;
            }
            const text = new TextDecoder("utf-8", { fatal: true }).decode(this.unparsed.subarray(end + 4, next));
            this.log.push(JSON.parse(text) as Dap.Event);
            assert.equal(this.log.at(-1)?.seq, this.log.length);
            this.unparsed = this.unparsed.subarray(next);
        }
    }

    /** Waits until `look` finds something. */
    async until<Found>(look: () => Found | undefined | null | false): Promise<Found> {
        const ended = this.closed.then(() => "ended");
        for (;;) {
            const found = look();
            if (found) {
                return found;
            }
            if ((await Promise.race([once(this.server.stdout, "data"), ended])) === "ended") {
                assert.fail(`The server ended after ${JSON.stringify(this.log.slice(-3))}`);
            }
        }
    }

    events<Body>(name: string): Body[] {
        return this.log.filter(({ event }) => event === name).map(({ body }) => (body ?? {}) as Body);
    }

    /** The first such event that has not been taken, whether or not it has come yet. */
    async take<Body>(name: string): Promise<Body> {
        const index = this.taken.get(name) ?? 0;
        this.taken.set(name, index + 1);
        return this.until(() => this.events<Body>(name)[index]);
    }

    output(category: string): string {
        const events = this.events<Dap.OutputEvent["body"]>("output").filter((body) => body.category === category);
        return events.map(({ output }) => output).join("");
    }

    async ask<Name extends keyof Requests>(name: Name, details: Requests[Name][0]): Promise<Requests[Name][1]> {
        return (await this.send(name as string, details)).body as Requests[Name][1];
    }

    /** Launches a program, which starts at `configurationDone`. */
    async open(configuration: object, client: Partial<Dap.InitializeRequestArguments> = {}): Promise<void> {
        await this.initializeRequest({ adapterID: "warpstep", supportsInvalidatedEvent: true, ...client });
        await this.launchRequest({ device: "cpu", ...configuration } as Dap.LaunchRequestArguments);
        await this.take("initialized");
    }

    async breakAt(file: string, ...breakpoints: Dap.SourceBreakpoint[]): Promise<Dap.Breakpoint[]> {
        return (await this.setBreakpointsRequest({ source: { path: file }, breakpoints })).body.breakpoints;
    }

    async runTo(program: Program, mark: string, condition?: string, configuration = {}): Promise<Stop> {
        await this.open({ program: program.path, ...configuration });
        await this.breakAt(program.source, { line: program.line(mark), condition });
        return this.move("configurationDone");
    }

    async stopped(): Promise<Stop> {
        const ended = this.events("terminated").length;
        const index = this.taken.get("stopped") ?? 0;
        await this.until(() => this.events("stopped")[index] ?? this.events("terminated")[ended]);
        assert.ok(this.events("stopped")[index], `It ran to its end: ${JSON.stringify(this.log.slice(-5))}`);
        const stop = await this.take<Stop>("stopped");
        this.thread = { threadId: stop.threadId ?? 0 };
        return stop;
    }

    async move(command: string, details = {}): Promise<Stop> {
        const [stop] = await Promise.all([this.stopped(), this.send(command, { ...this.thread, ...details })]);
        return stop;
    }

    /** Gives the exit code. */
    async finish(command = "continue"): Promise<number> {
        await this.send(command, this.thread);
        await this.take("terminated");
        return (await this.take<Dap.ExitedEvent["body"]>("exited")).exitCode;
    }

    async frames(): Promise<Dap.StackFrame[]> {
        return (await this.stackTraceRequest(this.thread)).body.stackFrames;
    }

    async frame(index = 0): Promise<Dap.StackFrame> {
        const { body } = await this.stackTraceRequest({ ...this.thread, startFrame: index, levels: 1 });
        return body.stackFrames[0] ?? assert.fail(`There is no frame ${index}.`);
    }

    async value(expression: string, frame = 0): Promise<string> {
        const frameId = (await this.frame(frame)).id;
        return (await this.evaluateRequest({ expression, frameId, context: "watch" })).body.result;
    }

    async command(expression: string): Promise<string> {
        return (await this.evaluateRequest({ expression, context: "repl" })).body.result;
    }

    async children({ variablesReference }: { variablesReference: number }, page = {}): Promise<Dap.Variable[]> {
        return (await this.variablesRequest({ variablesReference, ...page })).body.variables;
    }

    /** Opens a scope of a frame, and then the children that are named. */
    async variable(names: string[], frame = 0): Promise<Dap.Variable> {
        const { scopes } = (await this.scopesRequest({ frameId: (await this.frame(frame)).id })).body;
        let found: Dap.Variable | undefined;
        for (const name of names) {
            const choices = found
                ? await this.children(found)
                : scopes.map(({ name, variablesReference }) => ({ name, variablesReference, value: "" }));
            found = choices.find((choice) => choice.name === name);
            assert.ok(found, `${name} is not among ${choices.map((choice) => choice.name).join()}`);
        }
        return found ?? assert.fail();
    }

    async values(names: string[], frame = 0): Promise<Record<string, string>> {
        const children = await this.children(await this.variable(names, frame));
        return Object.fromEntries(children.map(({ name, value }) => [name, value]));
    }
}

type Body = (client: Client) => Promise<void>;

/** A test with a server of its own, which must end cleanly when its input does. */
export function test(name: string, body: Body, skip: string | false = false, words = ["dap"]): void {
    // The time limit is only so that a hang ends.
    nodeTest(name, { timeout: 300_000, skip }, async (context) => {
        const client = new Client(words);
        context.after(() => {
            client.server.kill();
            rmSync(client.scratch, { recursive: true });
        });
        await body(client);
        client.server.stdin.end();
        assert.deepEqual(await client.closed, [0, null]);
    });
}

/** A test that looks at host code. It is skipped by name where gdb is missing. */
export function testWithGdb(name: string, body: Body): void {
    const isMissing = spawnSync(process.env.WARPSTEP_GDB ?? "gdb", ["--version"]).error !== undefined;
    test(name, body, isMissing && "gdb is not installed");
}

/** A test of the real GPU's path. A second warpstep stands in for the driver, as in tests/gpu_support.py. */
export function testOnStandIn(name: string, body: Body): void {
    test(name, body, false, ["run", "--device", "cpu", warpstep, "dap"]);
}
