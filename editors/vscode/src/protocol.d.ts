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
    /** The launch's number. A core dump has none. */
    launch?: number;
    /** The launch is an earlier one than the program is at, and nothing can be changed. */
    isPast: boolean;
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
    /** The anchor is in the device's global memory, so it also means the same in other launches. */
    isGlobal?: boolean;
    cells: Cell[];
}

export interface ComparisonQuery {
    expression: string;
    /** Another array of either side, or the path of a .npy file. */
    reference: string;
    rows?: number;
    columns?: number;
    atol?: number;
    rtol?: number;
}

export interface Comparison {
    /** What `compare` says, without its picture. */
    findings: string;
    /** How many numbers were compared. The first 2^20 of them have a verdict and a reference. */
    total: number;
    columns: number;
    differing: number;
    /** A letter for each: `=` equal, `~` close, or else `d` different, `u` unwritten, `i` infinite or `n` NaN. */
    verdicts: string;
    references: Cell[];
}

export interface Place {
    source?: DebugProtocol.Source;
    line?: number;
}

/** The numbers of some launches, both included. */
export interface LaunchRange {
    first: number;
    last: number;
}

/** Launches or copies of one kind that come in a row, or a loop, at the host's line. */
export interface LaunchRow extends Place {
    label: string;
    /** How many loops it is in. A loop's body follows it, with the numbers of the first round. */
    depth: number;
    isLoop: boolean;
    /** Missing if it has no launch. */
    range?: LaunchRange;
    /** Its launches can be entered. */
    canGo: boolean;
    /** The session is in one of its launches. */
    isCurrent: boolean;
}

/** Names a node of a value's explanation. It is refused once the program has run on in the present. */
export interface WhyHandle {
    node: number;
    generation: number;
}

/** A value, at the line that computed it. */
export interface WhyNode extends WhyHandle, Place {
    /** As in "sum = 3.5". */
    label: string;
    /** Where it came from. */
    remark: string;
    /** It may have inputs. */
    canOpen: boolean;
    /** `warpstep/goto` takes it. */
    canGo: boolean;
    /** It is a NaN, an infinity or unwritten, or it stands out among many terms. */
    isSuspect: boolean;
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

export interface OriginQuery {
    expression: string;
    /** Goes on into earlier launches, as `origin/all` does. */
    allLaunches?: boolean;
    /** First returns to the present, whose selected frame is then used. */
    fromPresent?: boolean;
    /** As `origin/rerun`: if no history was kept, first runs the program again to the same stop. */
    rerun?: boolean;
}

export interface Origin {
    moved: boolean;
    message: string;
    /** The write was not found, but may be with `rerun`. */
    canRerun?: boolean;
}

/** Each request's arguments and result. */
export interface Requests {
    "warpstep/focus": [{ block?: Dim3; thread?: Dim3 }, Focus];
    "warpstep/lanes": [{ expressions: string[]; locals?: boolean }, Lanes];
    "warpstep/block": [object, Block];
    "warpstep/array": [ArrayQuery, ArrayCells];
    "warpstep/compare": [ComparisonQuery, Comparison];
    "warpstep/origin": [OriginQuery, Origin];
    "warpstep/launches": [Partial<LaunchRange>, { rows: LaunchRow[] }];
    "warpstep/history": [object, { canRerun: boolean }];
    "warpstep/rerun": [object, { arrived: boolean }];
    "warpstep/goto": [{ launch: number } | { present: true } | WhyHandle, object];
    "warpstep/why": [{ expression: string }, WhyNode];
    /** The node comes again, since opening it may have found more to say. */
    "warpstep/whyInputs": [WhyHandle, WhyNode & { inputs: WhyNode[] }];
    "warpstep/runTo": [{ source: DebugProtocol.Source; line: number }, object];
    evaluate: [DebugProtocol.EvaluateArguments, DebugProtocol.EvaluateResponse["body"]];
}
