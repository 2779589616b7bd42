// What `warpstep dap` adds to the Debug Adapter Protocol. docs/editors.md describes it.
import type { DebugProtocol } from "@vscode/debugprotocol";

export type Dim3 = [number, number, number];

export interface Focus {
    kernel: string;
    gridSize: Dim3;
    blockSize: Dim3;
    block: Dim3;
    thread: Dim3;
    warp: number;
    lane: number;
    state: string;
}

export interface Lanes {
    lanes: { thread: Dim3; state: string; active: boolean }[];
    /** A value is null where a lane has none. */
    rows: { expression: string; local: boolean; error?: string; values: (string | null)[] }[];
}

/** Threads that are on one line in one state. Finished threads have no function. */
export interface ThreadGroup {
    state: string;
    count: number;
    function?: string;
    source?: DebugProtocol.Source;
    line?: number;
}

export interface Block {
    groups: ThreadGroup[];
    /** Each thread's group. */
    threads: number[];
}

export type Cell = number | "nan" | "inf" | "-inf" | "unwritten";

export interface ArrayQuery {
    expression: string;
    rows?: number;
    columns?: number;
    /** How many cells to read, where they do not fill the last row. */
    count?: number;
    withAnchor?: boolean;
}

export interface ArrayCells {
    rows: number;
    columns: number;
    /** How many cells the array has. Those that are sent may be fewer, and need not fill the last row. */
    total: number;
    /** The expression that subscripts are put after to name a cell. */
    base: string;
    /** The lengths of the arrays inside it, outermost first: [8] for float[4][8]. */
    inner: number[];
    /** A cell is named as a(i, j), and not as a[i][j]. */
    isCalled?: boolean;
    /** How many cells one element has, if that is not one. */
    width?: number;
    /** If it was asked for: a pointer to the first cell, as an expression that means the same in any function. */
    anchor?: string;
    cells: Cell[];
}

export interface Place {
    source?: DebugProtocol.Source;
    line?: number;
}

export interface PlaceWithStack extends Place {
    /** Innermost first. A frame is `own` unless it is a library's. */
    frames: (Place & { name: string; own: boolean })[];
}

export interface Finding extends PlaceWithStack {
    kind: string;
    message: string;
    related: (PlaceWithStack & { role: string })[];
}

/** A breakpoint that cannot do what it was asked to, or a source that is newer than the program. */
export interface Problem extends Place {
    kind: "breakpoint-refused" | "breakpoint-pending" | "condition-failed" | "source-newer";
    /** The reason and the fix. */
    message: string;
}

export interface Build {
    output: string;
    cwd: string;
    /** The cause, if the build has failed. */
    failure?: string;
}

/** With `"format": { "exact": true }`, a result or a variable that is one number has one of these too. */
export interface ExactNumber {
    bool?: boolean;
    /** In decimal. */
    integer?: string;
    /** A double's 17 digits, or "nan" or "inf" with any sign. */
    float?: string;
}

/** Each request's arguments and result. */
export interface Requests {
    "warpstep/focus": [{ block?: Dim3; thread?: Dim3 }, Focus];
    "warpstep/lanes": [{ expressions: string[]; locals?: boolean }, Lanes];
    "warpstep/block": [object, Block];
    "warpstep/array": [ArrayQuery, ArrayCells];
    "warpstep/origin": [{ expression: string }, { moved: boolean; message: string }];
    "warpstep/runTo": [{ source: DebugProtocol.Source; line: number }, object];
    evaluate: [DebugProtocol.EvaluateArguments, DebugProtocol.EvaluateResponse["body"]];
}
