// CuTe's values in an editor. Only `make test-libraries` runs these, since the program is slow to build.
import assert from "node:assert/strict";
import * as path from "node:path";
import { type Client, test } from "../client";
import { Program, root } from "../programs";

const include = process.env.CUTLASS_INCLUDE ?? path.join(root, "build/cutlass/include");
const tensors = new Program("cpp/cute_tensors.cu", `-g -G -arch=sm_90 --expt-relaxed-constexpr -I${include}`);

/** What follows `start` in a line of the program's. */
function printed(client: Client, start: string): string {
    const line = client
        .output("stdout")
        .split("\n")
        .find((text) => text.startsWith(start));
    return line?.slice(start.length) ?? assert.fail(`The program did not print ${start}`);
}

test("layouts and tensors read as CuTe prints them, and a tensor's children are its elements", async (client) => {
    await client.runTo(tensors, "@layouts");
    const locals = await client.values(["Locals"]);
    const modes = await client.values(["Locals", "layout"]);
    const { cells, ...shape } = await client.ask("warpstep/array", { expression: "matrix", withAnchor: true });
    const element = await client.value("registers(1, 2)");
    const children = await client.children(await client.variable(["Locals", "column"]));
    const second = await client.value(children[1]?.evaluateName ?? "");
    await client.finish();

    for (const name of ["five", "nested", "layout", "swizzled"]) {
        assert.equal(locals[name], printed(client, `${name} => `));
    }
    assert.ok(locals.registers?.startsWith(`${printed(client, "registers => ")} = {{`));
    assert.equal(`${modes.shape ?? ""}:${modes.stride ?? ""}`, printed(client, "layout => "));

    const matrix = printed(client, "matrix :> ").split(" ").map(Number);
    assert.deepEqual(cells, matrix);
    assert.deepEqual(shape, { rows: 3, columns: 8, total: 24, base: "matrix", inner: [8], isCalled: true, width: 1 });
    assert.equal(element, printed(client, "registers(1, 2) ~> "));
    assert.deepEqual([children[1]?.value, second].map(Number), [matrix[10], matrix[10]]);
});

test("a swizzled tile's cells are in logical order", async (client) => {
    await client.runTo(tensors, "@tiles");
    const filled = await client.ask("warpstep/array", { expression: "sA(_, _, 0)" });
    const empty = await client.ask("warpstep/array", { expression: "sA(_, _, 1)" });
    const cell = await client.value(`${filled.base}(9, 33)`);
    await client.finish();

    assert.deepEqual(filled.cells, printed(client, "gA :> ").split(" ").map(Number));
    assert.deepEqual(new Set(empty.cells), new Set(["unwritten"]));
    assert.equal(cell, printed(client, "sA(9, 33, 0) ~> "));
});
