// Replaying a capture, with no program and perhaps no source.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { test } from "./client";
import { firstStop, warpstep } from "./programs";

test("a capture brings its own source, when the file here is gone or has changed", async (client) => {
    const [file, cwd] = [path.join(client.scratch, "gone.cu"), client.scratch];
    copyFileSync(firstStop.source, file);
    execFileSync("nvcc", ["-g", "-G", file, "-o", "app"], { cwd });
    const words = ["capture", "--device", "cpu", "--kernel", "scale_and_shift", "-o", "launch", "./app"];
    execFileSync(warpstep, words, { cwd, stdio: "pipe" });
    rmSync(path.join(cwd, "app"));

    await client.open({ capture: "launch", cwd, stopAtEntry: true });
    assert.equal((await client.move("configurationDone")).reason, "entry");
    assert.deepEqual((await client.frame()).source, { name: "gone.cu", path: file });
    writeFileSync(file, "// Edited since.\n");
    const { source = {} } = await client.frame();
    assert.ok(source.sourceReference);
    rmSync(file);
    assert.deepEqual((await client.frame()).source, source);
    const { body } = await client.sourceRequest({ source, sourceReference: source.sourceReference });
    assert.equal(body.content, readFileSync(firstStop.source, "utf8"));

    await client.setBreakpointsRequest({
        source,
        breakpoints: [{ line: firstStop.line("@store"), condition: "i == 2" }],
    });
    await client.move("continue");
    assert.equal(await client.value("scaled"), "40");
    assert.equal((await client.threadsRequest()).body.threads.length, 1);
    assert.equal(await client.finish(), 0);
    assert.equal(client.output("important"), "");
});
