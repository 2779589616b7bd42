// Follows the active warpstep session, and tells the views when what they show may have changed.
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import type { Dim3, Focus, Requests } from "./protocol";

const resumingRequests = new Set(["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "restart"]);
const continuingRequests = new Set(["launch", "continue", "restart", "warpstep/rerun"]);
/** A stop is followed at once by the choice of a frame, and one refresh should serve both. */
const settlingMilliseconds = 30;

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** The detail may have the program's text. Unlike a notification, a dialog's detail is never searched for links. */
export function tellUser(summary: string, detail: string): void {
    void vscode.window.showInformationMessage(summary, { modal: true, detail });
}

export class Debuggee {
    /** Set while a kernel is stopped. */
    focus: Focus | undefined;
    /** The program is stopped, and has kept no history of its run, as by default on a real GPU. */
    canRerun = false;
    /** Goes up whenever the program may have left the launch that it was in. Steps and going back do not count. */
    continuations = 0;
    /** Goes up whenever the present may look different. Nothing that is done in the past counts. */
    presentVersion = 0;
    private readonly changed = new vscode.EventEmitter<void>();
    readonly onDidChange = this.changed.event;
    private readonly restarted = new vscode.EventEmitter<void>();
    /** After a restart, the server's numbers for things begin again. */
    readonly onDidRestart = this.restarted.event;
    private readonly stoppedSessions = new Set<string>();
    private frameId: number | undefined;
    private timer: NodeJS.Timeout | undefined;

    constructor(context: vscode.ExtensionContext) {
        context.subscriptions.push(
            this.changed,
            this.restarted,
            vscode.debug.registerDebugAdapterTrackerFactory("warpstep", {
                createDebugAdapterTracker: (session) => ({
                    onDidSendMessage: (message: DebugProtocol.ProtocolMessage) => this.observe(session, message),
                }),
            }),
            vscode.debug.onDidChangeActiveDebugSession(() => this.refreshSoon()),
            vscode.debug.onDidTerminateDebugSession((session) => this.noteMotion(session, false)),
            vscode.debug.onDidChangeActiveStackItem((item) => {
                this.frameId = item instanceof vscode.DebugStackFrame ? item.frameId : undefined;
                this.refreshSoon();
            }),
        );
    }

    get session(): vscode.DebugSession | undefined {
        const session = vscode.debug.activeDebugSession;
        return session?.type === "warpstep" ? session : undefined;
    }

    get running(): boolean {
        return this.session !== undefined && !this.stoppedSessions.has(this.session.id);
    }

    /** Asks about the frame that the user has selected. */
    async request<Name extends keyof Requests>(name: Name, details: Requests[Name][0]): Promise<Requests[Name][1]> {
        if (!this.session) {
            throw new Error("No program is being debugged.");
        }
        return (await this.session.customRequest(name, { frameId: this.frameId, ...details })) as Requests[Name][1];
    }

    async moveFocus(to: { block?: Dim3; thread?: Dim3 }): Promise<void> {
        try {
            await this.request("warpstep/focus", to);
        } catch (error) {
            void vscode.window.showErrorMessage(messageOf(error));
        }
    }

    /** Goes to another launch, to a node of an explanation, or back to the present. */
    async goTo(place: Requests["warpstep/goto"][0]): Promise<void> {
        try {
            await this.request("warpstep/goto", place);
        } catch (error) {
            tellUser("Cannot go there.", messageOf(error));
        }
    }

    private observe(session: vscode.DebugSession, message: DebugProtocol.ProtocolMessage): void {
        const { event, command = "", success } = message as Partial<DebugProtocol.Event & DebugProtocol.Response>;
        if (success && continuingRequests.has(command)) {
            this.continuations++;
        }
        if (command === "restart") {
            this.restarted.fire();
        }

        if (event === "stopped") {
            this.noteMotion(session, true);
        } else if (event === "continued" || (success && resumingRequests.has(command))) {
            this.noteMotion(session, false);
        } else if (event === "invalidated") {
            this.refreshSoon();
        }
    }

    private noteMotion(session: vscode.DebugSession, stopped: boolean): void {
        this.stoppedSessions[stopped ? "add" : "delete"](session.id);
        this.frameId = undefined;
        this.refreshSoon();
    }

    private refreshSoon(): void {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.refresh(), settlingMilliseconds);
    }

    private async refresh(): Promise<void> {
        const timer = this.timer;
        const focus = this.running ? undefined : await this.request("warpstep/focus", {}).catch(() => undefined);
        const history = this.running ? undefined : await this.request("warpstep/history", {}).catch(() => undefined);
        if (timer !== this.timer) {
            return;
        }
        this.focus = focus;
        if (!this.running && !focus?.isPast) {
            this.presentVersion++;
        }
        this.canRerun = history?.canRerun ?? false;
        await vscode.commands.executeCommand("setContext", "warpstep.kernelStopped", focus !== undefined);
        await vscode.commands.executeCommand("setContext", "warpstep.inPast", focus?.isPast ?? false);
        await vscode.commands.executeCommand("setContext", "warpstep.canRerun", this.canRerun);
        this.changed.fire();
    }
}
