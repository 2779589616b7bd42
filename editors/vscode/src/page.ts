// Hosts one of the pages in views/, and keeps it up to date.
import * as vscode from "vscode";
import { type Debuggee, messageOf } from "./debuggee";
import type { Update } from "./messages";
import type { Focus } from "./protocol";

export interface PageContent<Data, Action> {
    script: string;
    /** Gives nothing if it needs a stopped kernel, and there is none. */
    load(focus: Focus | undefined): Promise<Data | undefined>;
    act(action: Action): Promise<void>;
}

/** Only our own files may load or run, so nothing that the program wrote can. */
function pageHtml(webview: vscode.Webview, root: vscode.Uri, script: string): string {
    const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
    return `<!DOCTYPE html>
        <html lang="en">
        <head>
            <meta charset="utf-8">
            <meta http-equiv="Content-Security-Policy" content="${policy}">
            <link rel="stylesheet" href="${address("views/style.css")}">
            <script type="module" src="${address(`out/views/${script}.js`)}"></script>
        </head>
        <body></body>
        </html>`;
}

export class Page<Data, Action> {
    private latestRefresh = 0;
    private closed = false;

    constructor(
        private readonly host: vscode.WebviewView | vscode.WebviewPanel,
        root: vscode.Uri,
        private readonly debuggee: Debuggee,
        private readonly content: PageContent<Data, Action>,
    ) {
        host.webview.options = { enableScripts: true, localResourceRoots: [root] };
        host.webview.html = pageHtml(host.webview, root, content.script);
        // A hidden page is unloaded, and says "ready" again when it comes back.
        host.webview.onDidReceiveMessage((message: Action | "ready") =>
            message === "ready" ? this.refresh() : content.act(message),
        );
        const subscription = debuggee.onDidChange(() => this.refresh());
        host.onDidDispose(() => {
            this.closed = true;
            subscription.dispose();
        });
    }

    async refresh(): Promise<void> {
        const refresh = ++this.latestRefresh;
        const update = !this.closed && this.host.visible ? await this.currentUpdate() : undefined;
        if (update && refresh === this.latestRefresh) {
            await this.post(update);
        }
    }

    async post(message: object): Promise<void> {
        if (!this.closed) {
            await this.host.webview.postMessage(message);
        }
    }

    private async currentUpdate(): Promise<Update<Data>> {
        const { focus, running, session } = this.debuggee;
        if (running) {
            return { running };
        }
        if (!session) {
            return { notice: "No program is being debugged." };
        }
        try {
            const data = await this.content.load(focus);
            return data ? { data } : { notice: "No kernel is stopped." };
        } catch (error) {
            return { notice: messageOf(error) };
        }
    }
}
