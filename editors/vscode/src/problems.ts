// Puts findings and nvcc's errors in the Problems list. They stay until the next run.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Finding, Place } from "./protocol";

/** nvcc writes "a.cu(7): error: ...", and the host compiler "a.cu:7:3: error: ...". */
const compilerMessage = /^(.+?)(?:\((\d+)\)|:(\d+):\d+): (?:catastrophic |fatal )?(error|warning)[^:\n]*: (.*)$/gm;

function locate(session: vscode.DebugSession, { source, line = 1 }: Place): vscode.Location | undefined {
    if (!source) {
        return undefined;
    }
    const uri = vscode.debug.asDebugSourceUri(source, session);
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
    const row = Math.max(line - 1, 0);
    const indent = document && row < document.lineCount ? document.lineAt(row).firstNonWhitespaceCharacterIndex : 0;
    return new vscode.Location(uri, new vscode.Range(row, indent, row, Number.MAX_SAFE_INTEGER));
}

export function registerProblems(context: vscode.ExtensionContext): void {
    const problems = vscode.languages.createDiagnosticCollection("warpstep");

    function add(location: vscode.Location, message: string, details: Partial<vscode.Diagnostic>): void {
        const known = problems.get(location.uri) ?? [];
        if (!known.some((other) => other.message === message && other.range.isEqual(location.range))) {
            problems.set(location.uri, [
                ...known,
                Object.assign(new vscode.Diagnostic(location.range, message), details),
            ]);
        }
    }

    function addFinding(session: vscode.DebugSession, finding: Finding): void {
        const relatedInformation = finding.related.flatMap((place) => {
            const location = locate(session, place);
            return location ? [new vscode.DiagnosticRelatedInformation(location, place.role)] : [];
        });
        const location = locate(session, finding) ?? relatedInformation[0]?.location;
        if (location) {
            add(location, finding.message, { source: "warpstep", code: finding.kind, relatedInformation });
        }
    }

    function addCompilerMessages(session: vscode.DebugSession, { output, cwd }: { output: string; cwd: string }): void {
        for (const [, file = "", deviceLine, hostLine, level, message = ""] of output.matchAll(compilerMessage)) {
            const place = { source: { path: path.resolve(cwd, file) }, line: Number(deviceLine ?? hostLine) };
            const severity = level === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
            const location = locate(session, place);
            if (location) {
                add(location, message, { source: "nvcc", severity });
            }
        }
    }

    // A tracker, since the custom events of a launch that fails do not reach onDidReceiveDebugSessionCustomEvent.
    const tracker = vscode.debug.registerDebugAdapterTrackerFactory("warpstep", {
        createDebugAdapterTracker: (session) => ({
            onWillReceiveMessage({ command }: Partial<DebugProtocol.Request>) {
                if (command === "launch" || command === "restart") {
                    problems.clear();
                }
            },
            onDidSendMessage({ event, body }: { event?: string; body: unknown }) {
                if (event === "warpstep/finding") {
                    addFinding(session, body as Finding);
                } else if (event === "warpstep/built") {
                    addCompilerMessages(session, body as { output: string; cwd: string });
                }
            },
        }),
    });
    context.subscriptions.push(problems, tracker);
}
