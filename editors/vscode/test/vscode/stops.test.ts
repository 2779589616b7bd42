// In real VS Code: the debug console, Run to Cursor, finished threads, the Breakpoints view and a large heat map.
import assert from "node:assert/strict";
import { field, fieldHeader, letters, variables } from "../programs";
import { code, openWindow, test } from "./suite";
import { eventually } from "./workbench";

openWindow([letters, variables, field, fieldHeader]);

async function debugTo(file: string, line: number): Promise<void> {
    await code.command("Remove All Breakpoints");
    await code.open(file, line);
    await code.press("F9", "F5");
    await code.stoppedAt(line);
}

async function goToThread(block: number, thread: number): Promise<void> {
    await code.page.locator(".statusbar-item", { hasText: "Thread (" }).click();
    await code.answer(`block ${block} thread ${thread}`, "<<<");
    await eventually(() => code.focus(), `Block (${block},0,0) Thread (${thread},0,0)`);
}

test("an expression that fails in the debug console leaves the program where it is", async () => {
    await debugTo("letters.cu", letters.line("@outside"));
    await code.view(".lanes");
    await code.command("Focus on Debug Console View");
    for (const [line, answer] of [
        ["k * TILE", 'No symbol "k"'],
        ["r * N", 'No symbol "r"'],
        ["c", 'No symbol "c"'],
        ["p step + 40", "$1 = 42"],
    ] as const) {
        await code.page.keyboard.insertText(line);
        await code.press("Escape", "Enter");
        await code.page.locator(".repl .monaco-list-row", { hasText: answer }).waitFor();
    }
    await code.stoppedAt(letters.line("@outside"));
});

test("the Breakpoints view shows the user's own without scrolling", async () => {
    const rows = code.page.locator(".debug-breakpoints .monaco-list-row");
    const list = await code.page.locator(".debug-breakpoints").boundingBox();
    const own = await rows.filter({ hasText: "letters.cu" }).boundingBox();
    assert.ok(list && own && own.y + own.height <= list.y + list.height);
    assert.equal(await rows.count(), 6);
    await code.screenshot("console");
    await code.stopDebugging();
});

test("Run to Cursor and Run to Line keep the thread in focus", async () => {
    await debugTo("variables.cu", variables.line("@call"));
    await code.command("Remove All Breakpoints");
    await goToThread(2, 37);

    // This line has a breakpoint, which every other warp comes to first.
    await code.open("variables.cu", variables.line("@publish"));
    await code.press("F9");
    await code.command("Run to Cursor");
    await code.stoppedAt(variables.line("@publish"));
    await eventually(() => code.variable("i"), "165");

    await code.page.locator(".view-line", { hasText: "@branch" }).getByText("if").click({ button: "right" });
    await code.chooseFromMenu("Run to Cursor");
    await code.stoppedAt(variables.line("@branch"));
    await eventually(() => code.variable("i"), "165");

    const number = code.page.locator(".line-numbers", { hasText: new RegExp(`^${variables.line("@odd")}$`) });
    await number.click({ button: "right" });
    await code.chooseFromMenu("Run to Line");
    await code.stoppedAt(variables.line("@odd"));
    await eventually(() => code.variable("i"), "165");
    await code.screenshot("run-to-cursor");
    await code.stopDebugging();
});

test("a click on a finished thread says that it has finished", async () => {
    await debugTo("variables.cu", variables.line("@result"));
    await code.press("F5");
    await eventually(() => code.focus(), "Block (0,0,0) Thread (32,0,0)");
    await code.command("Focus on Block Map View");
    await (await code.view(".threads")).getByLabel("Thread (3,0,0):").click();
    await eventually(() => code.focus(), "Block (0,0,0) Thread (3,0,0)");

    await code.page.locator(".debug-call-stack").getByText("The thread has finished").waitFor();
    await eventually(() => code.page.locator(".debug-variables .expression").count(), 0);
    await code.screenshot("finished-thread");
    await code.page.getByRole("button", { name: "Step Back" }).click();
    await eventually(() => code.variable("i"), "3");
    await code.stopDebugging();
});

test("a heat map of a million cells zooms, finds its NaNs, and stays while one is followed", async () => {
    await debugTo("field.cu", field.line("@last"));
    await code.command("Show as Heat Map");
    await code.answer("field", "to show as a heat map");
    const heat = await code.view("canvas");
    const readout = () => heat.locator(".readout").innerText();
    const [first, second] = [1000 * 1024 + 333, 1020 * 1024 + 901];
    await heat.getByText("NaN: 2").waitFor();
    await code.screenshot("heat-whole");

    for (const cell of [first, second, first]) {
        await heat.getByRole("button", { name: "Next NaN" }).click();
        await eventually(readout, `field[${cell}] = nan`);
    }
    const cellWidth = async () => (await heat.locator(".marker").boundingBox())?.width;
    assert.equal(await cellWidth(), 16);
    await heat.getByRole("button", { name: "Zoom Out" }).click();
    assert.equal(await cellWidth(), 8);

    // A click two pixels from a NaN, several cells away, zooms in on it and moves nothing.
    await heat.getByRole("button", { name: "Fit" }).click();
    const whole = (await heat.locator("canvas").boundingBox()) ?? assert.fail();
    await code.page.mouse.click(whole.x + (901 / 1024) * whole.width + 2, whole.y + (1020 / 1024) * whole.height);
    await eventually(cellWidth, 16);
    await eventually(readout, `field[${second}] = nan`);
    await code.screenshot("heat-zoomed");
    await code.stoppedAt(field.line("@last"));

    const marked = (await heat.locator(".marker").boundingBox()) ?? assert.fail();
    await code.page.mouse.click(marked.x + 8, marked.y + 8);
    await code.stoppedAt(fieldHeader.line("@store"));
    await eventually(() => code.focus(), "Block (1020,0,0) Thread (901,0,0)");
    await heat.getByText(`field[${second}] is about to be written`).waitFor();
    await heat.getByText("the memory that field named earlier").waitFor();
    await heat.getByText("NaN: 1").waitFor();
    await code.screenshot("heat-followed");

    // The map is where it was, and its cells still have the kernel's names and values.
    await code.page.mouse.move(marked.x + 8, marked.y - 8);
    await eventually(readout, `field[${second - 1024}] = ${1019 + 901}`);
    await code.stopDebugging();
});
