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

/** Each cell's colour, as one pixel of an ImageData. */
export function pixelsOf(cells: Cell[]): Uint32Array {
    const bytes = new Uint8ClampedArray(cells.length * 4);
    const colourOf = colouring(cells);
    cells.forEach((cell, index) => bytes.set(colourOf(cell), index * 4));
    return new Uint32Array(bytes.buffer);
}
