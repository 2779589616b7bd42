// The test programs, which tests/support.py builds and keeps.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as path from "node:path";

export const extensionFolder = path.resolve(__dirname, "../..");
export const root = path.resolve(extensionFolder, "../..");
export const warpstep = process.env.WARPSTEP ?? path.join(root, "build/bin/warpstep");

export class Program {
    readonly source: string;
    private built: string | undefined;

    constructor(
        private readonly name: string,
        private readonly flags?: string,
    ) {
        this.source = path.join(root, "tests/programs", name);
    }

    get path(): string {
        const script = "import sys, support; print(support.build(*sys.argv[1:]))";
        const words = ["-c", script, this.name, ...(this.flags ? [this.flags] : [])];
        const options = { cwd: path.join(root, "tests"), encoding: "utf8" } as const;
        return (this.built ??= execFileSync(process.env.PYTHON ?? "python3", words, options).trim());
    }

    /** What it prints on a GPU. */
    get expected(): string {
        return readFileSync(this.source.replace(/\.cu$/, ".expected"), "utf8");
    }

    /** The number of the line that ends with a comment, such as "@store" or "BUG: race". */
    line(mark: string): number {
        const lines = readFileSync(this.source, "utf8").split("\n");
        return lines.findIndex((text) => text.endsWith(`// ${mark}`) || text.endsWith(`# ${mark}`)) + 1;
    }
}

export const firstStop = new Program("scenarios/first_stop.cu");
export const variables = new Program("scenarios/variables.cu");
export const stops = new Program("scenarios/stops.cu");
export const editor = new Program("scenarios/editor.cu");
export const manyLaunches = new Program("history/editor.cu");
export const letters = new Program("scenarios/letters.cu");
export const field = new Program("scenarios/field.cu");
export const fieldHeader = new Program("scenarios/field.cuh");
export const barriers = new Program("hopper/barriers.cu", "-g -G -gencode arch=compute_90a,code=compute_90a");
export const missingGuard = new Program("faulty/missing_guard.cu");
export const race = new Program("faulty/missing_syncthreads.cu");
export const causes = new Program("checks/causes.cu");
export const tritonRows = new Program("python/triton_rows.py");
export const deviceArrays = new Program("python/device_arrays.py");
export const oversizedBlock = new Program("faulty/oversized_block.cu");
