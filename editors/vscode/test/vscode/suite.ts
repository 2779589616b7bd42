// One window of VS Code for all the tests of a file. Screenshots go to build/screenshots.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import * as path from "node:path";
import { after, before, test as nodeTest } from "node:test";
import type { Program } from "../programs";
import { Workbench } from "./workbench";

export let code: Workbench;
let failed = false;

/** The window's folder has the programs' sources, and whatever `fill` adds. */
export function openWindow(programs: Program[], fill?: (folder: string) => void): void {
    before(async () => {
        code = await Workbench.start((folder) => {
            for (const { source } of programs) {
                copyFileSync(source, path.join(folder, path.basename(source)));
            }
            fill?.(folder);
        });
    });
    after(() => code.close());
}

/** A failure leaves the window in no known state, so it fails the later tests too. */
export function test(name: string, body: () => Promise<void>): void {
    nodeTest(name, async () => {
        assert.ok(!failed, "An earlier test failed.");
        await body().catch(async (error: unknown) => {
            failed = true;
            await code.screenshot("failure");
            throw error;
        });
    });
}
