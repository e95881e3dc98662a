// The view of the change's findings, radius and targets.

import { isDeepStrictEqual } from "node:util";
import {
  EventEmitter,
  Range,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  Uri,
} from "vscode";
import type { Row } from "./protocol";
import type { Server } from "./server";

const ICONS: Readonly<Record<string, ThemeIcon>> = {
  error: new ThemeIcon("error", new ThemeColor("problemsErrorIcon.foreground")),
  warning: new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  note: new ThemeIcon("info"),
  good: new ThemeIcon("pass", new ThemeColor("testing.iconPassed")),
  busy: new ThemeIcon("loading~spin"),
  folder: new ThemeIcon("repo"),
  place: new ThemeIcon("go-to-file"),
  change: new ThemeIcon("diff-modified"),
  user: new ThemeIcon("call-incoming"),
  entry: new ThemeIcon("plug"),
  package: new ThemeIcon("package"),
  target: new ThemeIcon("beaker"),
};
const OPEN_AT_FIRST = ["folder", "section", "error", "warning", "change"];

export class Tree implements TreeDataProvider<Row> {
  private top: readonly Row[] = [];
  private readonly changed = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  show(servers: readonly Server[]): void {
    const top =
      servers.length === 1
        ? servers.flatMap((server) => server.rows)
        : servers.map((server) => ({ kind: "folder", label: server.folder.name, children: server.rows }));
    if (isDeepStrictEqual(top, this.top)) return;
    this.top = top;
    this.changed.fire();
  }

  getChildren(parent?: Row): Row[] {
    return [...(parent ? (parent.children ?? []) : this.top)];
  }

  getTreeItem(row: Row): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    const folding = OPEN_AT_FIRST.includes(row.kind) ? Expanded : Collapsed;
    const item = new TreeItem(row.label, row.children?.length ? folding : None);
    item.description = row.detail;
    item.tooltip = [row.label, row.detail].filter(Boolean).join("\n");
    item.iconPath = ICONS[row.kind];
    if (row.uri) {
      const selection = new Range(row.line ?? 0, 0, row.line ?? 0, 0);
      item.command = {
        title: "Open",
        command: "vscode.open",
        arguments: [Uri.parse(row.uri), { selection }],
      };
    }
    return item;
  }
}
