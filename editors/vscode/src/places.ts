// Shows a line that a view names, without moving the program.
import * as vscode from "vscode";
import type { Debuggee } from "./debuggee";
import type { Place } from "./protocol";

async function showPlace(debuggee: Debuggee, { source, line }: Place): Promise<void> {
    if (!source || !line || !debuggee.session) {
        return;
    }

    // The first group has the sources. The active one may be that of the heat maps.
    const uri = vscode.debug.asDebugSourceUri(source, debuggee.session);
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    await vscode.window.showTextDocument(uri, { selection, viewColumn: vscode.ViewColumn.One, preserveFocus: true });
}

export function registerPlaces(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const show = (place: Place) => showPlace(debuggee, place);
    context.subscriptions.push(vscode.commands.registerCommand("warpstep.showPlace", show));
}
