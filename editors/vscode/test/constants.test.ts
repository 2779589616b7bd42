// Constants that only the source has are among a frame's variables.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "./client";
import { Program, warpstep } from "./programs";

const recorded = new Program("cpp/constants/recorded.cu", "-g -G -arch=sm_90 -DTILE=8");

test("a constant that nvcc dropped has its value", async (client) => {
    const output = execFileSync(warpstep, ["run", recorded.path], { encoding: "utf8" });
    const twice = /^twice => (\d+)$/m.exec(output)?.[1];
    assert.ok(twice);

    await client.runTo(recorded, "@shown");
    assert.equal((await client.values(["Locals"])).twice, twice);
});
