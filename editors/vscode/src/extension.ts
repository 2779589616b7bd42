import * as vscode from "vscode";
import { registerBlockMap } from "./blockMap";
import { Debuggee } from "./debuggee";
import { registerFocus } from "./focus";
import { registerHeatMaps } from "./heatMap";
import { registerLaunches } from "./launches";
import { registerLaunching } from "./launching";
import { registerOrigin } from "./origin";
import { registerPlaces } from "./places";
import { registerProblems } from "./problems";
import { registerRunToCursor } from "./runToCursor";
import { registerTerminal } from "./terminal";
import { registerWarpWatch } from "./warpWatch";
import { registerWhy } from "./why";

export function activate(context: vscode.ExtensionContext): void {
    const debuggee = new Debuggee(context);
    registerLaunching(context);
    registerProblems(context);
    registerTerminal(context);
    registerRunToCursor(context, debuggee);
    registerFocus(context, debuggee);
    registerOrigin(context, debuggee);
    registerPlaces(context, debuggee);
    registerLaunches(context, debuggee);
    registerWhy(context, debuggee);
    registerWarpWatch(context, debuggee);
    registerBlockMap(context, debuggee);
    registerHeatMaps(context, debuggee);
}
