// A Triton kernel in an editor.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { test } from "./client";
import { Program, root } from "./programs";

const python = path.join(root, "build/python/bin/python3");
const loops = new Program("python/triton_loops.py");

const caches = path.join(root, "build/test-programs");
const variables = ["CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "XDG_CACHE_HOME"];
const env = Object.fromEntries(variables.map((name) => [name, path.join(caches, name.toLowerCase())]));

test(
    "a Triton kernel stops by program instance, and its tiles are variables",
    async (client) => {
        await client.open({ program: loops.source, python, env });
        await client.breakAt(loops.source, { line: loops.line("@add"), condition: "shift == -5 and k == 1" });
        await client.move("configurationDone");
        assert.equal((await client.threadsRequest()).body.threads[0]?.name, "GPU program (2,0,0)");
        assert.equal((await client.values(["Arguments"])).MODE, "'double'");

        const loaded = Array.from({ length: 16 * 32 }, (_, index) => ((2 * 3 + 1) * 16 * 32 + index) % 251);
        const panel = await client.variable(["Locals", "panel"]);
        assert.deepEqual([panel.type, panel.indexedVariables], ["bfloat16[16, 32]", loaded.length]);
        const [element] = await client.children(panel, { filter: "indexed", start: 69, count: 1 });
        assert.deepEqual([element?.name, element?.value], ["[2,5]", String(loaded[69])]);
        assert.equal(await client.value(element?.evaluateName ?? ""), String(loaded[69]));

        const { cells, rows } = await client.ask("warpstep/array", { expression: "panel" });
        assert.deepEqual([cells, rows], [loaded, 16]);
        const hover = { expression: "panel.shape", frameId: (await client.frame()).id, context: "hover" };
        assert.equal((await client.evaluateRequest(hover)).body.result, "(16, 32)");

        const { variablesReference } = await client.variable(["Locals"]);
        const change = client.setVariableRequest({ variablesReference, name: "k", value: "0" });
        await assert.rejects(change, /Cannot change k: a Triton variable/);

        await client.move("stepIn");
        assert.equal((await client.frame()).line, loops.line("@scaled"));
        assert.deepEqual([await client.value("weight"), await client.value("k", 1)], ["2", "1"]);
        await client.move("stepOut");
        assert.equal((await client.frame()).line, loops.line("@store"));
        await client.move("stepBack");
        assert.equal((await client.frame()).line, loops.line("@add"));

        assert.equal(await client.finish(), 0);
        assert.equal(client.output("stdout"), "correct True\n");
    },
    !existsSync(python) && "build/python is missing",
);
