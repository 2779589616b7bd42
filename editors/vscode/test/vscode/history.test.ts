// In real VS Code: the Launches and Why views, and a comparison in the heat map.
import { mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { manyLaunches as program } from "../programs";
import { code, openWindow, test } from "./suite";
import { eventually } from "./workbench";

openWindow([program]);

const pastMark = () => code.page.locator(".statusbar-item", { hasText: "In the past" });
const row = (name: RegExp) => code.page.locator(".panel").getByRole("treeitem", { name }).first();

async function isInLaunch(launch: number, thread: number, mark: string): Promise<void> {
    await eventually(async () => (await pastMark().innerText()).trim(), `In the past: launch ${launch}`);
    await eventually(() => code.focus(), `Block (0,0,0) Thread (${thread},0,0)`);
    await code.stoppedAt(program.line(mark));
}

test("a comparison's wrong cell leads to its write, and from the past to its explanation", async () => {
    await code.open("editor.cu", program.line("@report"));
    await code.press("F9", "F5");
    await code.stoppedAt(program.line("@report"));
    await code.command("Compare With...");
    await code.answer("result", "to compare");
    await code.answer("expected", "What to compare it with");

    const heat = await code.view("canvas");
    await heat.getByText("Different: 1").waitFor();
    await heat.getByRole("button", { name: "Next Difference" }).click();
    await eventually(() => heat.locator(".readout").innerText(), "result[2][1] = -1990, and the reference has 12");
    await code.screenshot("comparison");

    await heat.locator("canvas").press("Enter");
    await isInLaunch(7, 17, "@twice");
    await heat.getByText("This map still shows the present").waitFor();
    await code.screenshot("comparison-followed");
    await heat.locator("canvas").press("Shift+Enter");
    await row(/^result\[2\]\[1\] = -1990/).waitFor();
});

test("the Why view opens by clicks, and goes to a value's moment", async () => {
    await code.command("View: Close All Editors");
    await code.command("Toggle Maximized Panel");
    const cause = row(/^change = -1000/);
    const closed = code.page.locator(".pane", { hasText: "result[2][1]" }).locator(".monaco-tl-twistie.collapsed");
    await eventually(async () => {
        if (await closed.count()) {
            await closed.first().click();
        }
        return cause.isVisible();
    }, true);
    await code.screenshot("why");

    await cause.click();
    await code.page.locator(".statusbar-item", { hasText: `Ln ${program.line("@change")},` }).waitFor();
    await cause.getByRole("button", { name: "Go to This Moment" }).click();
    await isInLaunch(4, 17, "@change");
    await code.screenshot("why-moment");
});

test("the Launches view goes to a launch, and the status bar back to the present", async () => {
    await row(/^1-6 /).click();
    await row(/^2 /).click();
    await isInLaunch(2, 0, "@index");
    await row(/^3 /).click();
    await isInLaunch(3, 0, "@index");
    await code.screenshot("launches");

    await pastMark().click();
    await code.stoppedAt(program.line("@report"));
    await pastMark().waitFor({ state: "hidden" });
});

test("a watch can be explained", async () => {
    await code.command("Focus on Watch View");
    await code.page.getByRole("button", { name: "Add Expression" }).click();
    await code.page.keyboard.type("cells[3]");
    await code.press("Enter");
    await code.page.locator(".debug-watch .expression", { hasText: "cells[3]" }).click({ button: "right" });
    await code.chooseFromMenu("Why This Value?");
    await row(/^cells\[3\] = 6/).waitFor();
    await code.stopDebugging();
});

test("without history, going to a write offers to run again, and a heat map then crosses launches", async () => {
    const configuration = {
        name: "No history",
        type: "warpstep",
        request: "launch",
        program: "${file}",
        runHistory: false,
    };
    mkdirSync(path.join(code.folder, ".vscode"));
    writeFileSync(path.join(code.folder, ".vscode/launch.json"), JSON.stringify({ configurations: [configuration] }));
    await code.page.locator(".start-debug-action-item", { hasText: configuration.name }).waitFor();
    await code.open("editor.cu", 1);
    await code.press("F5");
    await code.stoppedAt(program.line("@report"));
    await code.page.getByRole("button", { name: "Run Again with History" }).first().waitFor();

    await code.command("Go Back to the Write of This Value");
    await code.answer("result[2][1]", "whose write");
    const offer = code.page.locator(".monaco-dialog-box").getByRole("button", { name: "Run Again" });
    await offer.waitFor();
    await code.screenshot("run-again");
    await offer.click();
    await isInLaunch(7, 17, "@twice");

    await code.command("Show as Heat Map");
    await code.answer("in", "to show as a heat map");
    const heat = await code.view("canvas");
    await heat.locator("canvas").focus();
    await code.press("ArrowRight", "ArrowRight");
    await eventually(() => heat.locator(".readout").innerText(), "in[2] = 6");
    await code.press("Enter");
    await isInLaunch(6, 2, "@relax");
    await eventually(() => heat.locator(".readout").innerText(), "in[2] = 5");
    await code.stopDebugging();
});
