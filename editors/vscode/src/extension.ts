// Wires the servers to the editor's commands, views and events.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { chooseBase, showBase } from "./base";
import { pythonExtension } from "./locate";
import { Reports } from "./report";
import { PEEK } from "./server";
import { Servers } from "./servers";
import { Tree } from "./tree";

let running: Servers | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("blastradius", { log: true });
  const python = await pythonExtension();
  const servers = new Servers(context.workspaceState, log, python);
  const tree = new Tree();
  const reports = new Reports(servers);
  const update = () => servers.update();
  const restart = () => servers.stop().then(update);
  context.subscriptions.push(
    log,
    showBase(servers),
    window.createTreeView("blastradius.radius", {
      treeDataProvider: tree,
      showCollapseAll: true,
    }),
    servers.onDidChange(() => tree.show(servers.all)),
    servers.onDidChange(() => reports.refresh()),
    commands.registerCommand("blastradius.chooseBase", () => chooseBase(servers)),
    commands.registerCommand("blastradius.openReport", () => reports.open()),
    commands.registerCommand("blastradius.restart", restart),
    commands.registerCommand(PEEK, (peek: () => Promise<void>) => peek()),
    workspace.onDidChangeWorkspaceFolders(update),
    workspace.onDidChangeConfiguration(update),
  );
  python?.environments.onDidChangeActiveEnvironmentPath(update, undefined, context.subscriptions);
  running = servers;
  update();
  await commands.executeCommand("setContext", "blastradius.isActive", true);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
