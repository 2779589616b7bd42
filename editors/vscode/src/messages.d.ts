// What the extension and its pages say to each other.
import type { ArrayCells, ArrayQuery, Block, Dim3, Focus, Lanes } from "./protocol";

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

export interface HeatMapData {
    query: ArrayQuery;
    array?: ArrayCells & { least?: string; greatest?: string };
    /** The cells are those of the memory that the expression named at an earlier stop. */
    isByAddress?: boolean;
    error?: string;
}
export type HeatMapAction = { query: ArrayQuery } | { describe: number } | { origin: number };
export type HeatMapReply = { cell: number; description: string } | { origin: string };
