// A wmma fragment in an editor.
import assert from "node:assert/strict";
import { test } from "./client";
import { Program } from "./programs";

const matrices = new Program("cpp/matrices.cu");

test("a fragment is the whole warp's matrix", async (client) => {
    await client.runTo(matrices, "@factor");
    const { value } = await client.variable(["Locals", "part"]);
    const { cells, rows, base, isCalled } = await client.ask("warpstep/array", { expression: "part" });
    const cell = await client.value(`${base}(3, 2)`);
    await client.breakAt(matrices.source);
    await client.finish();

    const loaded = /^matrix :> (.*)$/m.exec(client.output("stdout"))?.[1]?.split(" ").map(Number) ?? assert.fail();
    assert.deepEqual([cells, rows, isCalled, Number(cell)], [loaded, 16, true, loaded[3 * 16 + 2]]);
    assert.ok(value.startsWith(`matrix_a 16 x 16 = {{${loaded.slice(0, 4).join(", ")}`));
});
