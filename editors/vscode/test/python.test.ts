// A .py file as the program.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { type Client, test } from "./client";
import { firstStop } from "./programs";

const python = execFileSync("which", [process.env.PYTHON ?? "python3"], { encoding: "utf8" }).trim();

function writeScript(client: Client, text: string): string {
    writeFileSync(path.join(client.scratch, "my träin.py"), `import os, subprocess, sys\n${text}\n`);
    return "my träin.py";
}

test("a .py file is run by python3, and its kernels stop", async (client) => {
    const program = writeScript(client, "sys.exit(subprocess.call(sys.argv[1:]) + 5)");
    await client.open({ program, args: [firstStop.path], cwd: client.scratch });
    await client.breakAt(firstStop.source, { line: firstStop.line("@store"), condition: "i == 2" });
    await client.move("configurationDone");
    assert.equal(await client.value("scaled"), "40");
    assert.equal(await client.finish(), 5);
});

test("the key python names the interpreter, whose environment is entered", async (client) => {
    const environment = path.join(client.scratch, "env");
    mkdirSync(path.join(environment, "bin"), { recursive: true });
    mkdirSync(path.join(environment, "conda-meta"));
    writeFileSync(path.join(environment, "pyvenv.cfg"), `home = ${path.dirname(python)}\n`);
    symlinkSync(python, path.join(environment, "bin/python3"));

    const shown = "sys.prefix, os.environ['CONDA_PREFIX'], os.environ['PATH'].split(':')[0], sys.argv[1:]";
    const program = writeScript(client, `print(${shown})`);
    await client.open({ program, args: "a 'b c'", python: "env/bin/python3", cwd: client.scratch });
    assert.equal(await client.finish("configurationDone"), 0);
    assert.equal(client.output("stdout"), `${environment} ${environment} ${environment}/bin ['a', 'b c']\n`);
});

test("a missing script or interpreter is named", async (client) => {
    const [program, cwd] = [writeScript(client, ""), client.scratch];
    await client.initializeRequest();
    await assert.rejects(client.send("launch", { program: "gone.py", python, cwd }), /cannot run gone.py: No such/);
    await assert.rejects(client.send("launch", { program, python: "no/python", cwd }), /which "python" names/);
});
