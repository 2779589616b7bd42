// The Launches view, which lists the run's launches and copies, and the status bar's mark of being in the past.
import * as vscode from "vscode";
import { type Debuggee, messageOf, tellUser } from "./debuggee";
import type { LaunchRange, LaunchRow } from "./protocol";

/** A longer range of launches opens as folders. */
const launchesPerFolder = 100;

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** Its label and tooltip are plain strings, which VS Code shows as they are. */
class Row extends vscode.TreeItem {
    /** What opens from it: a loop's body, or else the launches of a range, which are then fetched. */
    body?: Row[];
    range?: LaunchRange;
}

function folderRow(label: string, range: LaunchRange): Row {
    return Object.assign(new Row(label, Collapsed), { range });
}

function folderRows({ first, last }: LaunchRange): Row[] {
    let size = launchesPerFolder;
    while ((last - first + 1) / size > launchesPerFolder) {
        size *= launchesPerFolder;
    }

    const rows = [];
    for (let start = first; start <= last; start += size) {
        const end = Math.min(start + size - 1, last);
        rows.push(folderRow(`${start}-${end}`, { first: start, last: end }));
    }
    return rows;
}

function markAsCurrent(row: Row): void {
    row.iconPath = new vscode.ThemeIcon(
        "debug-stackframe",
        new vscode.ThemeColor("debugIcon.breakpointCurrentStackframeForeground"),
    );
}

function rowOf(listed: LaunchRow): Row {
    const { label, source, line, range, canGo, isCurrent, isLoop } = listed;
    const remark = source ? `${source.name ?? ""}:${line ?? 0}` : "";
    const row = new Row(label);
    row.description = remark;
    row.tooltip = `${label}\n${remark}`;
    row.iconPath = new vscode.ThemeIcon(range ? "chip" : "arrow-swap");

    if (isLoop) {
        row.iconPath = new vscode.ThemeIcon("sync");
        row.collapsibleState = Expanded;
        row.body = range ? [folderRow("Each of its launches", range)] : [];
    } else if (range && range.last > range.first) {
        row.collapsibleState = Collapsed;
        row.range = range;
    } else if (range && canGo) {
        row.command = { command: "warpstep.goToLaunch", title: "Go to This Launch", arguments: [range.first] };
    } else {
        row.command = { command: "warpstep.showPlace", title: "Show the Line", arguments: [listed] };
    }

    if (isCurrent) {
        markAsCurrent(row);
    }
    return row;
}

/** The server's list is flat, with each loop's body after it and one level deeper. */
function nest(list: LaunchRow[]): Row[] {
    const top: Row[] = [];
    const levels = [top];
    for (const listed of list) {
        const row = rowOf(listed);
        (levels[listed.depth] ?? top).push(row);
        if (row.body) {
            levels[listed.depth + 1] = row.body;
        }
    }
    return top;
}

class LaunchTree implements vscode.TreeDataProvider<Row> {
    readonly changed = new vscode.EventEmitter<void>();
    readonly onDidChangeTreeData = this.changed.event;

    constructor(private readonly debuggee: Debuggee) {}

    getTreeItem(row: Row): Row {
        return row;
    }

    /** A row's label changes as the run goes on. Its id does not, so it stays open. */
    async getChildren(parent?: Row): Promise<Row[]> {
        const rows = await this.list(parent);
        for (const [index, row] of rows.entries()) {
            row.id = `${parent?.id ?? ""}/${index}:${row.range?.first ?? ""}`;
        }
        return rows;
    }

    private async list(parent?: Row): Promise<Row[]> {
        if (parent) {
            return parent.range ? this.unfold(parent.range) : (parent.body ?? []);
        }

        const { session, running, canRerun } = this.debuggee;
        if (!session || running || canRerun) {
            return [];
        }
        return [...(await this.fetch({})), this.presentRow()];
    }

    private async unfold(range: LaunchRange): Promise<Row[]> {
        return range.last - range.first < launchesPerFolder ? this.fetch(range) : folderRows(range);
    }

    private async fetch(range: Partial<LaunchRange>): Promise<Row[]> {
        try {
            return nest((await this.debuggee.request("warpstep/launches", range)).rows);
        } catch (error) {
            return [new Row(messageOf(error))];
        }
    }

    private presentRow(): Row {
        const row = new Row("The present");
        row.iconPath = new vscode.ThemeIcon("home");
        if (this.debuggee.focus?.isPast) {
            row.command = { command: "warpstep.goToPresent", title: "Return to the Present" };
        } else if (!this.debuggee.focus) {
            markAsCurrent(row);
        }
        return row;
    }
}

function registerPastMark(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const item = vscode.window.createStatusBarItem("warpstep.past", vscode.StatusBarAlignment.Left);
    item.name = "Past Launch";
    item.command = "warpstep.goToPresent";
    item.tooltip = "This is an earlier launch, in which nothing can be changed. Click to return to the present.";
    item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");

    const update = () => {
        const { focus } = debuggee;
        if (focus?.isPast) {
            item.text = `$(history) In the past: launch ${focus.launch ?? ""}`;
            item.show();
        } else {
            item.hide();
        }
    };
    context.subscriptions.push(item, debuggee.onDidChange(update));
}

async function askForLaunch(): Promise<number | undefined> {
    const validateInput = (text: string) => (/^\s*\d{1,15}\s*$/.test(text) ? undefined : "Give a launch's number.");
    const text = await vscode.window.showInputBox({ prompt: "The number of the launch to go to", validateInput });
    return text === undefined ? undefined : Number(text);
}

export function registerLaunches(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    // A button in the view's title passes the selected row, and not a number.
    const goToLaunch = async (given: unknown) => {
        const launch = typeof given === "number" ? given : await askForLaunch();
        if (launch !== undefined) {
            await debuggee.goTo({ launch });
        }
    };
    const rerun = () =>
        debuggee.request("warpstep/rerun", {}).catch((error: unknown) => {
            tellUser("The program could not be run to the same stop.", messageOf(error));
        });

    // The list stays as it is while the program runs.
    const tree = new LaunchTree(debuggee);
    const update = () => {
        if (!debuggee.running) {
            tree.changed.fire();
        }
    };

    registerPastMark(context, debuggee);
    context.subscriptions.push(
        tree.changed,
        debuggee.onDidChange(update),
        vscode.window.registerTreeDataProvider("warpstep.launches", tree),
        vscode.commands.registerCommand("warpstep.goToLaunch", goToLaunch),
        vscode.commands.registerCommand("warpstep.goToPresent", () => debuggee.goTo({ present: true })),
        vscode.commands.registerCommand("warpstep.rerun", rerun),
    );
}
