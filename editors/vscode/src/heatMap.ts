// Heat maps of arrays, each in a tab of its own.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { HeatMapAction, HeatMapData, HeatMapReply } from "./messages";
import { Page, type PageContent } from "./page";
import type { ArrayQuery, Cell } from "./protocol";

/** The index of the number that is furthest in a direction. */
function extreme(cells: Cell[], direction: 1 | -1): number | undefined {
    let found: number | undefined;
    let furthest = -Infinity;
    for (const [index, cell] of cells.entries()) {
        if (typeof cell === "number" && cell * direction > furthest) {
            [found, furthest] = [index, cell * direction];
        }
    }
    return found;
}

class HeatMap implements PageContent<HeatMapData, HeatMapAction> {
    readonly script = "heatMap";
    private readonly panel: vscode.WebviewPanel;
    private readonly page: Page<HeatMapData, HeatMapAction>;
    private naming = { base: "", inner: [] as number[] };

    constructor(
        root: vscode.Uri,
        private readonly debuggee: Debuggee,
        private query: ArrayQuery,
    ) {
        this.panel = vscode.window.createWebviewPanel("warpstep.heatMap", query.expression, vscode.ViewColumn.Beside);
        this.page = new Page(this.panel, root, debuggee, this);
    }

    async load(): Promise<HeatMapData> {
        const query = this.query;
        try {
            const array = await this.debuggee.request("warpstep/array", query);
            this.naming = { base: array.base, inner: array.inner };
            const [least, greatest] = await Promise.all(
                [extreme(array.cells, -1), extreme(array.cells, 1)].map(async (cell) =>
                    cell === undefined ? undefined : this.valueOf(cell),
                ),
            );
            return { query, array: { ...array, least, greatest } };
        } catch (error) {
            return { query, error: messageOf(error) };
        }
    }

    async act(action: HeatMapAction): Promise<void> {
        if ("query" in action) {
            this.query = action.query;
            this.panel.title = action.query.expression;
            await this.page.refresh();
        } else {
            await this.page.post(
                await ("describe" in action ? this.describe(action.describe) : this.goBack(action.origin)),
            );
        }
    }

    private async describe(cell: number): Promise<HeatMapReply> {
        return { cell, description: `${this.nameOf(cell)} = ${await this.valueOf(cell).catch(messageOf)}` };
    }

    private async goBack(cell: number): Promise<HeatMapReply> {
        const asked = this.debuggee.request("warpstep/origin", { expression: this.nameOf(cell) });
        return { origin: await asked.then(({ message }) => message, messageOf) };
    }

    private nameOf(cell: number): string {
        let subscripts = "";
        let rest = cell;
        for (const length of this.naming.inner.toReversed()) {
            subscripts = `[${rest % length}]${subscripts}`;
            rest = Math.floor(rest / length);
        }
        return `${this.naming.base}[${rest}]${subscripts}`;
    }

    /** The cells are rounded, for colouring. This is the value as the debugger prints it. */
    private async valueOf(cell: number): Promise<string> {
        return (await this.debuggee.request("evaluate", { expression: this.nameOf(cell), context: "watch" })).result;
    }
}

export function registerHeatMaps(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const open = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "An array or a pointer to show as a heat map");
        if (expression) {
            new HeatMap(context.extensionUri, debuggee, { expression });
        }
    };
    context.subscriptions.push(vscode.commands.registerCommand("warpstep.heatMap", open));
}
