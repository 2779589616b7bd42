// The heat map's page. Pointing at a cell shows its value, and choosing it goes back to its write or explains it.
import type { HeatMapAction, HeatMapData, HeatMapReply } from "../src/messages";
import type { ArrayCells, Cell, Comparison } from "../src/protocol";
import { paintValues, paintVerdicts, ramp, specialCells, verdictCells } from "./heatColours.js";
import { Picture } from "./heatPicture.js";
import { cellAfterKey, connect, element, redraw } from "./page.js";

const zoomStep = 2;
const wheelZoomStep = 1.25;
const zoomKeys: Partial<Record<string, number>> = { "+": zoomStep, "=": zoomStep, "-": 1 / zoomStep, "0": 0 };

const expression = element("input", { ariaLabel: "Array", required: true, spellcheck: false });
const rows = element("input", { type: "number", min: "1" });
const columns = element("input", { type: "number", min: "1" });
const reference = element("input", { ariaLabel: "Reference", placeholder: "Compare with", spellcheck: false });
const absolute = element("input", { type: "number", min: "0", step: "any" });
const relative = element("input", { type: "number", min: "0", step: "any" });
const tolerances = [element("label", {}, "atol", absolute), element("label", {}, "rtol", relative)];
const form = element(
    "form",
    {},
    expression,
    reference,
    element("label", {}, "Rows", rows),
    element("label", {}, "Columns", columns),
    ...tolerances,
    element("button", { className: "primary" }, "Show"),
);
const picture = new Picture();
const scale = element("div", { className: "scale" });
const tools = element("div", { className: "tools" });
const readout = element("p", { className: "readout", role: "status" });
const outcome = element("p", { className: "caption", role: "status" });
const moment = element("p", { className: "caption" });
const toPresent = tool("present", "Return to the Present", () => send({ present: true }));
const findings = element("p", { className: "findings" });
const parts = [form, scale, tools, picture.root, readout, findings, outcome, moment, toPresent];
const content = element("main", { className: "heat" }, ...parts);
const send = connect<HeatMapData, HeatMapAction>(content, render);

let shown: ArrayCells | undefined;
let compared: Comparison | undefined;
let selected = 0;
/** The cell that the last jump went to. Unlike the selection, it does not follow the pointer. */
let jumpedTo = -1;

function swatch(className: string, background: string): HTMLElement {
    const made = element("span", { className });
    made.style.background = background;
    return made;
}

function addToScale({ label, colour }: { label: string; colour: string }, count: number): void {
    if (count) {
        scale.append(element("span", {}, swatch("swatch", colour), `${label}: ${count}`));
    }
}

function drawScale({ cells, total, least, greatest }: NonNullable<HeatMapData["array"]>): void {
    const gradient = swatch("ramp", `linear-gradient(to right, ${ramp.join()})`);
    scale.replaceChildren(...(least && greatest && !compared ? [element("span", {}, least, gradient, greatest)] : []));
    if (total > cells.length) {
        scale.append(`Showing the first ${cells.length} of ${total}`);
    }

    const [kinds, values] = compared ? [verdictCells, compared.verdicts.split("")] : [specialCells, cells];
    for (const [kind, look] of Object.entries(kinds)) {
        addToScale(look, values.filter((value) => value === kind).length);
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

/** Goes to the next cell that is wanted, and after the last one to the first. */
function jumpToNext(cells: unknown[], isWanted: (index: number) => boolean): void {
    const later = cells.findIndex((_, index) => index > jumpedTo && isWanted(index));
    jumpedTo = later >= 0 ? later : cells.findIndex((_, index) => isWanted(index));
    select(jumpedTo);
    picture.closeIn();
}

function tool(id: string, label: string, onclick: () => void): HTMLElement {
    return element("button", { id, className: "tool", onclick }, label);
}

function drawTools({ cells }: ArrayCells, dots: Map<number, string>): void {
    const buttons = [
        tool("zoom-in", "Zoom In", () => picture.zoomBy(zoomStep)),
        tool("zoom-out", "Zoom Out", () => picture.zoomBy(1 / zoomStep)),
        tool("fit", "Fit", () => picture.zoomBy(0)),
    ];
    if (compared && dots.size) {
        buttons.push(tool("difference", "Next Difference", () => jumpToNext(cells, (index) => dots.has(index))));
    }
    for (const kind of ["nan", "inf", "-inf"] as const) {
        if (cells.includes(kind)) {
            const jump = () => jumpToNext(cells, (index) => cells[index] === kind);
            buttons.push(tool(kind, `Next ${specialCells[kind].label}`, jump));
        }
    }
    redraw(tools, ...buttons);
}

function showTolerances(): void {
    for (const label of tolerances) {
        label.hidden = !reference.value.trim();
    }
}

function fillForm({ query, array }: HeatMapData): void {
    if (!form.contains(document.activeElement)) {
        [expression.value, reference.value] = [query.expression, query.reference ?? ""];
        [rows.value, columns.value] = [String(query.rows ?? ""), String(query.columns ?? "")];
        [absolute.value, relative.value] = [String(query.atol ?? ""), String(query.rtol ?? "")];
    }
    [rows.placeholder, columns.placeholder] = [String(array?.rows ?? ""), String(array?.columns ?? "")];
    showTolerances();
}

function describeMoment({ query, isByAddress, isHeld }: HeatMapData): string {
    if (isHeld) {
        return "The session is in the past. This map still shows the present, and a click starts from there.";
    }
    return isByAddress ? `This is the memory that ${query.expression} named earlier, as it is at this stop.` : "";
}

function render(data: HeatMapData): void {
    const { array, comparison } = data;
    fillForm(data);
    moment.textContent = describeMoment(data);
    toPresent.hidden = !data.isPast;
    findings.textContent = comparison?.findings ?? "";

    [shown, compared] = [array, comparison];
    picture.root.hidden = scale.hidden = tools.hidden = !array;
    if (array) {
        const paint = comparison ? paintVerdicts(comparison.verdicts) : paintValues(array.cells);
        drawScale(array);
        drawTools(array, paint.dots);
        picture.show(array, paint);
        select(selected);
    } else {
        readout.textContent = data.error ?? "";
    }
}

/** A cell is a double, to which a larger integer has been rounded. */
function spellCell(cell: Cell | undefined): string {
    const mayBeRounded = typeof cell === "number" && Math.abs(cell) > Number.MAX_SAFE_INTEGER;
    return `${mayBeRounded ? "about " : ""}${cell ?? ""}`;
}

function choose({ shiftKey }: MouseEvent | KeyboardEvent): void {
    send(shiftKey ? { why: selected } : { origin: selected });
}

function numberIn(input: HTMLInputElement): number | undefined {
    return input.value ? input.valueAsNumber : undefined;
}

function onClick(event: MouseEvent): void {
    select(picture.cellUnder(event));

    // A click among cells this small would hit a neighbour, and going back to the wrong write moves the program.
    if (picture.cellsAreClickable) {
        choose(event);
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
        choose(event);
    }
}

function onWheel(event: WheelEvent): void {
    if (event.ctrlKey) {
        event.preventDefault();
        select(picture.cellUnder(event));
        picture.zoomBy(event.deltaY < 0 ? wheelZoomStep : 1 / wheelZoomStep, event);
    }
}

outcome.textContent =
    "Click a cell, or press Enter, to go back to its write. With Shift, that explains its value. " +
    "Where cells are small, a click zooms in.";
reference.oninput = showTolerances;
form.onsubmit = (event) => {
    event.preventDefault();
    const size = { rows: numberIn(rows), columns: numberIn(columns) };
    const comparing = {
        reference: reference.value.trim() || undefined,
        atol: numberIn(absolute),
        rtol: numberIn(relative),
    };
    jumpedTo = -1;
    send({ query: { expression: expression.value.trim(), ...size, ...comparing } });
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
        const unwritten = shown.cells[selected] === "unwritten" ? " (never written)" : "";
        const expected = compared ? `, and the reference has ${spellCell(compared.references[selected])}` : "";
        const value = reply.value ?? spellCell(shown.cells[selected]);
        readout.textContent = `${reply.name} = ${value}${unwritten}${expected}`;
    }
});
