// Blocks and the user's own commands in the debug console and among the start-up commands.
import assert from "node:assert/strict";
import { test } from "./client";
import { Program } from "./programs";

const scripted = new Program("cpp/scripted.cu");
const fill = `scripted.cu:${scripted.line("@fill")}`;

test("a breakpoint's commands run at stops that the editor's own requests reach", async (client) => {
    const initCommands = [
        "set $warps = 0",
        `break ${fill}`,
        ...["commands", "silent", 'printf "warp %d\\n", $warps++', "if blockIdx.x < 40", "continue", "end", "end"],
        "define unfinished",
    ];
    await client.open({ program: scripted.path, initCommands });
    await client.move("configurationDone");
    assert.deepEqual([await client.value("blockIdx.x"), await client.value("$warps")], ["40", "41"]);
    assert.match(client.output("console"), /^warp 0$[^]*^warp 40$/m);
    assert.match(client.output("stderr"), /`define unfinished` has no `end`/);

    await client.move("continue");
    assert.equal(await client.value("$warps"), "42");
});

test("the console takes blocks, whole or a line at a time, and a pause ends a loop", async (client) => {
    await client.runTo(scripted, "@fill", "index == 70");
    assert.match(await client.command("define twice"), /^>/);
    await client.command("output 2 * $arg0");
    await client.command("end");
    assert.equal(await client.command("twice index"), "140");

    await client.command("$i = 0");
    await client.command("$i++");
    assert.equal(await client.command("while($i < 4)\r\noutput $i++\r\nend"), "123");
    await assert.rejects(client.command("python\nkill\nend"), /not supported/);

    const endless = assert.rejects(client.command("while 1\nend"), /Interrupted/);
    await client.pauseRequest({ threadId: 1 });
    await endless;
    assert.equal(await client.value("index"), "70");
});
