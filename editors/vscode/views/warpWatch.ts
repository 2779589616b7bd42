// The Warp Watch's table: a row for each expression, and a column for each lane.
import type { WarpWatchAction, WarpWatchData } from "../src/messages";
import { arrangeInGrid, connect, element, redraw, spell } from "./page.js";

type Row = WarpWatchData["rows"][number];

const table = element("table", { className: "lanes" });
const input = element("input", { placeholder: "Add an expression", ariaLabel: "Add an expression", spellcheck: false });
const form = element("form", { className: "adder" }, input);
const send = connect<WarpWatchData, WarpWatchAction>(element("main", {}, table, form), render);

/** The last two different tables of one warp of one launch, so that a change stays marked until the next. */
let [earlier, latest]: (WarpWatchData | undefined)[] = [];

form.onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) {
        send({ add: input.value.trim() });
    }
    input.value = "";
};

function remember(data: WarpWatchData): void {
    const warpOf = ({ focus }: WarpWatchData) => JSON.stringify([focus.launch, focus.kernel, focus.block, focus.warp]);
    if (!latest || warpOf(latest) !== warpOf(data)) {
        earlier = undefined;
    } else if (JSON.stringify(latest.rows) !== JSON.stringify(data.rows)) {
        earlier = latest;
    }
    latest = data;
}

function laneClasses({ lanes, focus }: WarpWatchData, lane: number): string {
    return `${lanes[lane]?.active ? "" : "inactive"} ${lane === focus.lane ? "current" : ""}`;
}

function headings(data: WarpWatchData): HTMLElement {
    const buttons = data.lanes.map(({ thread, state }, lane) => {
        const title = `Lane ${lane}: thread ${spell(thread)}, ${state}`;
        const onclick = () => send({ focus: thread });
        return element("button", { id: `lane-${lane}`, title, ariaLabel: title, onclick }, String(lane));
    });
    arrangeInGrid(buttons, buttons.length, data.focus.lane);
    const cells = buttons.map((button, lane) =>
        element("th", { scope: "col", className: laneClasses(data, lane) }, button),
    );
    return element("tr", {}, element("th", { className: "name" }, `Warp ${data.focus.warp}, lane`), ...cells);
}

function nameCell({ expression, local }: Row): HTMLElement {
    const cell = element("th", { scope: "row", className: "name", title: expression }, element("span", {}, expression));
    if (!local) {
        const onclick = () => {
            send({ remove: expression });
            input.focus();
        };
        cell.append(element("button", { className: "remove", ariaLabel: `Remove ${expression}`, onclick }, "×"));
    }
    return cell;
}

/** A local that is the same everywhere, as a kernel's pointers are, should not widen every column. */
function isUniformLocal({ local, values }: Row): boolean {
    return local && values.length > 1 && values.every((value) => value === values[0]);
}

function valueCells(data: WarpWatchData, row: Row): HTMLElement[] {
    if (row.error !== undefined) {
        return [element("td", { className: "uniform", colSpan: data.lanes.length }, element("span", {}, row.error))];
    }
    if (isUniformLocal(row)) {
        const text = `${row.values[0] ?? ""} in every lane`;
        return [element("td", { className: "uniform", colSpan: data.lanes.length }, element("span", {}, text))];
    }
    const before = earlier?.rows.find(({ expression }) => expression === row.expression);
    return data.lanes.map(({ thread, state }, lane) => {
        const value = row.values[lane] ?? null;
        const cell = element("td", { className: laneClasses(data, lane), title: value ?? state });
        // Why a value is missing comes in angle brackets, and is left to the tooltip.
        cell.append(value === null || value.startsWith("<") ? "·" : value);
        cell.classList.toggle("changed", before !== undefined && value !== null && before.values[lane] !== value);
        cell.onclick = () => send({ focus: thread });
        return cell;
    });
}

function render(data: WarpWatchData): void {
    const movedLane = latest?.focus.lane !== data.focus.lane;
    remember(data);
    const ordered = data.rows.toSorted((a, b) => Number(isUniformLocal(a)) - Number(isUniformLocal(b)));
    const rows = ordered.map((row) => element("tr", {}, nameCell(row), ...valueCells(data, row)));
    redraw(table, element("thead", {}, headings(data)), element("tbody", {}, ...rows));
    table.style.setProperty("--names-width", `${(table.querySelector("th")?.offsetWidth ?? 0) + 8}px`);
    if (movedLane) {
        table.querySelector("th.current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
}
