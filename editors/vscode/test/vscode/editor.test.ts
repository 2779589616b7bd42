// The packaged extension in real VS Code: code-server on loopback, in headless Chromium.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { firstStop, missingGuard, variables } from "../programs";
import { code, openWindow, test } from "./suite";
import { eventually } from "./workbench";

openWindow([firstStop, variables, missingGuard], (folder) => {
    writeFileSync(path.join(folder, "broken.cu"), "int main()\n{\n    return missing;\n}\n");
});

async function warpWatchRow(expression: string): Promise<string[]> {
    const page = await code.view(".lanes");
    return page.locator(`tr:has(th[title="${expression}"]) td`).allInnerTexts();
}

test("F5 builds the open file and stops; variables, stepping back and the Warp Watch work", async () => {
    await code.open("first_stop.cu", firstStop.line("@store"));
    await code.press("F9", "F5");
    await code.stoppedAt(firstStop.line("@store"));
    await eventually(() => code.variable("scaled"), "30");
    await eventually(() => warpWatchRow("scaled"), ["30", "10", "40", "10", "50"]);

    const watch = await code.view(".lanes");
    await watch.getByLabel("Add an expression").fill("in[i] + shift");
    await code.press("Enter");
    await eventually(() => warpWatchRow("in[i] + shift"), ["10", "8", "11", "8", "12"]);
    await watch.getByLabel("Lane 0:").focus();
    await code.press("ArrowRight", "ArrowRight", "Enter");
    await eventually(() => code.focus(), "Block (0,0,0) Thread (2,0,0)");
    await eventually(() => code.variable("scaled"), "40");
    await code.collapse("Watch");
    await code.collapse("Breakpoints");
    await code.screenshot("first-stop");

    await code.page.getByRole("button", { name: "Step Back" }).click();
    await code.stoppedAt(firstStop.line("@scale"));
    await watch.getByLabel("Remove in[i] + shift").click();
    await eventually(() => warpWatchRow("in[i] + shift"), []);
    const markup = "<img src=x>";
    await watch.getByLabel("Add an expression").fill(markup);
    await code.press("Enter");
    await watch.getByRole("rowheader").getByText(markup).waitFor();
    assert.equal(await watch.locator("img").count(), 0);
    await watch.getByLabel(`Remove ${markup}`).click();
    await code.stopDebugging();
});

test("the picker and the Block Map move the focus, and a heat map goes to a cell's write", async () => {
    await code.command("Remove All Breakpoints");
    await code.open("variables.cu", variables.line("@odd"));
    await code.press("F9", "F5");
    await code.stoppedAt(variables.line("@odd"));
    await code.page.locator(".statusbar-item", { hasText: "Thread (" }).click();
    await code.answer("block 0 thread 5", "advance<64><<<");
    await eventually(() => code.focus(), "Block (0,0,0) Thread (5,0,0)");

    const map = await code.view(".threads");
    await map.getByLabel(`Thread (7,0,0): variables.cu:${variables.line("@odd")}`).click();
    await eventually(() => code.variable("i"), "7");

    await code.command("Show as Heat Map");
    await code.answer("tile", "to show as a heat map");
    const heat = await code.view("canvas");
    await heat.locator("canvas").focus();
    await code.press(...Array<string>(6).fill("ArrowRight"));
    await eventually(() => heat.locator(".readout").innerText(), `tile[6] = ${6 - 9.5 * 0.5 + 0.25 * 6}`);
    await code.screenshot("views");
    await code.press("Enter");
    await code.stoppedAt(variables.line("@publish"));
    await eventually(() => code.focus(), "Block (0,0,0) Thread (6,0,0)");
    await code.chooseTheme("Light Modern");
    await code.screenshot("origin-light");
    await code.stopDebugging();
});

test("a finding is shown at its line and stays in the Problems list", async () => {
    await code.open("missing_guard.cu", 1);
    await code.press("F5");
    await code.page.locator(".exception-widget", { hasText: "out-of-bounds" }).waitFor();
    await eventually(async () => (await warpWatchRow("i")).at(-1), "1023");
    await code.screenshot("finding");
    await code.stopDebugging();
    assert.match(await code.problem(), new RegExp(`past the end.*line ${missingGuard.line("BUG: out-of-bounds")} `));
});

test("a file that does not build gives nvcc's error in the Problems list", async () => {
    await code.open("broken.cu", 1);
    await code.press("F5");
    await code.page.locator(".monaco-dialog-box", { hasText: "broken.cu did not build" }).waitFor();
    await code.screenshot("broken");
    await code.press("Escape");
    assert.match(await code.problem(), /"missing" is undefined.*line 3 /);
});

test("a configuration for cuda-gdb stops in main, steps into the kernel's PTX, and prints in the terminal", async () => {
    const configuration = {
        name: "CUDA C++: Launch",
        type: "warpstep",
        request: "launch",
        program: firstStop.path,
        args: "",
        debuggerPath: "/usr/local/cuda/bin/cuda-gdb",
        stopAtEntry: true,
        breakOnLaunch: true,
        console: "integratedTerminal",
    };
    mkdirSync(path.join(code.folder, ".vscode"));
    writeFileSync(path.join(code.folder, ".vscode/launch.json"), JSON.stringify({ configurations: [configuration] }));
    await code.command("Remove All Breakpoints");
    await code.page.locator(".start-debug-action-item", { hasText: configuration.name }).waitFor();
    await code.press("F5");
    await code.stoppedAt(13); // The first line of main.
    await code.press("F5");
    await code.stoppedAt(firstStop.line("@index"));
    await code.page.locator(".debug-call-stack .stack-frame").first().click({ button: "right" });
    await code.chooseFromMenu("Open Disassembly View");
    await code.page.locator(".disassembly-view").getByText("%tid.x").first().waitFor();
    await code.screenshot("disassembly");
    await code.press("F5");
    await code.command("Terminal: Focus Terminal");
    await code.page.locator(".xterm-rows", { hasText: firstStop.expected.trim() }).waitFor();
});
