// The heat map's picture. Pointing at a cell shows its value, and choosing it goes back to its write.
import type { HeatMapAction, HeatMapData, HeatMapReply } from "../src/messages";
import type { ArrayCells, Cell } from "../src/protocol";
import { cellAfterKey, connect, element } from "./page.js";

type Colour = [number, number, number, number];

/** Even steps of lightness from dark blue to yellow, which read the same with any colour vision. */
const ramp = ["#2b2a6e", "#33638d", "#21918c", "#5ec962", "#fde725"];
const specialCells = {
    nan: { label: "NaN", colour: "#ff2d55" },
    inf: { label: "Infinity", colour: "#ff9500" },
    "-inf": { label: "−Infinity", colour: "#d070ff" },
    unwritten: { label: "Never written", colour: "#80808060" },
};
const largestCellPixels = 48;

const expression = element("input", { ariaLabel: "Array", required: true, spellcheck: false });
const rows = element("input", { type: "number", min: "1" });
const columns = element("input", { type: "number", min: "1" });
const form = element(
    "form",
    {},
    expression,
    element("label", {}, "Rows", rows),
    element("label", {}, "Columns", columns),
    element("button", { className: "primary" }, "Show"),
);
const canvas = element("canvas", { tabIndex: 0, role: "application" });
const marker = element("div", { className: "marker" });
const picture = element("div", { className: "picture" }, canvas, marker);
const scale = element("div", { className: "scale" });
const readout = element("p", { className: "readout", role: "status" });
const outcome = element("p", { className: "caption", role: "status" });
const content = element("main", { className: "heat" }, form, scale, picture, readout, outcome);
const send = connect<HeatMapData, HeatMapAction>(content, render);

let shown: ArrayCells | undefined;
let selected = 0;

function parseColour(text: string): Colour {
    const [red = 0, green = 0, blue = 0, alpha = 255] = text.match(/\w\w/g)?.map((pair) => parseInt(pair, 16)) ?? [];
    return [red, green, blue, alpha];
}

function colouring(cells: Cell[]): (cell: Cell) => number[] {
    const numbers = cells.filter((cell) => typeof cell === "number");
    const least = numbers.reduce((a, b) => Math.min(a, b), Infinity);
    const greatest = numbers.reduce((a, b) => Math.max(a, b), -Infinity);
    const stops = ramp.map(parseColour);
    return (cell) => {
        if (typeof cell !== "number") {
            return parseColour(specialCells[cell].colour);
        }
        // In halves, so that the widest range of doubles does not overflow.
        const position = ((cell / 2 - least / 2) / (greatest / 2 - least / 2) || 0) * (stops.length - 1);
        const [low = [], high = []] = [stops[Math.floor(position)], stops[Math.ceil(position)]];
        return low.map((part, channel) => part + ((high[channel] ?? part) - part) * (position % 1));
    };
}

function paint(array: ArrayCells): void {
    const image = new ImageData(array.columns, array.rows);
    const colourOf = colouring(array.cells);
    array.cells.forEach((cell, index) => image.data.set(colourOf(cell), index * 4));
    [canvas.width, canvas.height] = [array.columns, array.rows];
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    canvas.ariaLabel = `${array.rows} by ${array.columns} cells. Arrow keys move, and Enter goes to a cell's write.`;
    picture.style.maxWidth = `min(${array.columns * largestCellPixels}px, max(40%, (100vh - 180px) * ${array.columns / array.rows}))`;
    canvas.style.aspectRatio = String(Math.min(Math.max(array.columns / array.rows, 0.25), 32));
}

function swatch(className: string, background: string): HTMLElement {
    const made = element("span", { className });
    made.style.background = background;
    return made;
}

function drawScale({ cells, total, least, greatest }: NonNullable<HeatMapData["array"]>): void {
    const gradient = swatch("ramp", `linear-gradient(to right, ${ramp.join()})`);
    scale.replaceChildren(...(least && greatest ? [element("span", {}, least, gradient, greatest)] : []));
    if (total > cells.length) {
        scale.append(`Showing the first ${cells.length} of ${total}`);
    }
    for (const [kind, { label, colour }] of Object.entries(specialCells)) {
        const count = cells.filter((cell) => cell === kind).length;
        if (count) {
            scale.append(element("span", {}, swatch("swatch", colour), `${label}: ${count}`));
        }
    }
}

function select(cell: number): void {
    if (!shown) {
        return;
    }
    selected = Math.min(cell, shown.cells.length - 1);
    const [width, height] = [100 / shown.columns, 100 / shown.rows];
    Object.assign(marker.style, {
        left: `${(selected % shown.columns) * width}%`,
        top: `${Math.floor(selected / shown.columns) * height}%`,
        width: `${width}%`,
        height: `${height}%`,
    });
    send({ describe: selected });
}

function render({ query, array, error }: HeatMapData): void {
    if (!form.contains(document.activeElement)) {
        expression.value = query.expression;
        [rows.value, columns.value] = [String(query.rows ?? ""), String(query.columns ?? "")];
    }
    [rows.placeholder, columns.placeholder] = [String(array?.rows ?? ""), String(array?.columns ?? "")];
    shown = array;
    picture.hidden = scale.hidden = !array;
    if (array) {
        paint(array);
        drawScale(array);
        select(selected);
    } else {
        readout.textContent = error ?? "";
    }
}

function cellUnder({ clientX, clientY }: MouseEvent): number {
    const box = canvas.getBoundingClientRect();
    const along = (fraction: number, count: number) => Math.min(Math.max(Math.floor(fraction * count), 0), count - 1);
    const row = along((clientY - box.top) / box.height, canvas.height);
    return row * canvas.width + along((clientX - box.left) / box.width, canvas.width);
}

outcome.textContent = "Click a cell, or press Enter, to go back to its write.";
form.onsubmit = (event) => {
    event.preventDefault();
    const size = { rows: rows.valueAsNumber || undefined, columns: columns.valueAsNumber || undefined };
    send({ query: { expression: expression.value.trim(), ...size } });
};
canvas.onmousemove = (event) => {
    if (cellUnder(event) !== selected) {
        select(cellUnder(event));
    }
};
canvas.onclick = (event) => {
    select(cellUnder(event));
    send({ origin: selected });
};
canvas.onkeydown = (event) => {
    const next = cellAfterKey(event, selected, canvas.width, shown?.cells.length ?? 0);
    if (next !== undefined) {
        select(next);
    } else if (event.key === "Enter" || event.key === " ") {
        event.preventDefault();
        send({ origin: selected });
    }
};
window.addEventListener("message", ({ data: reply }: MessageEvent<HeatMapReply>) => {
    if ("origin" in reply) {
        outcome.textContent = reply.origin;
    } else if (reply.cell === selected && shown) {
        readout.textContent = reply.description + (shown.cells[selected] === "unwritten" ? " (never written)" : "");
    }
});
