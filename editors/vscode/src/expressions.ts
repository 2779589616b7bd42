// The expression that a command is about.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";

/** What a menu passes: a row of the Variables or Watch view, or an editor's file. The palette passes nothing. */
export type MenuTarget = { variable?: DebugProtocol.Variable } | vscode.Uri | undefined;

function expressionAtCursor(): string | undefined {
    const editor = vscode.window.activeTextEditor;
    const range = editor?.selection.isEmpty
        ? editor.document.getWordRangeAtPosition(editor.selection.active)
        : editor?.selection;
    return range && editor?.document.getText(range).trim();
}

export async function chooseExpression(target: MenuTarget, prompt: string): Promise<string | undefined> {
    const pointedAt = target instanceof vscode.Uri ? expressionAtCursor() : target?.variable?.evaluateName;
    return pointedAt ?? (await vscode.window.showInputBox({ prompt, value: expressionAtCursor() }))?.trim();
}
