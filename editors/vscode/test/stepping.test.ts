// Steps that stay in the user's code, and sources that have moved.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { test, testWithGdb } from "./client";
import { Program } from "./programs";

const program = new Program("cpp/stepping.cu");

test("stepIn passes through a library to the user's lambda, and stepOut comes back", async (client) => {
    await client.runTo(program, "@kernel_first");
    await client.move("stepIn");
    await client.move("stepIn");
    assert.equal((await client.frame()).line, program.line("@body_first"));
    assert.equal((await client.frame(1)).presentationHint, "subtle");

    await client.move("stepOut");
    assert.equal((await client.frame()).name, "mix");
});

test("without justMyCode, stepIn enters a library", async (client) => {
    await client.runTo(program, "@kernel_first", undefined, { justMyCode: false });
    await client.move("stepIn");
    assert.equal((await client.frame()).name, "tiles::twice");
});

testWithGdb("stepIn on a Thrust call arrives in its lambda, and stepOut returns to the host", async (client) => {
    await client.runTo(program, "@thrust");
    await client.move("stepIn");
    const [lambda, ...callers] = await client.frames();
    assert.equal(lambda?.line, program.line("@thrust_lambda"));
    const prominent = callers.filter((frame) => frame.presentationHint !== "subtle").map((frame) => frame.name);
    assert.deepEqual(prominent, ["main"]);
    assert.ok(callers.every((frame) => frame.name.length < 150));

    await client.move("stepOut");
    assert.equal((await client.frame()).line, program.line("@launch"));
});

test("sourceFileMap tells the console where the sources are", async (client) => {
    const moved = mkdtempSync(path.join(tmpdir(), "moved-"));
    try {
        const file = path.join(moved, "stepping.cu");
        writeFileSync(file, readFileSync(program.source, "utf8").replaceAll("// @", "// moved @"));
        await client.open({ program: program.path, sourceFileMap: { [path.dirname(program.source)]: moved } });
        await client.breakAt(file, { line: program.line("@kernel_after") });
        await client.move("configurationDone");
        assert.equal((await client.frame()).source?.path, file);
        assert.match(await client.command("list"), /moved @kernel_after/);
    } finally {
        rmSync(moved, { recursive: true });
    }
});
