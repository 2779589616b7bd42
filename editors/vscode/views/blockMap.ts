// The Block Map's grid: a row for each warp, with each thread coloured by its line.
import type { BlockMapAction, BlockMapData } from "../src/messages";
import type { Dim3, ThreadGroup } from "../src/protocol";
import { arrangeInGrid, connect, element, redraw, spell } from "./page.js";

const warpSize = 32;
const colourCount = 6; // As in style.css.

const content = element("main", { className: "block" });
const send = connect<BlockMapData, BlockMapAction>(content, render);

function threadAt({ focus: { blockSize } }: BlockMapData, index: number): Dim3 {
    const [width, height] = blockSize;
    return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

function placeOf(group: ThreadGroup): string {
    return group.source ? `${group.source.name ?? ""}:${group.line ?? 0}` : (group.function ?? "");
}

function describe(group: ThreadGroup): string {
    return [placeOf(group), group.state].filter(Boolean).join(", ");
}

/** Threads that wait are hollow and finished ones are dots, so that the state does not rest on colour alone. */
function appearance(group: ThreadGroup, places: string[]): string {
    if (group.function === undefined) {
        return "thread finished";
    }
    const waits = /barrier|waiting|frozen/.test(group.state);
    return `thread colour-${places.indexOf(placeOf(group)) % colourCount} ${waits ? "waiting" : ""}`;
}

function grid(data: BlockMapData, appearances: string[]): HTMLElement {
    const descriptions = data.groups.map(describe);
    const buttons = data.threads.map((group, index) => {
        const thread = threadAt(data, index);
        const title = `Thread ${spell(thread)}: ${descriptions[group] ?? ""}`;
        const onclick = () => send({ focus: thread });
        return element("button", {
            id: `thread-${index}`,
            className: appearances[group],
            title,
            ariaLabel: title,
            onclick,
        });
    });
    arrangeInGrid(buttons, warpSize, data.focus.warp * warpSize + data.focus.lane);
    const cells = buttons.flatMap((button, index) =>
        index % warpSize ? [button] : [element("span", { title: "Warp" }, String(index / warpSize)), button],
    );
    return element("div", { className: "threads", role: "group", ariaLabel: "Threads, a warp to a row" }, ...cells);
}

function legend(data: BlockMapData, appearances: string[]): HTMLElement {
    const entries = data.groups.map((group, index) =>
        element(
            "button",
            { id: `group-${index}`, onclick: () => send({ focus: threadAt(data, data.threads.indexOf(index)) }) },
            element("span", { className: appearances[index] }),
            element("span", { className: "count" }, String(group.count)),
            describe(group),
        ),
    );
    return element("div", { className: "legend" }, ...entries);
}

function render(data: BlockMapData): void {
    const { focus, groups } = data;
    const places = [...new Set(groups.map(placeOf).filter(Boolean))];
    const appearances = groups.map((group) => appearance(group, places));
    const caption = element("p", { className: "caption" }, `Block ${spell(focus.block)} of ${focus.kernel}`);
    redraw(content, caption, grid(data, appearances), legend(data, appearances));
}
