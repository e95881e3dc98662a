// Keeps one server running for each repository of the workspace.

import { sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { PythonExtension } from "@vscode/python-extension";
import {
  EventEmitter,
  type LogOutputChannel,
  type Memento,
  type WorkspaceFolder,
  window,
  workspace,
} from "vscode";
import { commandOf, environmentOf, pathSetting, repositoryOf } from "./locate";
import { type Launch, Server } from "./server";

export class Servers {
  all: readonly Server[] = [];
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly memory: Memento,
    private readonly log: LogOutputChannel,
    private readonly python: PythonExtension | undefined,
  ) {}

  /** Keeps each server whose launch is still the right one, and replaces the others. */
  update(): void {
    const before = this.all;
    this.all = [...this.foldersByRoot()].map(([root, folders]) => {
      const [folder, launch] = this.launchFor(root, folders);
      const kept = before.find((server) => isDeepStrictEqual(server.launch, launch));
      return kept ?? new Server(folder, launch, this.log, () => this.changed.fire());
    });
    for (const server of before) if (!this.all.includes(server)) void server.stop();
    for (const server of this.all) if (!before.includes(server)) void server.start();
    this.changed.fire();
  }

  async stop(): Promise<void> {
    const before = this.all;
    this.all = [];
    await Promise.all(before.map((server) => server.stop()));
  }

  /** The choice is the user's own, so it stays out of the repository's settings files. */
  async setBase(root: string, base: string): Promise<void> {
    await this.memory.update(
      baseKey(root),
      base === configuredBase(this.at(root)?.folder) ? undefined : base,
    );
    this.update();
  }

  at(root: string): Server | undefined {
    return this.all.find((server) => server.launch.root === root);
  }

  /** The only one, or that of the innermost repository around the active file. */
  current(): Server | undefined {
    if (this.all.length === 1) return this.all[0];
    const file = window.activeTextEditor?.document.uri.fsPath;
    const around = this.all.filter((server) => file?.startsWith(server.launch.root + sep));
    return around.sort((one, other) => other.launch.root.length - one.launch.root.length)[0];
  }

  async currentOrChosen(): Promise<Server | undefined> {
    const choices = this.all.map((server) => ({ label: server.folder.name, server }));
    return this.current() ?? (await window.showQuickPick(choices, { title: "Which folder?" }))?.server;
  }

  private foldersByRoot(): Map<string, Folders> {
    const found = new Map<string, Folders>();
    // The manifest keeps us out of an untrusted workspace. This covers one that loses trust as it grows.
    for (const folder of (workspace.isTrusted && workspace.workspaceFolders) || []) {
      const root = repositoryOf(folder);
      const earlier = root && found.get(root);
      if (root) found.set(root, earlier ? [...earlier, folder] : [folder]);
    }
    return found;
  }

  /** Of a repository's folders, the first with an environment speaks for all. */
  private launchFor(root: string, folders: Folders): [WorkspaceFolder, Launch] {
    const folder = folders.find((one) => environmentOf(one, this.python)) ?? folders[0];
    const environment = environmentOf(folder, this.python);
    const base = this.memory.get(baseKey(root), configuredBase(folder));
    const command = commandOf(folder, environment);
    return [folder, { root, base, command, environment, python: pathSetting(folder, "python") }];
  }
}

type Folders = [WorkspaceFolder, ...WorkspaceFolder[]];

function baseKey(root: string): string {
  return `base of ${root}`;
}

function configuredBase(folder: WorkspaceFolder | undefined): string {
  return workspace.getConfiguration("blastradius", folder).get<string>("base") || "HEAD";
}
