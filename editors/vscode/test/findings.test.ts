// Findings as exceptions.
import assert from "node:assert/strict";
import type { Finding } from "../src/protocol";
import { gpu, test, testWithGdb } from "./client";
import { causes, editor, missingGuard, oversizedBlock, race, stops } from "./programs";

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

test("both accesses of a race have their stacks", async (client) => {
    await client.open({ program: causes.path, args: ["two_races"] });
    await client.move("configurationDone");
    const { details } = (await client.exceptionInfoRequest(gpu)).body;
    assert.match(details?.stackTrace ?? "", /the other access is here[^]*called from publish/);

    const finding = await client.take<Finding>("warpstep/finding");
    const other = finding.related.find(({ role }) => role === "other-access");
    assert.deepEqual(
        [finding, other].map((place) => place?.frames.map(({ name }) => name)),
        [
            ["get", "exchange"],
            ["put", "publish", "exchange"],
        ],
    );
    assert.equal(other?.frames[2]?.line, causes.line("@publish_low"));
});

test("a few filters turn the checks on and off", async (client) => {
    const offered = (await client.initializeRequest()).body?.exceptionBreakpointFilters ?? [];
    assert.deepEqual(
        offered.map((filter) => [filter.filter, filter.default]),
        [
            ["memory", true],
            ["synchronization", true],
            ["api-error", false],
            ["nan", false],
            ["launch-end", false],
        ],
    );
    await client.setExceptionBreakpointsRequest({ filters: [] });
    await client.send("launch", { program: race.path, device: "cpu" });
    await client.finish("configurationDone");
    assert.deepEqual(client.events("warpstep/finding"), []);

    await client.setExceptionBreakpointsRequest({ filters: ["synchronization"] });
    await client.move("restart");
    assert.equal((await client.exceptionInfoRequest(gpu)).body.exceptionId, "race");
});

test("each kind's own name is a filter too", async (client) => {
    const kinds = [
        ...["out-of-bounds", "use-after-free", "misaligned", "null-pointer", "host-pointer", "device-pointer"],
        ...["barrier", "deadlock", "assert", "trap", "stack-overflow", "api-error", "leak", "nan"],
    ];
    const choose = async (filters: string[]) =>
        (await client.setExceptionBreakpointsRequest({ filters })).body?.breakpoints?.map(({ verified }) => verified);
    await client.open({ program: race.path });
    assert.deepEqual(await choose([...kinds, "race", "uninitialized"]), Array(16).fill(true));
    await choose(kinds.filter((kind) => kind !== "leak"));
    await client.finish("configurationDone");
    assert.deepEqual(client.events("warpstep/finding"), []);

    assert.deepEqual(await choose(["race", "rice"]), [true, false]);
    await client.move("restart");
    assert.equal((await client.exceptionInfoRequest(gpu)).body.exceptionId, "race");
});

test("leaks, which have no check box, are asked for with a command", async (client) => {
    await client.open({ program: editor.path, initCommands: ["set check leak on"] });
    await client.setExceptionBreakpointsRequest({ filters: ["memory"] });
    await client.finish("configurationDone");
    assert.equal((await client.take<Finding>("warpstep/finding")).kind, "leak");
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
