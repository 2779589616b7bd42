// The thread in focus, in the status bar, and the picker that moves it.
import * as vscode from "vscode";
import type { Debuggee } from "./debuggee";
import type { Dim3, Focus } from "./protocol";

interface Choice extends vscode.QuickPickItem {
    target?: { block?: Dim3; thread?: Dim3 };
}

function spell(position: Dim3): string {
    return `(${position.join(",")})`;
}

function positionAt([width, height]: Dim3, index: number): Dim3 {
    return [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)];
}

/** Program text in a label must not turn into an icon. */
function plain(text: string): string {
    return text.replaceAll("$(", "\\$(");
}

/** Reads "5", "thread 5,1" or "block (2,0,0) thread 5". */
function typedChoice(text: string, focus: Focus): Choice | undefined {
    const coordinates = String.raw`\(?\s*(\d+(?:\s*,\s*\d+){0,2})\s*\)?`;
    const pattern = String.raw`^(?:b(?:lock)?\s*${coordinates})?[\s,]*(?:(?:t(?:hread)?)?\s*${coordinates})?$`;
    const match = new RegExp(pattern, "i").exec(text.trim());
    if (!match?.[0]) {
        return undefined;
    }
    const read = (digits: string | undefined, current: Dim3): Dim3 => {
        const [x = 0, y = 0, z = 0] = digits?.split(",").map(Number) ?? current;
        return [x, y, z];
    };
    const target = { block: read(match[1], focus.block), thread: read(match[2], focus.thread) };
    const label = `Go to block ${spell(target.block)}, thread ${spell(target.thread)}`;
    return { label, target, alwaysShow: true };
}

async function groupChoices(debuggee: Debuggee, focus: Focus): Promise<Choice[]> {
    const { groups, threads } = await debuggee.request("warpstep/block", {});
    return groups.map((group, index) => {
        const thread = positionAt(focus.blockSize, threads.indexOf(index));
        const others = group.count > 1 ? `and ${group.count - 1} more, ` : "";
        const place = group.source ? ` at ${group.source.name ?? ""}:${group.line ?? 0}` : "";
        return {
            label: `Thread ${spell(thread)}`,
            description: plain(others + group.state + place),
            target: { thread },
        };
    });
}

async function pickFocus(debuggee: Debuggee): Promise<void> {
    const focus = debuggee.focus;
    if (!focus) {
        return;
    }
    const groups = await groupChoices(debuggee, focus);
    const picker = vscode.window.createQuickPick<Choice>();
    picker.title = plain(`${focus.kernel}<<<${spell(focus.gridSize)}, ${spell(focus.blockSize)}>>>`);
    picker.placeholder = "Type any thread of the grid, as in: block 2 thread 5,1";
    picker.items = groups;
    picker.onDidChangeValue((text) => {
        const typed = typedChoice(text, focus);
        picker.items = typed ? [typed] : groups;
    });
    picker.onDidAccept(() => {
        const target = typedChoice(picker.value, focus)?.target ?? picker.selectedItems[0]?.target;
        if (target) {
            picker.hide();
            void debuggee.moveFocus(target);
        }
    });
    picker.onDidHide(() => picker.dispose());
    picker.show();
}

export function registerFocus(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const item = vscode.window.createStatusBarItem("warpstep.focus", vscode.StatusBarAlignment.Left);
    item.name = "GPU Thread in Focus";
    item.command = "warpstep.pickFocus";
    const update = () => {
        const { focus } = debuggee;
        if (focus) {
            item.text = `$(chip) Block ${spell(focus.block)} Thread ${spell(focus.thread)}`;
            item.tooltip = `${focus.kernel}: warp ${focus.warp}, lane ${focus.lane}, ${focus.state}. Click to go to another thread.`;
            item.show();
        } else {
            item.hide();
        }
    };
    context.subscriptions.push(
        item,
        debuggee.onDidChange(update),
        vscode.commands.registerCommand("warpstep.pickFocus", () => pickFocus(debuggee)),
    );
}
