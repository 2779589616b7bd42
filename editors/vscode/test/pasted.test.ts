// Cooperative groups as trees, and expressions that are pasted into the editor's views.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "./client";
import { Program, warpstep } from "./programs";

const pasted = new Program("cpp/pasted.cu");

test("a group's children are the answers of its member functions", async (client) => {
    const rows = execFileSync(warpstep, ["run", pasted.path], { encoding: "utf8" }).split("\n");
    const printed = (text: string) => rows.find((row) => row.endsWith(`|${text}`))?.split("|")[2];
    await client.runTo(pasted, "@groups");

    const tile = await client.values(["Locals", "tile"]);
    for (const name of ["thread_rank", "size", "meta_group_rank", "meta_group_size"])
        assert.equal(tile[name], printed(`tile.${name}()`), name);

    const rank = await client.variable(["Locals", "active", "thread_rank"]);
    assert.equal(rank.evaluateName, "active.thread_rank()");
    assert.equal(await client.value("active.thread_rank()"), printed("active.thread_rank()"));
    assert.equal(await client.value("%laneid"), printed("%laneid"));
});
