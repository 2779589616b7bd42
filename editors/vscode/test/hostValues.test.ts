// Library types in host frames.
import assert from "node:assert/strict";
import { testWithGdb } from "./client";
import { Program } from "./programs";

const program = new Program("cpp/host_values.cu");

testWithGdb("a host frame's library types open as their elements while a kernel is stopped", async (client) => {
    await client.runTo(program, "@kernel");
    const host = 1;
    const locals = await client.values(["Locals"], host);
    assert.equal(locals.on_device, "vector of 6 = {0.5, 1.5, 2.5, 3.5, 4.5, 5.5}");
    assert.deepEqual([locals.half, locals.halves], ["1.5", "{0.25, 0.5, 0.75}"]);

    const element = await client.variable(["Locals", "on_device", "[4]"], host);
    assert.deepEqual([element.value, await client.value(element.evaluateName ?? "", host)], ["4.5", "4.5"]);
    assert.equal((await client.variable(["Locals", "layer", "sizes", "[2]"], host)).value, "21");
    assert.equal((await client.variable(["Locals", "to_span", "*", "[3]"], host)).value, "28");
    assert.equal((await client.variable(["Locals", "on_device_halves", "[2]"], host)).value, "0.75");
    assert.equal((await client.variable(["Locals", "weights", "[1]"], host)).value, "2.5");

    // What has no presenter is gdb's, wherever it lies.
    const steps = await client.variable(["Locals", "layer", "steps"], host);
    assert.equal(steps.value, await client.value("layer.steps", host));

    const printed = await client.until(() => client.output("stdout").match(/^(mirror.*) => (.*)$/m));
    assert.equal(await client.value(printed[1] ?? "", host), printed[2]);
    assert.equal(await client.value("*to_span", host), "span of 4 = {7, 14, 21, 28}");
});

testWithGdb("an element of a host frame's library type can be changed", async (client) => {
    await client.runTo(program, "@ready");
    const changes = [
        { parent: ["Locals", "on_device"], name: "[0]", value: "8" },
        { parent: ["Locals", "span"], name: "[1]", value: "15" },
        { parent: ["Locals"], name: "half", value: "2.5" },
    ];
    for (const { parent, name, value } of changes) {
        const { variablesReference } = await client.variable(parent);
        assert.equal((await client.setVariableRequest({ variablesReference, name, value })).body.value, value);
    }

    await client.finish();
    assert.match(client.output("stdout"), /^result 16 11 15 2.5 1$/m);
});
