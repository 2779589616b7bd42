// Host code, in the same session as the kernels.
import assert from "node:assert/strict";
import { gpu, testWithGdb } from "./client";
import { firstStop, letters, variables } from "./programs";

testWithGdb("a kernel's stack goes on into the host frames that launched it", async (client) => {
    await client.runTo(variables, "@fall_update");
    assert.deepEqual(
        (await client.frames()).map(({ name }) => name),
        ["fall", "advance<64>", "main"],
    );
    assert.equal((await client.values(["Locals"], 2)).count, "256");
    assert.equal(await client.value("count / tile", 2), "4");
    const id = await client.variable(["Locals", "particles", "id"], 2);
    assert.deepEqual([id.value, id.evaluateName], ["1000", "particles->id"]);
    assert.equal(await client.value("before"), "0");
    const { threads } = (await client.threadsRequest()).body;
    assert.deepEqual(
        threads.map(({ name }) => name.split(" ")[0]),
        ["GPU", "Host"],
    );
});

testWithGdb("from main, into the kernel, and out again", async (client) => {
    await client.open({ program: firstStop.path, stopAtEntry: true });
    const [launch] = await client.breakAt(firstStop.source, { line: firstStop.line("@launch") });
    const entry = await client.move("configurationDone");
    assert.deepEqual([entry.reason, (await client.frame()).name], ["entry", "main"]);
    assert.notEqual(entry.threadId, gpu.threadId);
    assert.deepEqual((await client.move("continue")).hitBreakpointIds, [launch?.id]);
    assert.equal((await client.move("stepIn")).threadId, gpu.threadId);
    assert.equal((await client.frame()).name, "scale_and_shift");
    assert.equal((await client.move("stepOut")).threadId, entry.threadId);
    assert.equal((await client.frame()).line, firstStop.line("@launch") + 1);
    assert.equal(await client.value("d_out[2]"), "47");
    assert.deepEqual(Object.values(await client.values(["Locals", "d_out"])), firstStop.expected.trim().split(" "));
    assert.equal(
        (await client.ask("warpstep/array", { expression: "d_out" })).cells.join(" "),
        firstStop.expected.trim(),
    );
    assert.deepEqual((await client.ask("warpstep/array", { expression: "in" })).cells, [3, 1, 4, 1, 5]);
    assert.match((await client.ask("warpstep/origin", { expression: "d_in[1]" })).message, /first_stop.cu:18/);
});

testWithGdb("stepping past the end of a kernel comes out on the host", async (client) => {
    await client.runTo(firstStop, "@store");
    await client.breakAt(firstStop.source);
    while (client.thread.threadId === gpu.threadId) {
        await client.move("next");
    }
    assert.equal((await client.frame()).line, firstStop.line("@launch") + 1);
});

testWithGdb("host variables can be changed and watched", async (client) => {
    await client.runTo(firstStop, "@launch");
    const { variablesReference } = await client.variable(["Locals", "d_in"]);
    assert.equal((await client.setVariableRequest({ variablesReference, name: "[0]", value: "8" })).body.value, "8");
    await client.breakAt(firstStop.source, { line: firstStop.line("@report") });
    const { dataId } = (
        await client.dataBreakpointInfoRequest({ name: "d_out[3]", frameId: (await client.frame()).id })
    ).body;
    await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: dataId ?? "" }] });
    assert.equal((await client.move("continue")).reason, "data breakpoint");
    assert.equal(await client.value("i"), "3");
    await client.move("continue");
    await client.send("setExpression", { expression: "out[1]", value: "-1", frameId: (await client.frame()).id });
    await client.command("out[2] = -2");
    await client.finish();
    assert.equal(client.output("stdout"), "87 -1 -2 17 57\n");
});

testWithGdb("the node for the rest of a container cannot be assigned to or watched", async (client) => {
    await client.runTo(letters, "@launch");
    const { variablesReference } = await client.variable(["Locals", "many"]);
    const rest = { variablesReference, name: "[1000..]" };
    await assert.rejects(client.setVariableRequest({ ...rest, value: "many" }), /rest of the container/);
    assert.equal((await client.dataBreakpointInfoRequest(rest)).body.dataId, null);

    const opened = await client.variable(["Locals", "many", rest.name]);
    await client.setVariableRequest({ variablesReference: opened.variablesReference, name: "[1200]", value: "9" });
    assert.deepEqual(
        [await client.value("many._M_impl._M_start[1200]"), await client.value("many._M_impl._M_start[200]")],
        ["9", "7"],
    );
});

testWithGdb("a finished thread has no variables, and none of the host's in their place", async (client) => {
    await client.runTo(variables, "@result", "i == 37");
    await client.move("warpstep/focus", { thread: [3, 0, 0] });
    assert.deepEqual(
        (await client.frames()).map(({ name }) => name),
        ["The thread has finished"],
    );
    assert.match(Object.values(await client.values(["Locals"])).join(), /^The thread has finished/);
    await assert.rejects(client.value("count"));

    await client.move("stepBack");
    assert.equal(await client.value("i"), "3");
});
