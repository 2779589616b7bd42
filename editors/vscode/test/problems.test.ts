// What the user is told when a session cannot do as they expect, and when a build fails.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Build, Problem } from "../src/protocol";
import { type Client, test, testWithGdb } from "./client";
import { firstStop, Program, variables } from "./programs";

function problems(client: Client): Problem[] {
    return client.events<{ problems: Problem[] }>("warpstep/problems").at(-1)?.problems ?? [];
}

function write(client: Client, name: string, text: string): string {
    const file = path.join(client.scratch, name);
    writeFileSync(file, text, { mode: 0o755 });
    return file;
}

function touch(file: string, secondsFromNow: number): void {
    const time = Date.now() / 1000 + secondsFromNow;
    utimesSync(file, time, time);
}

test("a breakpoint without -G says why and what to do, once in each run", async (client) => {
    const line = firstStop.line("@store");
    await client.open({ program: new Program("scenarios/first_stop.cu", "-g").path });
    await client.breakAt(firstStop.source, { line });
    await client.finish("configurationDone");

    const [problem, ...others] = problems(client);
    assert.deepEqual([problem?.source?.path, problem?.line, others], [firstStop.source, line, []]);
    assert.match(problem?.message ?? "", new RegExp(`first_stop.cu:${line} .*add -g -G`));
    assert.equal(client.output("stderr"), `${problem?.message}\n`);

    await client.finish("restart");
    assert.equal(client.output("stderr"), `${problem?.message}\n`.repeat(2));
});

test("a refused breakpoint is a problem until it is put right", async (client) => {
    const line = firstStop.line("@store");
    await client.open({ program: firstStop.path });
    await client.breakAt(firstStop.source, { line, condition: "scalde > 0" });
    await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "scale_and_shfit" }] });
    await client.until(() => problems(client).length === 2);
    assert.match(client.output("stderr"), /condition "scalde > 0".*Did you mean "scaled".*Edit the condition/);
    assert.match(client.output("stderr"), /on scale_and_shfit .*Did you mean "scale_and_shift"/);

    await client.breakAt(firstStop.source, { line, condition: "scaled > 0" });
    await client.setFunctionBreakpointsRequest({ breakpoints: [] });
    await client.move("configurationDone");
    assert.deepEqual(problems(client), []);
});

test("a condition that fails in the kernel is a problem", async (client) => {
    await client.runTo(firstStop, "@store", "in[i + 100000] == 1");
    assert.deepEqual(
        problems(client).map(({ kind, line }) => [kind, line]),
        [["condition-failed", firstStop.line("@store")]],
    );
});

testWithGdb("so is one that fails in host code", async (client) => {
    await client.runTo(firstStop, "@launch", "cuont == 5");
    assert.match(problems(client)[0]?.message ?? "", /condition.*Edit the condition/);
    assert.match(client.output("console") + client.output("stderr"), /No symbol "cuont"/);
});

test("without debugging, breakpoints are no problem", async (client) => {
    await client.open({ program: variables.path, noDebug: true });
    await client.breakAt(variables.source, { line: variables.line("@odd") });
    await client.finish("configurationDone");
    assert.deepEqual([problems(client), client.output("stderr")], [[], ""]);
});

testWithGdb("each source that is newer than its own binary is a problem, and no other file is", async (client) => {
    const header = write(client, "twice.cuh", "__device__ int twice(int n) {\n return 2 * n;\n}\n");
    const kernel = write(
        client,
        "kernel.cu",
        '#include "twice.cuh"\n__global__ void k(int n) {\n n = twice(n);\n}\n' +
            "void run() { k<<<1, 1>>>(1); cudaDeviceSynchronize(); }\n",
    );
    const main = write(client, "main.cpp", "void run();\nint main() {\n run();\n}\n");
    const unrelated = write(client, "unrelated.cu", "int unused;\n");
    const nvcc = (...words: string[]) => execFileSync("nvcc", words, { cwd: client.scratch });
    nvcc("-g", "-G", "-shared", "-Xcompiler=-fPIC", kernel, "-o", "libkernel.so");
    nvcc("-g", main, "-L.", "-lkernel", `-Xlinker=-rpath=${client.scratch}`, "-o", "app");

    // The kernel's file is newer than the program, but not than the library that it is in.
    touch(kernel, 100);
    touch(path.join(client.scratch, "libkernel.so"), 200);
    for (const file of [header, main, unrelated]) {
        touch(file, 300);
    }

    await client.open({ program: path.join(client.scratch, "app") });
    await client.breakAt(kernel, { line: 3 });
    await client.breakAt(unrelated, { line: 1 });
    await client.move("configurationDone");
    await client.frames();
    await client.finish();

    const newer = problems(client).filter(({ kind }) => kind === "source-newer");
    assert.deepEqual(newer.map(({ source }) => source?.path).sort(), [main, header]);
    assert.match(client.output("stderr"), /twice.cuh is newer than libkernel.so.*compile and link it again/);
    assert.ok(!problems(client).some(({ source }) => source?.path === kernel));
});

test("a file that is saved during its session is a problem until the restart builds it", async (client) => {
    const program = write(client, "edited.cu", readFileSync(firstStop.source, "utf8"));
    await client.open({ program });
    await client.breakAt(program, { line: firstStop.line("@scale") });
    await client.move("configurationDone");
    assert.deepEqual(problems(client), []);

    touch(program, 0);
    await client.move("next");
    assert.match(problems(client)[0]?.message ?? "", /edited.cu is newer.*Restart to build it again/);
    const told = client.output("stderr");
    await client.move("restart");
    assert.equal(client.output("stderr"), told);
});

test("a build that fails gives the cause, and not the last line of a tool", async (client) => {
    await client.initializeRequest();
    const main = "int main() {\n return 0;\n}\n";
    const callsMissing = "extern __device__ int f();\n__global__ void k(int *p) { *p = f(); }\n" + main;
    for (const [text, nvccArgs, cause] of [
        [
            "int error_count();\nint main() {\n return error_count();\n}\n",
            [],
            /undefined reference.*error_count.*nvccArgs/,
        ],
        ["int unused;\n", [], /undefined reference to .main.*needs a main/],
        [main, ["-lnowhere"], /cannot find -lnowhere.*-L/],
        [callsMissing, [], /Unresolved extern function.*-rdc=true/],
        [callsMissing, ["-rdc=true"], /Undefined reference to/],
        ["void f() { int error; }\nint main() { return missing; }\n", [], /"missing" is undefined/],
        [main, ["--nonsense"], /Unknown option '--nonsense'/],
    ] as const) {
        const program = write(client, "broken.cu", text);
        await assert.rejects(client.send("launch", { program, nvccArgs }), cause);
        assert.match((await client.take<Build>("warpstep/built")).failure ?? "", cause);
    }
});

test("Stop during a build is no error, and leaves no file and no process", async (client) => {
    const temporary = path.join(client.scratch, "temporary");
    const started = path.join(client.scratch, "started");
    mkdirSync(temporary);

    // nvcc has made its temporary files by the time that it runs the host's compiler on the source.
    const script = `case "$*" in *first_stop.cu*) echo $$ >${started}.new; mv ${started}.new ${started}; exec sleep 1000; esac`;
    const compiler = write(client, "g++", `#!/bin/sh\n${script}\nexec g++ "$@"\n`);
    await client.initializeRequest();
    const configuration = { program: firstStop.source, nvccArgs: ["-ccbin", compiler], env: { TMPDIR: temporary } };
    const launched = assert.rejects(client.send("launch", configuration), /cancelled/);
    while (!existsSync(started)) {
        await sleep(20);
    }

    await Promise.all([launched, client.terminateRequest()]);
    assert.match(JSON.stringify(client.log.find(({ command }) => command === "launch")?.body), /"showUser":false/);
    assert.deepEqual([readdirSync(temporary), client.output("stderr")], [[], ""]);
    assert.ok(!existsSync(`/proc/${readFileSync(started, "utf8").trim()}`));
});
