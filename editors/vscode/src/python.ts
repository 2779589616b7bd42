// Chooses the interpreter for a .py program.
import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** The part of the Python extension's API that is used. Its older releases lack it. */
interface PythonExtension {
    environments?: {
        getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
        resolveEnvironment(environment: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
    };
}

const environmentFolders = [".venv", "venv", ".conda"];

async function selectedInterpreter(folder: vscode.WorkspaceFolder | undefined): Promise<string | undefined> {
    try {
        const extension = await vscode.extensions
            .getExtension<PythonExtension | undefined>("ms-python.python")
            ?.activate();
        const environments = extension?.environments;

        // The selection may be an environment's folder, and not its interpreter.
        const selected = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder?.uri));
        return selected?.executable.uri?.fsPath;
    } catch {
        return undefined; // Another extension's trouble is no reason not to debug.
    }
}

function interpreterInWorkspace(folder: vscode.WorkspaceFolder | undefined): string | undefined {
    if (!folder) {
        return undefined;
    }
    return environmentFolders.map((name) => path.join(folder.uri.fsPath, name, "bin", "python3")).find(existsSync);
}

/** With none, warpstep takes the one on the file's "#!" line, or else python3. */
export async function findInterpreter(folder: vscode.WorkspaceFolder | undefined): Promise<string | undefined> {
    const selected = await selectedInterpreter(folder);
    if (selected) {
        return selected;
    }
    const setting = vscode.workspace.getConfiguration("warpstep", folder).get<string>("python", "");
    return setting === "" ? interpreterInWorkspace(folder) : setting;
}
