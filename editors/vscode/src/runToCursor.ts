// Makes Run to Cursor follow the thread in focus.
//
// VS Code's own command adds a breakpoint and continues. On a line that already has one it only continues, and on a
// line without code it runs to the end. So while a warpstep session is stopped, the command is replaced.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";

async function runToCursor(debuggee: Debuggee): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) {
        return;
    }

    // A source that the server has sent has its reference in its address.
    const { uri } = editor.document;
    const source = { path: uri.fsPath, sourceReference: Number(new URLSearchParams(uri.query).get("ref")) };
    try {
        await debuggee.request("warpstep/runTo", { source, line: editor.selection.active.line + 1 });
    } catch (error) {
        // Unlike a notification, a dialog's detail is never searched for links.
        void vscode.window.showWarningMessage("Cannot run to that line.", { modal: true, detail: messageOf(error) });
    }
}

export function registerRunToCursor(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    let replacement: vscode.Disposable | undefined;
    const giveBack = () => {
        replacement?.dispose();
        replacement = undefined;
    };
    const update = () => {
        if (!debuggee.session || debuggee.running) {
            giveBack();
            return;
        }
        replacement ??= vscode.commands.registerCommand("editor.debug.action.runToCursor", () => runToCursor(debuggee));
    };
    context.subscriptions.push(debuggee.onDidChange(update), { dispose: giveBack });
}
