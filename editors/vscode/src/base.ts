// The base in the status bar, and the choice of another.

import { Disposable, type QuickPickItem, StatusBarAlignment, window } from "vscode";
import type { Servers } from "./servers";

export function showBase(servers: Servers): Disposable {
  const item = window.createStatusBarItem("base", StatusBarAlignment.Left);
  item.name = "blastradius: the base";
  item.command = "blastradius.chooseBase";
  const update = () => {
    const server = servers.current();
    if (!server) return item.hide();
    item.text = `$(target) Base: ${server.launch.base}`;
    item.tooltip = `blastradius, in ${server.folder.name}: ${server.rows[0]?.label}`;
    item.show();
  };
  return Disposable.from(item, servers.onDidChange(update), window.onDidChangeActiveTextEditor(update));
}

export async function chooseBase(servers: Servers): Promise<void> {
  const server = await servers.currentOrChosen();
  if (!server) return;
  const other: QuickPickItem = { label: "Another revision…", alwaysShow: true };
  const choices = server
    .branches()
    .catch(() => [])
    .then((branches): QuickPickItem[] => [
      { label: "HEAD", description: "your uncommitted work" },
      ...branches.map((name) => ({ label: `${name}...`, description: "all since the merge base with it" })),
      other,
    ]);
  const title = `Compare ${server.folder.name} with`;
  const chosen = await window.showQuickPick(choices, { title });
  const prompt = "A revision, or REV... for its merge base with HEAD.";
  const base =
    chosen === other
      ? await window.showInputBox({ title, prompt, value: server.launch.base })
      : chosen?.label;
  if (base?.trim()) await servers.setBase(server.launch.root, base.trim());
}
