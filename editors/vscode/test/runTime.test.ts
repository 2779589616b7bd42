// Kernels that the program compiles from strings.
import assert from "node:assert/strict";
import { test } from "./client";
import { Program } from "./programs";

const strings = new Program("scenarios/run_time_strings.cu", "-g");

test("a string that NVRTC compiled is sent to the editor, and takes breakpoints", async (client) => {
    await client.open({ program: strings.path, cwd: client.scratch });
    await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "fill", condition: "threadIdx.x == 0" }] });
    await client.move("configurationDone");

    const { source = {} } = await client.frame();
    assert.equal(source.name, "fill.cu");
    assert.equal(source.origin, "compiled at run time");
    assert.ok(source.sourceReference);
    const { body } = await client.sourceRequest({ source, sourceReference: source.sourceReference });
    assert.match(body.content, /int base = threadIdx\.x \+ 10;/);

    await client.setFunctionBreakpointsRequest({ breakpoints: [] });
    await client.setBreakpointsRequest({ source, breakpoints: [{ line: 4, condition: "threadIdx.x == 2" }] });
    await client.move("continue");
    assert.equal(await client.value("base"), "12");
    assert.equal(await client.finish(), 0);
});
