// The Warp Watch: expressions by lane.
import * as vscode from "vscode";
import type { Debuggee } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { WarpWatchAction, WarpWatchData } from "./messages";
import { Page, type PageContent } from "./page";
import { usesIntegratedTerminal } from "./terminal";

/** The panel appears with the first session, and opens by itself only at a workspace's first kernel stop. */
async function introduce(context: vscode.ExtensionContext, debuggee: Debuggee): Promise<void> {
    const { session } = debuggee;
    if (!session) {
        return;
    }

    await vscode.commands.executeCommand("setContext", "warpstep.used", true);

    // In the past, the user may be working in the other panel.
    const isInKernel = debuggee.focus && !debuggee.focus.isPast;
    if (isInKernel && !usesIntegratedTerminal(session.configuration) && !context.workspaceState.get("introduced")) {
        await context.workspaceState.update("introduced", true);
        await vscode.commands.executeCommand("warpstep.warpWatch.focus", { preserveFocus: true });
    }
}

export function registerWarpWatch(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    let page: Page<WarpWatchData, WarpWatchAction> | undefined;
    const watched = () => context.workspaceState.get<string[]>("watched", []);
    const content: PageContent<WarpWatchData, WarpWatchAction> = {
        script: "warpWatch",
        async load(focus) {
            return (
                focus && {
                    focus,
                    ...(await debuggee.request("warpstep/lanes", { expressions: watched(), locals: true })),
                }
            );
        },
        async act(action) {
            if ("focus" in action) {
                await debuggee.moveFocus({ thread: action.focus });
                return;
            }
            const expressions =
                "add" in action
                    ? [...new Set([...watched(), action.add])]
                    : watched().filter((e) => e !== action.remove);
            await context.workspaceState.update("watched", expressions);
            await page?.refresh();
        },
    };
    context.subscriptions.push(
        debuggee.onDidChange(() => introduce(context, debuggee)),
        vscode.window.registerWebviewViewProvider("warpstep.warpWatch", {
            resolveWebviewView(view) {
                page = new Page(view, context.extensionUri, debuggee, content);
            },
        }),
        vscode.commands.registerCommand("warpstep.watch", async (target: MenuTarget) => {
            const expression = await chooseExpression(target, "An expression to show for each lane");
            if (expression) {
                await content.act({ add: expression });
                await vscode.commands.executeCommand("warpstep.warpWatch.focus");
            }
        }),
    );
}
