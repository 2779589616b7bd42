// Heat maps of arrays, each in a tab of its own.
//
// A map evaluates its expression again at each stop. But a cell's write may be in another function, where the
// expression means nothing or means other memory. So a map that the user has followed a cell from stays with its
// memory, by address, until the program is continued or the session returns to the present.
//
// The past has no host memory, so neither a host buffer nor a reference can be read there. Such a map, if it was made
// at a stop in host code, is *held*: it goes on showing the present, and a click on a cell starts from there.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { HeatMapAction, HeatMapData, HeatMapQuery, HeatMapReply } from "./messages";
import { goBackToWrite } from "./origin";
import { Page, type PageContent } from "./page";
import type { ArrayCells, ArrayQuery, Cell, Comparison, Focus } from "./protocol";
import type { NamedExpression } from "./why";

const viewType = "warpstep.heatMap";

/** Where the expression was last found to be. */
interface Sighting extends Omit<ArrayCells, "cells"> {
    count: number;
    /** Undefined at a stop in host code. */
    launch: number | undefined;
    /** The debuggee's count of continuations at the time. */
    continuations: number;
}

type Reading = ArrayCells & { comparison?: Comparison };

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
    /** What to show while the session is in the past, and the debuggee's version of the present that it is of. */
    private kept: { data: HeatMapData; version: number } | undefined;
    private wasInPast = false;

    constructor(
        root: vscode.Uri,
        private readonly debuggee: Debuggee,
        private query: HeatMapQuery,
    ) {
        this.panel = vscode.window.createWebviewPanel(viewType, query.expression, columnOfMaps());
        this.page = new Page(this.panel, root, debuggee, this);
    }

    async load(focus: Focus | undefined): Promise<HeatMapData> {
        const isPast = focus?.isPast ?? false;
        if (this.wasInPast && !isPast) {
            this.followsCell = false;
        }
        this.wasInPast = isPast;
        if (this.held) {
            return { ...this.held, isPast, isHeld: true };
        }

        const version = this.debuggee.presentVersion;
        const data = await this.draw(focus).catch((error: unknown) => ({ query: this.query, error: messageOf(error) }));
        const needsHost = this.query.reference !== undefined || !this.sighting?.isGlobal;
        this.kept = !focus && needsHost ? { data, version } : undefined;
        return { ...data, isPast };
    }

    async act(action: HeatMapAction): Promise<void> {
        await this.lockGroup();
        if ("query" in action) {
            this.query = action.query;
            this.panel.title = action.query.expression;
            this.sighting = this.kept = undefined;
            await this.page.refresh();
        } else if ("describe" in action) {
            await this.page.post(await this.describe(action.describe));
        } else if ("why" in action) {
            await this.explain(action.why);
        } else if ("origin" in action) {
            await this.page.post(await this.goBack(action.origin));
        } else {
            await this.debuggee.goTo({ present: true });
        }
    }

    private get held(): HeatMapData | undefined {
        const { focus, presentVersion } = this.debuggee;
        return focus?.isPast && this.kept?.version === presentVersion ? this.kept.data : undefined;
    }

    /** A stop opens its file in the active group, over the map, unless that group is locked. */
    private async lockGroup(): Promise<void> {
        if (this.panel.active && !this.hasLockedGroup) {
            this.hasLockedGroup = true;
            await vscode.commands.executeCommand("workbench.action.lockEditorGroup");
        }
    }

    /** In another launch, a shared or local array's address would be another variable's. */
    private sightingThatApplies(focus: Focus | undefined): Sighting | undefined {
        const { sighting } = this;
        if (!sighting?.anchor || !focus || sighting.continuations !== this.debuggee.continuations) {
            return undefined;
        }
        const applies = sighting.launch === focus.launch || (sighting.isGlobal && focus.isPast);
        return applies ? sighting : undefined;
    }

    private async draw(focus: Focus | undefined): Promise<HeatMapData> {
        const query = this.query;
        const { comparison, ...array } = await this.read(focus);
        const [least, greatest] = await Promise.all(
            [extreme(array.cells, -1), extreme(array.cells, 1)].map(async (cell) =>
                cell === undefined ? undefined : this.valueOf(cell),
            ),
        );
        return { query, array: { ...array, least, greatest }, comparison, isByAddress: this.isByAddress };
    }

    private async read(focus: Focus | undefined): Promise<Reading> {
        const earlier = this.sightingThatApplies(focus);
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

    private async readByExpression(focus: Focus | undefined): Promise<Reading> {
        const { continuations } = this.debuggee;
        const { reference, ...query } = this.query;
        const comparison = reference
            ? await this.debuggee.request("warpstep/compare", { ...query, reference })
            : undefined;

        // A comparison has its own shape, which may be the reference's.
        const wanted: ArrayQuery = comparison
            ? { expression: query.expression, columns: comparison.columns, count: comparison.verdicts.length }
            : query;
        const { cells, ...shape } = await this.debuggee.request("warpstep/array", { ...wanted, withAnchor: true });
        this.sighting = { ...shape, count: cells.length, launch: focus?.launch, continuations };
        this.isByAddress = false;
        return { ...shape, total: comparison?.total ?? shape.total, cells, comparison };
    }

    private async readByAddress(sighting: Sighting): Promise<ArrayCells> {
        const { anchor = "", columns, count } = sighting;
        const { cells } = await this.debuggee.request("warpstep/array", { expression: anchor, columns, count });
        this.isByAddress = true;
        return { ...sighting, cells };
    }

    private async describe(cell: number): Promise<HeatMapReply> {
        const value = this.held ? undefined : await this.valueOf(cell).catch(messageOf);
        return { cell, name: this.nameOf(cell), value };
    }

    private async explain(cell: number): Promise<void> {
        const named: NamedExpression = { name: this.nameOf(cell), expression: this.expressionOf(cell) };
        if (this.held) {
            await this.debuggee.goTo({ present: true });
        }
        await vscode.commands.executeCommand("warpstep.explain", named);
    }

    private async goBack(cell: number): Promise<HeatMapReply> {
        const [name, expression] = [this.nameOf(cell), this.expressionOf(cell)];
        const wasFollowing = this.followsCell;
        this.followsCell = true;

        // In another run, an address might be of other memory.
        const query = { expression, fromPresent: this.held !== undefined };
        const { moved, message } = await goBackToWrite(this.debuggee, query, expression === name);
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
        // On the way back to the present, another frame may be selected than the one that a held map was made in.
        const anchor = this.isByAddress || this.held ? this.sighting?.anchor : undefined;
        return anchor ? `${anchor}[${cell}]` : this.nameOf(cell);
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
    const compare = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "An array, a pointer or a tensor to compare");
        const prompt = "What to compare it with: an array of the host or the device, or a .npy file";
        const reference = expression && (await vscode.window.showInputBox({ prompt }))?.trim();
        if (expression && reference) {
            new HeatMap(context.extensionUri, debuggee, { expression, reference });
        }
    };
    context.subscriptions.push(
        vscode.commands.registerCommand("warpstep.heatMap", open),
        vscode.commands.registerCommand("warpstep.compare", compare),
    );
}
