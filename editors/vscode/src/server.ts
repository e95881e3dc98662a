// One `blastradius lsp` process, and the last that it said of its repository.

import { setTimeout } from "node:timers/promises";
import { type CodeLens, commands, type LogOutputChannel, Uri, type WorkspaceFolder, window } from "vscode";
import { LanguageClient, type LanguageClientOptions, State } from "vscode-languageclient/node";
import { BRANCHES, OUTLINE, PAGE, PLACES, type Row } from "./protocol";

export const PEEK = "blastradius.peek";

const START_MILLISECONDS = 10_000;
const HOW_TO_INSTALL =
  "Run `pipx install .` in a clone of blastradius, or `pipx install git+URL`. " +
  "Always install by path or git URL: the package of that name on PyPI is another project.";

/** All that a process is started with. If any of it changes, so does the process. */
export interface Launch {
  readonly root: string;
  readonly base: string;
  readonly command: string | undefined;
  /** The environment that was found, and the one that the settings name. */
  readonly environment: string | undefined;
  readonly python: string | undefined;
}

export class Server {
  rows: readonly Row[] = [{ kind: "busy", label: "Analyzing…" }];
  private client: LanguageClient | undefined;
  private starting: Promise<void> | undefined;

  constructor(
    readonly folder: WorkspaceFolder,
    readonly launch: Launch,
    private readonly log: LogOutputChannel,
    private readonly onChange: () => void,
  ) {}

  async start(): Promise<void> {
    const { command, environment } = this.launch;
    if (!command) {
      const places =
        "Unless the setting blastradius.path names it, it is sought in the environment and on the PATH.";
      this.fail("The command was not found", `${HOW_TO_INSTALL} ${places}`);
      return;
    }
    // As an activated one, which the server passes over if it is tracked or holds only blastradius.
    const env = environment ? { ...process.env, VIRTUAL_ENV: environment } : process.env;
    const executable = { command, args: ["lsp"], options: { env } };
    const client = new LanguageClient("blastradius", executable, this.clientOptions());
    this.client = client;
    client.onNotification(OUTLINE, ({ rows }) => this.show(rows));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && this.client) {
        this.show([{ kind: "error", label: "The server has stopped", detail: "Its output says why." }]);
      }
    });
    this.log.info(`${this.launch.root}: starting ${command}`);
    try {
      this.starting = client.start();
      await this.starting;
    } catch {
      if (!this.client) return;
      this.fail("The command did not start", `Its output says why. To install it anew: ${HOW_TO_INSTALL}`);
      return;
    }
    // A server that knows the option `views` leaves the lenses' command to us.
    if (client.initializeResult?.capabilities.executeCommandProvider) {
      this.fail("The command is older than this extension", HOW_TO_INSTALL);
    }
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // The client cannot shut down in the middle of its start.
    await Promise.race([Promise.allSettled([this.starting]), setTimeout(START_MILLISECONDS)]);
    // It kills a process that does not answer, and then rejects.
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  async page(): Promise<string | null> {
    return this.client?.isRunning() ? this.client.sendRequest(PAGE, {}) : null;
  }

  async branches(): Promise<string[]> {
    return this.client?.isRunning() ? this.client.sendRequest(BRANCHES, {}) : [];
  }

  private clientOptions(): LanguageClientOptions {
    const { root, base, python } = this.launch;
    return {
      // Any file may hold a reference, and a fix must fit its unsaved text.
      documentSelector: [{ scheme: "file", pattern: { baseUri: Uri.file(root).toString(), pattern: "**" } }],
      workspaceFolder: this.folder,
      initializationOptions: { base, python, views: true },
      outputChannel: this.log,
      middleware: {
        provideCodeLenses: async (document, token, next) =>
          (await next(document, token))?.map((lens) => this.peeking(document.uri, lens)),
      },
    };
  }

  /** The lens, leading to the editor's own list of references. */
  private peeking(uri: Uri, lens: CodeLens): CodeLens {
    const key = String(lens.command?.arguments?.[0]);
    const peek = async () => {
      if (!this.client) return;
      const converter = this.client.protocol2CodeConverter;
      const places = await converter.asReferences(await this.client.sendRequest(PLACES, { key }));
      await commands.executeCommand("editor.action.showReferences", uri, lens.range.start, places);
    };
    lens.command = { title: lens.command?.title ?? "", command: PEEK, arguments: [peek] };
    return lens;
  }

  private show(rows: readonly Row[]): void {
    this.rows = rows;
    this.onChange();
  }

  private fail(label: string, detail: string): void {
    this.show([{ kind: "error", label, detail }]);
    void window.showWarningMessage(`blastradius: ${label}. ${detail}`, "Try Again").then(async (choice) => {
      if (choice) await commands.executeCommand("blastradius.restart");
    });
  }
}
