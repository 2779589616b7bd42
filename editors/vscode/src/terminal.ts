// Brings the program's terminal forward when the program waits for input there.
import * as vscode from "vscode";

/** If so, nothing should open by itself in the panel, where it would take the terminal's place. */
export function usesIntegratedTerminal(configuration: vscode.DebugConfiguration): boolean {
    return configuration.console === "integratedTerminal";
}

export function registerTerminal(context: vscode.ExtensionContext): void {
    const reveal = ({ session, event, body }: vscode.DebugSessionCustomEvent) => {
        if (event !== "warpstep/input" || !usesIntegratedTerminal(session.configuration)) {
            return;
        }

        // VS Code made the terminal active when it lent it, which settles a choice among several of one name.
        const { title } = body as { title: string };
        const { activeTerminal, terminals } = vscode.window;
        const named = [activeTerminal, ...terminals].find((terminal) => terminal?.name === title);
        (named ?? activeTerminal)?.show();
    };
    context.subscriptions.push(vscode.debug.onDidReceiveDebugSessionCustomEvent(reveal));
}
