// In real VS Code: what a new user sees when a build, a breakpoint or a restart fails, and when the program waits.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { firstStop, Program } from "../programs";
import { code, openWindow, test } from "./suite";
import { eventually } from "./workbench";

const asking = `#include <cstdio>
__global__ void k(int n) {
    printf("%d\\n", n);
}
int main() {
    k<<<1, 1>>>(1);
    cudaDeviceSynchronize();
    int n = 0;
    printf("How many? ");
    scanf("%d", &n);
    printf("Twice that is %d\\n", 2 * n);
}
`;

openWindow([firstStop], (folder) => {
    mkdirSync(path.join(folder, ".vscode"));
    writeFileSync(path.join(folder, "asking.cu"), asking);
    writeFileSync(path.join(folder, "unlinked.cu"), "int helper();\nint main()\n{\n    return helper();\n}\n");
});

function inFolder(name: string): string {
    return path.join(code.folder, name);
}

async function configure(name: string, details: object): Promise<void> {
    const configurations = [{ name, type: "warpstep", request: "launch", ...details }];
    writeFileSync(inFolder(".vscode/launch.json"), JSON.stringify({ configurations }));
    const chooser = code.page.locator(".start-debug-action-item");
    if (!(await chooser.isVisible())) {
        await code.page.getByRole("tab", { name: "Run and Debug" }).click();
    }
    await chooser.filter({ hasText: name }).waitFor();
}

async function consoleShows(text: string | RegExp): Promise<void> {
    await code.page.getByRole("tab", { name: "Debug Console" }).click();
    await code.page.locator(".repl .monaco-list-row", { hasText: text }).waitFor();
}

test("the terminal is in view at the start, and comes back when the program asks for input", async () => {
    await configure("asking", { program: inFolder("asking.cu"), console: "integratedTerminal" });
    await code.open("asking.cu", 3);
    await code.press("F9", "F5");
    await code.stoppedAt(3);
    await eventually(() => code.focus(), "Block (0,0,0) Thread (0,0,0)");
    assert.ok(await code.page.locator(".xterm-rows").isVisible());

    await code.command("Focus on Warp Watch View");
    await code.view(".lanes");
    await code.page.getByRole("button", { name: "Continue" }).click();
    await code.page.locator(".xterm-rows", { hasText: "How many?" }).waitFor();
    await code.page.locator(".xterm.focus").waitFor();
    await code.press("2", "1", "Enter");
    await code.page.locator(".xterm-rows", { hasText: "Twice that is 42" }).waitFor();
    await code.screenshot("input");
    await code.sessionEnded();
    await code.command("Remove All Breakpoints");
});

test("a Restart whose build fails ends the session, and F5 starts another", async () => {
    const [source, line] = [inFolder("first_stop.cu"), firstStop.line("@store")];
    const text = readFileSync(source, "utf8");
    await configure("restarting", { program: source });
    await code.open("first_stop.cu", line);
    await code.press("F9", "F5");
    await code.stoppedAt(line);

    writeFileSync(source, text.replace("* 10", "* missing"));
    await code.command("Debug: Restart");
    await code.page.getByText("first_stop.cu did not build").first().waitFor();
    await code.screenshot("restart-failed");
    await code.sessionEnded();
    assert.match(await code.problem(), /"missing" is undefined/);

    writeFileSync(source, text);
    await code.press("F5");
    await code.stoppedAt(line);
    await code.stopDebugging();
});

test("without -G, the reason and the fix outlast the run", async () => {
    await configure("optimised", { program: new Program("scenarios/first_stop.cu", "-g").path });
    await code.press("F5");
    await consoleShows(firstStop.expected.trim());
    await code.sessionEnded();
    await consoleShows(/first_stop.cu:8 .*add -g -G/);
    assert.match(await code.problem(), /add -g -G.*line 8 /s);
    await code.screenshot("no-debug-information");
});

test("so do those of a refused condition, and of a source that is newer than the program", async () => {
    await configure("stale", { program: inFolder("stale") });
    execFileSync("nvcc", ["-g", "-G", inFolder("first_stop.cu"), "-o", inFolder("stale")]);
    utimesSync(inFolder("first_stop.cu"), new Date(), new Date());
    await code.command("Remove All Breakpoints");
    await code.open("first_stop.cu", firstStop.line("@store"));
    await code.command("Add Conditional Breakpoint");
    await code.page.locator(".breakpoint-widget .monaco-editor.focused").waitFor();
    await code.page.keyboard.insertText("scalde > 0");
    await code.press("Enter", "F5");

    await consoleShows(/Did you mean "scaled".*Edit the condition/);
    await code.sessionEnded();
    await consoleShows(/first_stop.cu is newer than stale.*compile and link it again/);
    await code.screenshot("problems-in-console");
    assert.match((await code.problems()).join(), /is newer than stale.*Edit the condition.*line 8 /s);
    await code.screenshot("problems");
    await code.command("Remove All Breakpoints");
});

test("a link error names what is missing, at its line", async () => {
    await configure("unlinked", { program: inFolder("unlinked.cu") });
    await code.press("F5");
    await code.page.locator(".monaco-dialog-box", { hasText: /undefined reference to .helper.*nvccArgs/ }).waitFor();
    await code.screenshot("link-error");
    await code.press("Escape");
    assert.match(await code.problem(), /undefined reference to .helper.*line 4 /s);
});

test("Stop during a build shows no error, and leaves no files", async () => {
    const [temporary, started, compiler] = [inFolder("temporary"), inFolder("started"), inFolder("g++")];
    mkdirSync(temporary);
    const script = `case "$*" in *first_stop.cu*) touch ${started}; exec sleep 1000; esac`;
    writeFileSync(compiler, `#!/bin/sh\n${script}\nexec g++ "$@"\n`, { mode: 0o755 });
    const details = { nvccArgs: ["-ccbin", compiler], env: { TMPDIR: temporary } };
    await configure("slow", { program: inFolder("first_stop.cu"), ...details });
    await code.command("Clear All Notifications");
    await code.press("F5");
    await eventually(() => Promise.resolve(existsSync(started)), true);
    assert.notDeepEqual(readdirSync(temporary), []);

    await code.stopDebugging();
    await eventually(() => Promise.resolve(readdirSync(temporary)), []);
    await code.screenshot("stopped-build");
    assert.equal(await code.page.locator(".monaco-dialog-box, .notification-list-item .codicon-error").count(), 0);
});
