// Findings as exceptions.
import assert from "node:assert/strict";
import type { Finding } from "../src/protocol";
import { gpu, test, testWithGdb } from "./client";
import { missingGuard, oversizedBlock, race, stops } from "./programs";

test("a finding is an exception with its full report, and an event with its related places", async (client) => {
    await client.open({ program: missingGuard.path });
    const line = missingGuard.line("BUG: out-of-bounds");
    assert.equal((await client.move("configurationDone")).reason, "exception");
    assert.equal((await client.frame()).line, line);
    const { exceptionId, description, details } = (await client.exceptionInfoRequest(gpu)).body;
    assert.equal(exceptionId, "out-of-bounds");
    assert.match(description ?? "", /past the end/);
    assert.match(details?.stackTrace ?? "", /BUG: out-of-bounds[^]*thread \(/);
    const finding = await client.take<Finding>("warpstep/finding");
    assert.deepEqual([finding.source?.path, finding.line, finding.message], [missingGuard.source, line, description]);
    assert.ok(finding.related.some(({ role, source }) => role === "allocated" && source?.path === missingGuard.source));
});

test("each kind has a filter, which turns its check on and off", async (client) => {
    const { body } = await client.initializeRequest();
    const kinds = body?.exceptionBreakpointFilters?.map(({ filter }) => filter) ?? [];
    assert.equal(kinds.length, 16);
    await client.setExceptionBreakpointsRequest({
        filters: kinds.filter((kind) => kind !== "race" && kind !== "uninitialized"),
    });
    await client.send("launch", { program: race.path, device: "cpu" });
    await client.finish("configurationDone");
    assert.deepEqual(client.events("warpstep/finding"), []);
    const answers = (await client.setExceptionBreakpointsRequest({ filters: ["race", "rice"] })).body?.breakpoints;
    assert.deepEqual(
        answers?.map(({ verified }) => verified),
        [true, false],
    );
    await client.move("restart");
    assert.equal((await client.exceptionInfoRequest(gpu)).body.exceptionId, "race");
});

testWithGdb("a failed launch is a warning, or with onAPIError a stop on its line", async (client) => {
    const line = oversizedBlock.line("BUG: api-error");
    await client.open({ program: oversizedBlock.path });
    await client.finish("configurationDone");
    assert.equal((await client.take<Finding>("warpstep/finding")).line, line);
    await client.move("restart", { arguments: { program: oversizedBlock.path, device: "cpu", onAPIError: "stop" } });
    assert.equal((await client.exceptionInfoRequest(client.thread)).body.exceptionId, "api-error");
    assert.equal((await client.frames()).find(({ presentationHint }) => !presentationHint)?.line, line);
});

test("a failed assert opens in the user's frame", async (client) => {
    await client.open({ program: stops.path, args: ["a"] });
    await client.move("configurationDone");
    const shown = (await client.frames()).find(({ source }) => source && source.presentationHint !== "deemphasize");
    assert.deepEqual([shown?.name, shown?.line], ["misbehave", stops.line("@assert")]);
});

test("without debugging, a fault is reported and the program goes on", async (client) => {
    await client.open({ program: stops.path, args: ["n"], noDebug: true });
    await client.finish("configurationDone");
    assert.match(client.output("stderr"), /null/);
    assert.match(client.output("stdout"), /cudaErrorIllegalAddress/);
});
