// Heat maps of arrays, each in a tab of its own.
//
// A map evaluates its expression again at each stop. But a cell's write may be in another function, where the
// expression means nothing or means other memory. So a map that the user has followed a cell from stays with its
// memory, by address, until the program is continued.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { HeatMapAction, HeatMapData, HeatMapReply } from "./messages";
import { Page, type PageContent } from "./page";
import type { ArrayCells, ArrayQuery, Cell, Focus } from "./protocol";

const viewType = "warpstep.heatMap";

/** Where the expression was last found to be. */
interface Sighting extends Omit<ArrayCells, "cells"> {
    count: number;
    kernel: string | undefined;
    /** The debuggee's count of continuations at the time. */
    continuations: number;
}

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

/** Maps share a group that holds nothing else, since it gets locked. */
function columnOfMaps(): vscode.ViewColumn {
    const isMap = ({ input }: vscode.Tab) =>
        input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType);
    const groups = vscode.window.tabGroups.all;
    const ofMaps = groups.find(({ tabs }) => tabs.length > 0 && tabs.every(isMap));

    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- Columns are numbered from one.
    return ofMaps?.viewColumn ?? groups.length + 1;
}

class HeatMap implements PageContent<HeatMapData, HeatMapAction> {
    readonly script = "heatMap";
    private readonly panel: vscode.WebviewPanel;
    private readonly page: Page<HeatMapData, HeatMapAction>;
    private sighting: Sighting | undefined;
    private followsCell = false;
    private hasLockedGroup = false;
    /** The picture was read from the sighting's address, and not through the expression. */
    private isByAddress = false;

    constructor(
        root: vscode.Uri,
        private readonly debuggee: Debuggee,
        private query: ArrayQuery,
    ) {
        this.panel = vscode.window.createWebviewPanel(viewType, query.expression, columnOfMaps());
        this.page = new Page(this.panel, root, debuggee, this);
    }

    async load(focus: Focus | undefined): Promise<HeatMapData> {
        const query = this.query;
        try {
            const array = await this.read(focus);
            const [least, greatest] = await Promise.all(
                [extreme(array.cells, -1), extreme(array.cells, 1)].map(async (cell) =>
                    cell === undefined ? undefined : this.valueOf(cell),
                ),
            );
            return { query, array: { ...array, least, greatest }, isByAddress: this.isByAddress };
        } catch (error) {
            return { query, error: messageOf(error) };
        }
    }

    async act(action: HeatMapAction): Promise<void> {
        await this.lockGroup();
        if ("query" in action) {
            this.query = action.query;
            this.panel.title = action.query.expression;
            this.sighting = undefined;
            await this.page.refresh();
        } else if ("describe" in action) {
            await this.page.post(await this.describe(action.describe));
        } else {
            await this.page.post(await this.goBack(action.origin));
        }
    }

    /** A stop opens its file in the active group, over the map, unless that group is locked. */
    private async lockGroup(): Promise<void> {
        if (this.panel.active && !this.hasLockedGroup) {
            this.hasLockedGroup = true;
            await vscode.commands.executeCommand("workbench.action.lockEditorGroup");
        }
    }

    /** In another launch, a shared or local array's address would be another variable's. */
    private sightingInThisLaunch(focus: Focus | undefined): Sighting | undefined {
        const { sighting } = this;
        if (!sighting?.anchor || !focus || sighting.continuations !== this.debuggee.continuations) {
            return undefined;
        }
        return sighting.kernel === focus.kernel ? sighting : undefined;
    }

    private async read(focus: Focus | undefined): Promise<ArrayCells> {
        const earlier = this.sightingInThisLaunch(focus);
        if (earlier && this.followsCell) {
            return this.readByAddress(earlier);
        }

        this.followsCell = false;
        try {
            return await this.readByExpression(focus);
        } catch (error) {
            if (!earlier) {
                throw error;
            }
            return this.readByAddress(earlier);
        }
    }

    private async readByExpression(focus: Focus | undefined): Promise<ArrayCells> {
        const { continuations } = this.debuggee;
        const { cells, ...shape } = await this.debuggee.request("warpstep/array", { ...this.query, withAnchor: true });
        this.sighting = { ...shape, count: cells.length, kernel: focus?.kernel, continuations };
        this.isByAddress = false;
        return { ...shape, cells };
    }

    private async readByAddress(sighting: Sighting): Promise<ArrayCells> {
        const { anchor = "", columns, count } = sighting;
        const { cells } = await this.debuggee.request("warpstep/array", { expression: anchor, columns, count });
        this.isByAddress = true;
        return { ...sighting, cells };
    }

    private async describe(cell: number): Promise<HeatMapReply> {
        return { cell, description: `${this.nameOf(cell)} = ${await this.valueOf(cell).catch(messageOf)}` };
    }

    private async goBack(cell: number): Promise<HeatMapReply> {
        const [name, expression] = [this.nameOf(cell), this.expressionOf(cell)];
        const wasFollowing = this.followsCell;
        this.followsCell = true;

        const { moved, message } = await this.debuggee
            .request("warpstep/origin", { expression })
            .catch((error: unknown) => ({ moved: false, message: messageOf(error) }));
        this.followsCell = moved || wasFollowing;
        return { origin: message.replaceAll(expression, () => name) };
    }

    /** What the user calls a cell. */
    private nameOf(cell: number): string {
        const { base = "", inner = [], isCalled = false, width = 1 } = this.sighting ?? {};
        const indices = [];
        let rest = Math.floor(cell / width);
        for (const length of inner.toReversed()) {
            indices.unshift(rest % length);
            rest = Math.floor(rest / length);
        }
        indices.unshift(rest);
        return isCalled ? `${base}(${indices.join(", ")})` : `${base}[${indices.join("][")}]`;
    }

    private expressionOf(cell: number): string {
        return this.isByAddress ? `${this.sighting?.anchor ?? ""}[${cell}]` : this.nameOf(cell);
    }

    /** The cells are rounded, for colouring. This is the value as the debugger prints it. */
    private async valueOf(cell: number): Promise<string> {
        const expression = this.expressionOf(cell);
        return (await this.debuggee.request("evaluate", { expression, context: "watch" })).result;
    }
}

export function registerHeatMaps(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const open = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "An array, a pointer or a tensor to show as a heat map");
        if (expression) {
            new HeatMap(context.extensionUri, debuggee, { expression });
        }
    };
    context.subscriptions.push(vscode.commands.registerCommand("warpstep.heatMap", open));
}
