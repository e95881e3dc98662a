// The HTML report in a panel, which follows the analysis.

import { ViewColumn, type WebviewPanel, window } from "vscode";
import type { Servers } from "./servers";

// The page keeps its view in its address. A webview has no Back, and forgets the address with each new report.
// This stands before the page's security policy, which admits no script but the page's own.
const PRELUDE = `<script>
  const editor = acquireVsCodeApi();
  history.replaceState(null, "", location.href.split("#")[0] + (editor.getState() ?? ""));
  history.pushState = history.replaceState = (...entry) => {
    History.prototype.replaceState.apply(history, entry);
    editor.setState(location.hash);
  };
  document.getElementById("_defaultStyles")?.remove();
</script>`;

const NO_REPORT = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<p>There is no report now. The Blast Radius view says why.</p>`;

export class Reports {
  /** By the repository's root, since a panel outlives a server. */
  private readonly panels = new Map<string, WebviewPanel>();

  constructor(private readonly servers: Servers) {}

  async open(): Promise<void> {
    const server = await this.servers.currentOrChosen();
    if (!server) return;
    const { root } = server.launch;
    const panel = this.panels.get(root) ?? this.create(root, `Blast Radius: ${server.folder.name}`);
    panel.reveal();
    await this.fill(root, panel);
  }

  refresh(): void {
    for (const [root, panel] of this.panels) void this.fill(root, panel);
  }

  private create(root: string, title: string): WebviewPanel {
    const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [] };
    const panel = window.createWebviewPanel("blastradius.report", title, ViewColumn.Active, options);
    this.panels.set(root, panel);
    panel.onDidChangeViewState(() => this.fill(root, panel));
    panel.onDidDispose(() => this.panels.delete(root));
    return panel;
  }

  private async fill(root: string, panel: WebviewPanel): Promise<void> {
    const server = this.servers.at(root);
    if (!panel.visible || server?.rows[0]?.kind === "busy") return;
    const page = await server?.page().catch(() => null);
    if (this.panels.get(root) !== panel || this.servers.at(root) !== server) return;
    panel.webview.html = page?.replace(/(?=<meta http-equiv)/, PRELUDE) ?? NO_REPORT;
  }
}
