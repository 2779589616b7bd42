// What the extension and its pages say to each other.
import type { ArrayCells, Block, Comparison, ComparisonQuery, Dim3, Focus, Lanes } from "./protocol";

/** A page shows data, or says why there is none, or dims what it has while the program runs. */
export type Update<Data> = { data: Data } | { notice: string } | { running: true };

export interface WarpWatchData extends Lanes {
    focus: Focus;
}
export type WarpWatchAction = { add: string } | { remove: string } | { focus: Dim3 };

export interface BlockMapData extends Block {
    focus: Focus;
}
export type BlockMapAction = { focus: Dim3 };

/** Without a reference, the map shows the array's own values. */
export type HeatMapQuery = Omit<ComparisonQuery, "reference"> & { reference?: string };

export interface HeatMapData {
    query: HeatMapQuery;
    comparison?: Comparison;
    array?: ArrayCells & { least?: string; greatest?: string };
    /** The cells are those of the memory that the expression named at an earlier stop. */
    isByAddress?: boolean;
    isPast?: boolean;
    /** The session is in the past, but the cells are the present's. */
    isHeld?: boolean;
    error?: string;
}
export type HeatMapAction =
    { query: HeatMapQuery } | { describe: number } | { origin: number } | { why: number } | { present: true };
export type HeatMapReply = { cell: number; name: string; value?: string } | { origin: string };
