// The Why view: a value as a tree of the values that went into it, each worked out when its row is opened.
import * as vscode from "vscode";
import { type Debuggee, messageOf, tellUser } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { WhyNode } from "./protocol";

/** What the command `warpstep.explain` takes. The name is the user's, for an expression that may be an address. */
export interface NamedExpression {
    expression: string;
    name: string;
}

/** Suspect inputs open by themselves down to this depth. Each level may have to run a launch again. */
const deepestOpenedUnasked = 8;

/** Its label and tooltip are plain strings, which VS Code shows as they are. */
class NodeRow extends vscode.TreeItem {
    constructor(
        readonly node: WhyNode,
        readonly depth: number,
    ) {
        super(node.label);
        this.setRemark(node.remark);
        this.contextValue = node.canGo ? "reachable" : undefined;
        this.command = { command: "warpstep.showPlace", title: "Show the Line", arguments: [node] };

        if (node.isSuspect) {
            this.iconPath = new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));
        }
        if (node.canOpen) {
            const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
            const opensUnasked = depth === 0 || (node.isSuspect && depth < deepestOpenedUnasked);
            this.collapsibleState = opensUnasked ? Expanded : Collapsed;
        }
    }

    setRemark(remark: string): void {
        this.description = remark;
        this.tooltip = `${this.node.label}\n${remark}`;
    }
}

function failureRow(parent: NodeRow, message: string): vscode.TreeItem {
    const row = new vscode.TreeItem(message);
    row.iconPath = new vscode.ThemeIcon("refresh");
    row.command = { command: "warpstep.reopenWhy", title: "Try Again", arguments: [parent] };
    return row;
}

class WhyTree implements vscode.TreeDataProvider<vscode.TreeItem> {
    readonly changed = new vscode.EventEmitter<NodeRow | undefined>();
    readonly onDidChangeTreeData = this.changed.event;
    private root: NodeRow | undefined;

    constructor(private readonly debuggee: Debuggee) {}

    show(node: WhyNode | undefined): void {
        this.root = node && new NodeRow(node, 0);
        this.changed.fire(undefined);
    }

    getTreeItem(row: vscode.TreeItem): vscode.TreeItem {
        return row;
    }

    async getChildren(parent?: NodeRow): Promise<vscode.TreeItem[]> {
        if (!parent) {
            return this.root ? [this.root] : [];
        }
        try {
            const { node, generation } = parent.node;
            const { inputs, remark } = await this.debuggee.request("warpstep/whyInputs", { node, generation });
            if (remark !== parent.description) {
                parent.setRemark(remark);
                this.changed.fire(parent);
            }
            return inputs.map((input) => new NodeRow(input, parent.depth + 1));
        } catch (error) {
            return [failureRow(parent, messageOf(error))];
        }
    }
}

export function registerWhy(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const tree = new WhyTree(debuggee);

    const explain = async ({ expression, name }: NamedExpression) => {
        try {
            const root = await debuggee.request("warpstep/why", { expression });
            tree.show({ ...root, label: root.label.replace(expression, () => name) });
            await vscode.commands.executeCommand("warpstep.whyTree.focus");
        } catch (error) {
            tellUser("This value cannot be explained.", messageOf(error));
        }
    };
    const explainChosen = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "The value to explain, such as c[5]");
        if (expression) {
            await explain({ expression, name: expression });
        }
    };
    const goToNode = ({ node: { node, generation } }: NodeRow) => debuggee.goTo({ node, generation });

    context.subscriptions.push(
        tree.changed,
        vscode.window.registerTreeDataProvider("warpstep.whyTree", tree),
        vscode.debug.onDidChangeActiveDebugSession(() => tree.show(undefined)),
        debuggee.onDidRestart(() => tree.show(undefined)),
        vscode.commands.registerCommand("warpstep.why", explainChosen),
        vscode.commands.registerCommand("warpstep.explain", explain),
        vscode.commands.registerCommand("warpstep.goToWhyNode", goToNode),
        vscode.commands.registerCommand("warpstep.reopenWhy", (row: NodeRow) => tree.changed.fire(row)),
    );
}
