// The command that goes back to the write that produced a value.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";

export function registerOrigin(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const goBack = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "The value whose write to go back to, such as tile[6]");
        if (!expression) {
            return;
        }
        const { moved, message } = await debuggee
            .request("warpstep/origin", { expression })
            .catch((error: unknown) => ({ moved: false, message: messageOf(error) }));
        if (!moved) {
            // Unlike a notification, a dialog's detail is never searched for links.
            void vscode.window.showInformationMessage("There is no write to go to.", { modal: true, detail: message });
        }
    };
    context.subscriptions.push(vscode.commands.registerCommand("warpstep.origin", goBack));
}
