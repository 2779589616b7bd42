// F5 on a Python file beside a stand-in for Microsoft's extensions, which has an interpreter and a debugger of its own.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { extensionFolder } from "../programs";
import { code, openWindow, test } from "./suite";

const manifest = {
    name: "python",
    publisher: "ms-python",
    version: "1.0.0",
    engines: { vscode: "^1.90.0" },
    main: "main.js",
    activationEvents: ["onDebugResolve:debugpy"],
    contributes: { debuggers: [{ type: "debugpy", label: "Python Debugger", languages: ["python"] }] },
};

const main = `
const vscode = require("vscode");
exports.activate = () => {
    vscode.debug.registerDebugConfigurationProvider("debugpy", {
        resolveDebugConfiguration: () => void vscode.window.showInformationMessage("The other debugger starts."),
    });
    const getActiveEnvironmentPath = (folder) => ({ path: folder.fsPath + "/selected" });
    const resolveEnvironment = async ({ path }) => ({ executable: { uri: vscode.Uri.file(path + "/python3") } });
    return { environments: { getActiveEnvironmentPath, resolveEnvironment } };
};`;

openWindow([], (folder) => {
    const source = path.join(folder, "other");
    mkdirSync(source);
    writeFileSync(path.join(source, "package.json"), JSON.stringify(manifest));
    writeFileSync(path.join(source, "main.js"), main);
    const flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license", "--out", "../other.vsix"];
    execFileSync(path.join(extensionFolder, "node_modules/.bin/vsce"), ["package", ...flags], { cwd: source });

    mkdirSync(path.join(folder, "selected"));
    symlinkSync("/usr/bin/python3", path.join(folder, "selected/python3"));
    writeFileSync(path.join(folder, "train.py"), "import sys\nprint('ran in', sys.executable.split('/')[-2])\n");
});

async function startWith(label: string): Promise<void> {
    await code.open("train.py", 1, "Python");
    await code.press("F5");
    await code.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
}

test("F5 still offers Python's own debugger", async () => {
    await startWith("Python Debugger");
    await code.page.locator(".notification-toast", { hasText: "The other debugger starts." }).waitFor();
});

test("warpstep uses the interpreter that the Python extension has selected", async () => {
    await startWith("CUDA (warpstep)");
    await code.page.locator(".repl .monaco-list-row", { hasText: "ran in selected" }).waitFor();
});
