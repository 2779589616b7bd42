// The heat map's colours.
import type { Cell } from "../src/protocol";

type Colour = [number, number, number, number];

/** Even steps of lightness from dark blue to yellow, which read the same with any colour vision. */
export const ramp = ["#2b2a6e", "#33638d", "#21918c", "#5ec962", "#fde725"];

export const specialCells = {
    nan: { label: "NaN", colour: "#ff2d55" },
    inf: { label: "Infinity", colour: "#ff9500" },
    "-inf": { label: "−Infinity", colour: "#d070ff" },
    unwritten: { label: "Never written", colour: "#80808060" },
};

/** By the letters of a comparison's verdicts. Cells that agree are quiet, so that the pattern of the others shows. */
export const verdictCells = {
    "=": { label: "Equal", colour: "#80808030", differs: false },
    "~": { label: "Close", colour: "#21918c70", differs: false },
    d: { label: "Different", colour: "#e6b800", differs: true },
    u: { label: "Never written", colour: "#3794ff", differs: true },
    i: { label: "Infinite", colour: specialCells["-inf"].colour, differs: true },
    n: { label: "NaN", colour: specialCells.nan.colour, differs: true },
};

type Verdict = keyof typeof verdictCells;

/** How a picture is drawn. */
export interface Paint {
    /** Each cell's colour, as one pixel of an ImageData. */
    pixels: Uint32Array;
    /** The cells that must be seen however small they are, with their colours. */
    dots: Map<number, string>;
}

function parseColour(text: string): Colour {
    const [red = 0, green = 0, blue = 0, alpha = 255] = text.match(/\w\w/g)?.map((pair) => parseInt(pair, 16)) ?? [];
    return [red, green, blue, alpha];
}

function colouring(cells: Cell[]): (cell: Cell) => number[] {
    const numbers = cells.filter((cell) => typeof cell === "number");
    const least = numbers.reduce((a, b) => Math.min(a, b), Infinity);
    const greatest = numbers.reduce((a, b) => Math.max(a, b), -Infinity);
    const stops = ramp.map(parseColour);
    const specials = new Map(Object.entries(specialCells).map(([kind, { colour }]) => [kind, parseColour(colour)]));

    return (cell) => {
        if (typeof cell !== "number") {
            return specials.get(cell) ?? [];
        }
        // In halves, so that the widest range of doubles does not overflow.
        const position = ((cell / 2 - least / 2) / (greatest / 2 - least / 2) || 0) * (stops.length - 1);
        const [low = [], high = []] = [stops[Math.floor(position)], stops[Math.ceil(position)]];
        return low.map((part, channel) => part + ((high[channel] ?? part) - part) * (position % 1));
    };
}

function pixelsOf<Value>(values: Value[], colourOf: (value: Value) => number[]): Uint32Array {
    const bytes = new Uint8ClampedArray(values.length * 4);
    values.forEach((value, index) => bytes.set(colourOf(value), index * 4));
    return new Uint32Array(bytes.buffer);
}

/** NaNs and infinities are dots. */
export function paintValues(cells: Cell[]): Paint {
    const dots = new Map<number, string>();
    for (const [index, cell] of cells.entries()) {
        if (typeof cell === "string" && cell !== "unwritten") {
            dots.set(index, specialCells[cell].colour);
        }
    }
    return { pixels: pixelsOf(cells, colouring(cells)), dots };
}

/** The cells that differ are dots. */
export function paintVerdicts(letters: string): Paint {
    const verdicts = letters.split("") as Verdict[];
    const colours = new Map(Object.entries(verdictCells).map(([letter, { colour }]) => [letter, parseColour(colour)]));
    const dots = new Map<number, string>();
    for (const [index, verdict] of verdicts.entries()) {
        if (verdictCells[verdict].differs) {
            dots.set(index, verdictCells[verdict].colour);
        }
    }
    return { pixels: pixelsOf(verdicts, (verdict) => colours.get(verdict) ?? []), dots };
}
