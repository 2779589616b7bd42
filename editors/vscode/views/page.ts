// What the pages share: building elements, hearing from the extension, and moving by arrow keys.
import type { Update } from "../src/messages";
import type { Dim3 } from "../src/protocol";

const extension = acquireVsCodeApi();

/** Strings among the children become text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties: Partial<HTMLElementTagNameMap[Tag]> = {},
    ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

export function spell(position: Dim3): string {
    return `(${position.join(",")})`;
}

/** Shows `content` while there is data for `render` to put in it. Gives the function that sends an action. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
export function connect<Data, Action>(content: HTMLElement, render: (data: Data) => void): (action: Action) => void {
    const notice = element("p", { className: "notice", role: "status" });
    content.hidden = true;
    document.body.append(notice, content);
    window.addEventListener("message", ({ data: update }: MessageEvent<Update<Data>>) => {
        if ("running" in update) {
            notice.textContent = content.hidden ? "The program is running." : "";
            content.ariaBusy = "true";
        } else if ("notice" in update) {
            notice.textContent = update.notice;
            content.hidden = true;
        } else if ("data" in update) {
            notice.textContent = "";
            content.hidden = false;
            content.ariaBusy = "false";
            render(update.data);
        }
    });
    extension.postMessage("ready");
    return (action) => extension.postMessage(action);
}

/** Where a key leads in a grid of `count` cells, if it is one that moves. */
export function cellAfterKey(event: KeyboardEvent, cell: number, columns: number, count: number): number | undefined {
    const rowStart = cell - (cell % columns);
    const targets: Partial<Record<string, number>> = {
        ArrowLeft: cell - 1,
        ArrowRight: cell + 1,
        ArrowUp: cell - columns,
        ArrowDown: cell + columns,
        Home: event.ctrlKey ? 0 : rowStart,
        End: (event.ctrlKey ? count : Math.min(rowStart + columns, count)) - 1,
    };
    const target = targets[event.key];
    if (target !== undefined) {
        event.preventDefault();
    }
    return target === undefined || target < 0 || target >= count ? undefined : target;
}

/** Makes the buttons one stop for Tab, at `current`, with the arrow keys moving among them. */
export function arrangeInGrid(buttons: HTMLButtonElement[], columns: number, current: number): void {
    for (const [index, button] of buttons.entries()) {
        button.tabIndex = index === current ? 0 : -1;
        button.ariaCurrent = String(index === current);
        button.onkeydown = (event) => buttons[cellAfterKey(event, index, columns, buttons.length) ?? index]?.focus();
    }
}

/** Replaces the children, and gives the keyboard back to the element that has the id of the one that had it. */
export function redraw(parent: HTMLElement, ...children: Node[]): void {
    const focused = document.hasFocus() && parent.contains(document.activeElement) ? document.activeElement : null;
    parent.replaceChildren(...children);
    if (focused) {
        document.getElementById(focused.id)?.focus();
    }
}
