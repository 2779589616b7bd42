// A lambda's captures and a template's parameters, as an editor shows them.
import assert from "node:assert/strict";
import { test } from "./client";
import { Program } from "./programs";

const names = new Program("cpp/names.cu");

test("a lambda's captures are among its locals, and its function's template parameters can be evaluated", async (client) => {
    await client.runTo(names, "@extended");
    const locals = await client.values(["Locals"]);
    assert.deepEqual(Object.keys(locals).sort(), ["*this", "base", "cells"]);
    assert.equal(locals.base, "40");

    const depth = await client.variable(["Locals", "*this", "depth"]);
    assert.equal(depth.value, "3");
    assert.equal(await client.value(depth.evaluateName ?? ""), "3");
    assert.equal(await client.value("Step"), "100");
});
