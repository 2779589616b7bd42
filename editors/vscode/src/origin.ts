// The command that goes back to the write that produced a value, in whichever launch made it.
import * as vscode from "vscode";
import { type Debuggee, messageOf, tellUser } from "./debuggee";
import { chooseExpression, type MenuTarget } from "./expressions";
import type { Origin, OriginQuery } from "./protocol";

async function agreesToRerun(reason: string): Promise<boolean> {
    const question = "Run the program again, keeping its history, and go to the write?";
    const choice = await vscode.window.showWarningMessage(question, { modal: true, detail: reason }, "Run Again");
    return choice !== undefined;
}

/** On a real GPU that has kept no history, this offers to run the program again. */
export async function goBackToWrite(debuggee: Debuggee, query: OriginQuery, mayRerun = true): Promise<Origin> {
    try {
        const origin = await debuggee.request("warpstep/origin", { ...query, allLaunches: true });
        if (mayRerun && origin.canRerun && (await agreesToRerun(origin.message))) {
            debuggee.continuations++; // The new run's memory may be elsewhere.
            return await debuggee.request("warpstep/origin", { ...query, allLaunches: true, rerun: true });
        }
        return origin;
    } catch (error) {
        return { moved: false, message: messageOf(error) };
    }
}

export function registerOrigin(context: vscode.ExtensionContext, debuggee: Debuggee): void {
    const goBack = async (target: MenuTarget) => {
        const expression = await chooseExpression(target, "The value whose write to go back to, such as tile[6]");
        if (!expression) {
            return;
        }
        const { moved, message, canRerun } = await goBackToWrite(debuggee, { expression });
        if (!moved && !canRerun) {
            tellUser("There is no write to go to.", message);
        }
    };
    context.subscriptions.push(vscode.commands.registerCommand("warpstep.origin", goBack));
}
