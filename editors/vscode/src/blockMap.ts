// The Block Map: where each thread of the block in focus is.
import * as vscode from "vscode";
import type { Debuggee } from "./debuggee";
import type { BlockMapAction, BlockMapData } from "./messages";
import { Page } from "./page";

export function registerBlockMap(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const resolveWebviewView = (view: vscode.WebviewView) => {
        new Page<BlockMapData, BlockMapAction>(view, context.extensionUri, debuggee, {
            script: "blockMap",
            load: async (focus) => focus && { focus, ...(await debuggee.request("warpstep/block", {})) },
            act: (action) => debuggee.moveFocus({ thread: action.focus }),
        });
    };
    context.subscriptions.push(vscode.window.registerWebviewViewProvider("warpstep.blockMap", { resolveWebviewView }));
}
