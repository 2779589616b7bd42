// Puts findings, nvcc's errors and the session's own problems in the Problems list. They stay until the next run.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Build, Finding, Place, PlaceWithStack, Problem } from "./protocol";

type Problems = vscode.DiagnosticCollection;

/** nvcc writes "a.cu(7): error: ...", and the host compiler "a.cu:7:3: error: ...". */
const compilerMessage = /^(.+?)(?:\((\d+)\)|:(\d+):\d+): (?:catastrophic |fatal )?(error|warning)[^:\n]*: (.*)$/gm;
/** The linker writes "a.cu:7: undefined reference to ...", perhaps after its own name and with a section's. */
const linkerMessage = /^(?:\S*ld: )?([^:\n]+):(\d+):(?:\(\S+\):)? ((?:undefined reference|multiple definition) .*)$/gm;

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

/** Where to list what has no line of its own. */
function programLocation(session: vscode.DebugSession): vscode.Location {
    const { cwd = "/", program, capture, core = "" } = session.configuration as Partial<Record<string, string>>;
    const file = path.resolve(cwd, program ?? capture ?? core);
    return new vscode.Location(vscode.Uri.file(file), new vscode.Position(0, 0));
}

function describeRelated({ relatedInformation = [] }: Partial<vscode.Diagnostic>): string {
    return relatedInformation.map(({ location }) => [location.uri.path, location.range.start.line].join(":")).join();
}

/** A diagnostic's message is plain text. Two findings at one line may differ only in their callers. */
function add(list: Problems, location: vscode.Location, message: string, details: Partial<vscode.Diagnostic>): void {
    const known = list.get(location.uri) ?? [];
    const alike = known.filter((other) => other.message === message && other.range.isEqual(location.range));
    if (!alike.some((other) => describeRelated(other) === describeRelated(details))) {
        list.set(location.uri, [...known, Object.assign(new vscode.Diagnostic(location.range, message), details)]);
    }
}

/** The list cuts a long line short, and the fix comes last. So each sentence gets a line. */
function inLines(message: string): string {
    return message.replaceAll(/(?<=[.?]) (?=[A-Z]|nvcc:)/g, "\n");
}

function link(session: vscode.DebugSession, place: Place, label: string): vscode.DiagnosticRelatedInformation[] {
    const location = locate(session, place);
    return location ? [new vscode.DiagnosticRelatedInformation(location, label)] : [];
}

/** Links to the callers in the user's own code. The innermost of those frames is the place itself. */
function linkCallers(session: vscode.DebugSession, { frames }: PlaceWithStack): vscode.DiagnosticRelatedInformation[] {
    const callers = frames.filter((frame) => frame.own).slice(1);
    return callers.flatMap((frame) => link(session, frame, `called from ${frame.name}`));
}

function addFinding(list: Problems, session: vscode.DebugSession, finding: Finding): void {
    const relatedInformation = [
        ...linkCallers(session, finding),
        ...finding.related.flatMap((place) => [...link(session, place, place.role), ...linkCallers(session, place)]),
    ];
    const location = locate(session, finding) ?? relatedInformation[0]?.location;
    if (location) {
        add(list, location, finding.message, { source: "warpstep", code: finding.kind, relatedInformation });
    }
}

function addBuildMessages(list: Problems, session: vscode.DebugSession, { output, cwd, failure }: Build): void {
    let hasError = false;
    for (const [, file = "", deviceLine, hostLine, level, message = ""] of output.matchAll(compilerMessage)) {
        const place = { source: { path: path.resolve(cwd, file) }, line: Number(deviceLine ?? hostLine) };
        const severity = level === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
        add(list, locate(session, place) ?? programLocation(session), message, { source: "nvcc", severity });
        hasError ||= level === "error";
    }

    for (const [, file = "", line, message = ""] of output.matchAll(linkerMessage)) {
        const place = { source: { path: path.resolve(cwd, file) }, line: Number(line) };
        const withAdvice = failure?.startsWith(message) ? inLines(failure) : message;
        add(list, locate(session, place) ?? programLocation(session), withAdvice, { source: "nvcc" });
        hasError = true;
    }

    if (failure && !hasError) {
        add(list, programLocation(session), inLines(failure), { source: "nvcc" });
    }
}

function replaceSessionProblems(list: Problems, session: vscode.DebugSession, problems: Problem[]): void {
    list.clear();
    for (const problem of problems) {
        const details = { source: "warpstep", code: problem.kind, severity: vscode.DiagnosticSeverity.Warning };
        add(list, locate(session, problem) ?? programLocation(session), inLines(problem.message), details);
    }
}

export function registerProblems(context: vscode.ExtensionContext): void {
    // The first only grows during a run, and the server sends the second whole.
    const ofRun = vscode.languages.createDiagnosticCollection("warpstep");
    const ofSession = vscode.languages.createDiagnosticCollection("warpstep session");

    // A tracker, since the custom events of a launch that fails do not reach onDidReceiveDebugSessionCustomEvent.
    const tracker = vscode.debug.registerDebugAdapterTrackerFactory("warpstep", {
        createDebugAdapterTracker: (session) => ({
            onWillReceiveMessage({ command }: Partial<DebugProtocol.Request>) {
                if (command === "launch" || command === "restart") {
                    ofRun.clear();
                    ofSession.clear();
                }
            },
            onDidSendMessage({ event, body }: { event?: string; body: unknown }) {
                if (event === "warpstep/finding") {
                    addFinding(ofRun, session, body as Finding);
                } else if (event === "warpstep/built") {
                    addBuildMessages(ofRun, session, body as Build);
                } else if (event === "warpstep/problems") {
                    replaceSessionProblems(ofSession, session, (body as { problems: Problem[] }).problems);
                }
            },
        }),
    });
    context.subscriptions.push(ofRun, ofSession, tracker);
}
