// Editors that name files, lines and columns in other ways than the compiler did.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { pathToFileURL } from "node:url";
import { type Client, test } from "./client";
import { firstStop } from "./programs";

const folder = path.dirname(firstStop.source);
const line = firstStop.line("@store");
const backslashed = (file: string) => file.replaceAll("/", "\\");

/** The frame's source when the client has never named the file. */
async function unpromptedSource(client: Client) {
    await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "scale_and_shift" }] });
    await client.move("configurationDone");
    return (await client.frame()).source;
}

for (const [name, sourceFileMap, file] of [
    ["a moved folder", { "/": "/wrong", [folder]: "/moved/src/" }, "/moved/src/first_stop.cu"],
    ["a Windows folder in another case", { [folder]: "C:/Work/Cuda" }, "c:\\work\\CUDA\\First_Stop.cu"],
    ["WSL's share", {}, `\\\\wsl$\\Debian${backslashed(firstStop.source)}`],
] as const) {
    test(`a breakpoint binds through ${name}, and comes back in the client's spelling`, async (client) => {
        await client.open({ program: firstStop.path, sourceFileMap });
        assert.equal((await client.breakAt(file, { line }))[0]?.verified, true);
        await client.move("configurationDone");
        assert.equal((await client.frame()).source?.path, file);
    });
}

test("the program, its folder and its sources map to and from Windows", async (client) => {
    const built = path.dirname(firstStop.path);
    const sourceFileMap = { [folder]: "D:\\src", [built]: "D:\\out" };
    await client.open({ program: "d:\\OUT\\Program", cwd: "D:\\out", sourceFileMap });
    assert.deepEqual(await unpromptedSource(client), { name: "first_stop.cu", path: "D:\\src\\first_stop.cu" });
});

test("a drive letter is WSL's mount", async (client) => {
    await assert.rejects(client.open({ program: "Q:\\no\\app" }), /\/mnt\/q\/no\/app: No such file/);
});

test("a Windows editor reaches Linux files through WSL's share", async (client) => {
    const share = "\\\\wsl.localhost\\Debian";
    await client.open({ program: share + backslashed(firstStop.path), env: { WSL_DISTRO_NAME: "Debian" } });
    assert.equal((await unpromptedSource(client))?.path, share + backslashed(firstStop.source));
});

test("a file that a remote editor cannot open is sent to it", async (client) => {
    const sourceFileMap = { [path.dirname(firstStop.path)]: "D:\\out" };
    await client.open({ program: firstStop.path, sourceFileMap, env: { WSL_DISTRO_NAME: null } });
    const source = (await unpromptedSource(client)) ?? {};
    const { content } = (await client.sourceRequest({ sourceReference: source.sourceReference ?? 0 })).body;
    assert.equal(content, readFileSync(firstStop.source, "utf8"));
    await client.setBreakpointsRequest({ source, breakpoints: [{ line }] });
    await client.move("continue");
    assert.equal((await client.frame()).line, line);
});

test("paths may be URIs, and lines and columns may start at zero", async (client) => {
    const manners = { pathFormat: "uri", linesStartAt1: false, columnsStartAt1: false };
    await client.open({ program: firstStop.path, sourceFileMap: { [folder]: "/my café" } }, manners);
    const uri = pathToFileURL("/my café/first_stop.cu").href;
    assert.equal((await unpromptedSource(client))?.path, uri);
    await client.breakAt(uri, { line: line - 1 });
    await client.move("continue");
    const frame = await client.frame();
    assert.deepEqual([frame.line, frame.column, await client.value("scaled")], [line - 1, 0, "30"]);
});
