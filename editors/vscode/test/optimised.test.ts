// A build with -O3 -lineinfo has arguments, shared memory, and the loads and stores of its line.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "./client";
import { Program, warpstep } from "./programs";

const optimised = new Program("cpp/optimised.cu", "-g -O3 -lineinfo -arch=sm_90");

/** What the program prints as an expression's value. */
function said(expression: string): string | undefined {
    const lines = execFileSync(warpstep, ["run", optimised.path], { encoding: "utf8" }).split("\n");
    return lines.find((line) => line.startsWith(`${expression}: `))?.split(": ")[1];
}

test("optimised code has arguments, shared memory and accesses", async (client) => {
    await client.runTo(optimised, "@fill", "threadIdx.x == 13");

    const parameters = await client.values(["Arguments"]);
    assert.deepEqual(Object.keys(parameters), ["skipped", "source@entry", "shift", "problem"]);
    assert.equal(parameters.skipped, said("skipped"));
    assert.equal((await client.values(["Arguments", "problem"])).rows, said("problem.rows"));
    assert.equal((await client.variable(["Shared memory", "tile"])).indexedVariables, 4);

    assert.deepEqual(await client.values(["Loads and stores"]), {
        "1: reads source@entry[29]": said("source@entry[29]"),
        "2: writes tile[1][5]": `0 -> ${said("tile[1][5]") ?? ""}`,
    });
});
