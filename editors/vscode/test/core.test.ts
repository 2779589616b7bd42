// Opening a GPU core dump, with no program.
import assert from "node:assert/strict";
import * as path from "node:path";
import { test } from "./client";
import { Program, root } from "./programs";

const crashes = new Program("gpu/deep_crashes.cu");

test("a core dump is an exception that can be looked at, and not run", async (client) => {
    const core = path.join(root, "tests/dumps/deep-whole-load.core.gz");
    const sourceFileMap = { "/tmp/dumps": path.dirname(crashes.source) }; // Where it was recorded.
    await client.open({ core, sourceFileMap, stopAtEntry: true });
    assert.equal((await client.move("configurationDone")).reason, "exception");

    const { threads } = (await client.threadsRequest()).body;
    assert.deepEqual(threads, [{ id: 1, name: "GPU, block (1,1,0), warp 1" }]);
    const { description = "" } = (await client.exceptionInfoRequest({ threadId: 1 })).body;
    assert.match(description, /in the kernel gather/);

    const frames = await client.frames();
    assert.deepEqual(
        frames.map((frame) => frame.line),
        ["@load", "@inlined", "@middle", "@call"].map((mark) => crashes.line(mark)),
    );
    assert.equal(frames[0]?.source?.path, crashes.source);
    assert.equal((await client.values(["Arguments", "table@entry"], 3)).count, "64");
    assert.equal((await client.values(["Registers"]))["%R2"], "32730");
    assert.equal(await client.value("table@entry.values[2]", 3), "2.5");

    await assert.rejects(client.continueRequest({ threadId: 1 }), /this is a core dump/);
    await assert.rejects(client.nextRequest({ threadId: 1 }), /this is a core dump/);
    await client.command("cuda thread (3,1,0)");
    assert.equal((await client.stopped()).reason, "goto");
    assert.equal(await client.value("threadIdx.x"), "3");
});
