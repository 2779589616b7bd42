// F5 on a Python file, in real VS Code.
import { symlinkSync } from "node:fs";
import * as path from "node:path";
import { deviceArrays, root, tritonRows } from "../programs";
import { code, openWindow, test } from "./suite";
import { eventually } from "./workbench";

// What the libraries compile stays out of the user's own caches.
for (const variable of ["CUPY_CACHE_DIR", "TRITON_CACHE_DIR"]) {
    process.env[variable] = path.join(root, "build/test-programs", variable.toLowerCase());
}

openWindow([tritonRows, deviceArrays], (folder) => {
    symlinkSync(path.join(root, "build/python"), path.join(folder, ".conda"));
});

test("F5 on a .py file runs it in the workspace's environment, and stops in its Triton kernel", async () => {
    await code.open("triton_rows.py", tritonRows.line("@shares"), "Python");
    await code.press("F9", "F5");
    await code.stoppedAt(tritonRows.line("@shares"));
    await eventually(() => code.variable("top"), "99");

    await code.press("F10");
    await code.stoppedAt(tritonRows.line("@store"));
    await code.screenshot("python");
    await code.stopDebugging();
});
