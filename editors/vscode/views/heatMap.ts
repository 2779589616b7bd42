// The heat map's page. Pointing at a cell shows its value, and choosing it goes back to its write.
import type { HeatMapAction, HeatMapData, HeatMapReply } from "../src/messages";
import type { ArrayCells, Cell } from "../src/protocol";
import { ramp, specialCells } from "./heatColours.js";
import { Picture } from "./heatPicture.js";
import { cellAfterKey, connect, element, redraw } from "./page.js";

const zoomStep = 2;
const wheelZoomStep = 1.25;
const zoomKeys: Partial<Record<string, number>> = { "+": zoomStep, "=": zoomStep, "-": 1 / zoomStep, "0": 0 };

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
const picture = new Picture();
const scale = element("div", { className: "scale" });
const tools = element("div", { className: "tools" });
const readout = element("p", { className: "readout", role: "status" });
const outcome = element("p", { className: "caption", role: "status" });
const byAddress = element("p", { className: "caption" });
const content = element("main", { className: "heat" }, form, scale, tools, picture.root, readout, outcome, byAddress);
const send = connect<HeatMapData, HeatMapAction>(content, render);

let shown: ArrayCells | undefined;
let selected = 0;
/** The cell that the last jump went to. Unlike the selection, it does not follow the pointer. */
let jumpedTo = -1;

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
    picture.mark(selected);
    send({ describe: selected });
}

/** Goes to the next cell of a kind, and after the last one to the first. */
function jumpToNext(cells: Cell[], kind: Cell): void {
    const later = cells.indexOf(kind, jumpedTo + 1);
    jumpedTo = later >= 0 ? later : cells.indexOf(kind);
    select(jumpedTo);
    picture.closeIn();
}

function tool(id: string, label: string, onclick: () => void): HTMLElement {
    return element("button", { id, className: "tool", onclick }, label);
}

function drawTools({ cells }: ArrayCells): void {
    const buttons = [
        tool("zoom-in", "Zoom In", () => picture.zoomBy(zoomStep)),
        tool("zoom-out", "Zoom Out", () => picture.zoomBy(1 / zoomStep)),
        tool("fit", "Fit", () => picture.zoomBy(0)),
    ];
    for (const kind of ["nan", "inf", "-inf"] as const) {
        if (cells.includes(kind)) {
            buttons.push(tool(kind, `Next ${specialCells[kind].label}`, () => jumpToNext(cells, kind)));
        }
    }
    redraw(tools, ...buttons);
}

function render({ query, array, isByAddress, error }: HeatMapData): void {
    if (!form.contains(document.activeElement)) {
        expression.value = query.expression;
        [rows.value, columns.value] = [String(query.rows ?? ""), String(query.columns ?? "")];
    }
    [rows.placeholder, columns.placeholder] = [String(array?.rows ?? ""), String(array?.columns ?? "")];
    byAddress.textContent = `This is the memory that ${query.expression} named earlier, as it is at this stop.`;
    byAddress.hidden = !isByAddress;

    shown = array;
    picture.root.hidden = scale.hidden = tools.hidden = !array;
    if (array) {
        drawScale(array);
        drawTools(array);
        picture.show(array);
        select(selected);
    } else {
        readout.textContent = error ?? "";
    }
}

function onClick(event: MouseEvent): void {
    select(picture.cellUnder(event));

    // A click among cells this small would hit a neighbour, and going back to the wrong write moves the program.
    if (picture.cellsAreClickable) {
        send({ origin: selected });
    } else {
        picture.closeIn();
    }
}

function onKey(event: KeyboardEvent): void {
    const next = cellAfterKey(event, selected, shown?.columns ?? 1, shown?.cells.length ?? 0);
    const zoom = event.ctrlKey ? undefined : zoomKeys[event.key];
    if (next !== undefined) {
        select(next);
        picture.reveal();
    } else if (zoom !== undefined) {
        picture.zoomBy(zoom);
    } else if (event.key === "Enter" || event.key === " ") {
        event.preventDefault();
        send({ origin: selected });
    }
}

function onWheel(event: WheelEvent): void {
    if (event.ctrlKey) {
        event.preventDefault();
        select(picture.cellUnder(event));
        picture.zoomBy(event.deltaY < 0 ? wheelZoomStep : 1 / wheelZoomStep, event);
    }
}

outcome.textContent = "Click a cell, or press Enter, to go back to its write. Where cells are small, a click zooms in.";
form.onsubmit = (event) => {
    event.preventDefault();
    const size = { rows: rows.valueAsNumber || undefined, columns: columns.valueAsNumber || undefined };
    jumpedTo = -1;
    send({ query: { expression: expression.value.trim(), ...size } });
};
picture.canvas.onmousemove = (event) => {
    const cell = picture.cellUnder(event);
    if (cell !== selected) {
        select(cell);
    }
};
picture.canvas.onclick = onClick;
picture.canvas.onkeydown = onKey;
picture.canvas.addEventListener("wheel", onWheel, { passive: false });
window.addEventListener("message", ({ data: reply }: MessageEvent<HeatMapReply>) => {
    if ("origin" in reply) {
        outcome.textContent = reply.origin;
    } else if (reply.cell === selected && shown) {
        readout.textContent = reply.description + (shown.cells[selected] === "unwritten" ? " (never written)" : "");
    }
});
