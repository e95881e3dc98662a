// Finds a folder's repository, its Python environment and the command. Nothing here starts a program.

import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import type { PythonExtension } from "@vscode/python-extension";
import { extensions, type WorkspaceFolder, workspace } from "vscode";

const IS_WINDOWS = process.platform === "win32";
const COMMAND = IS_WINDOWS ? "blastradius.exe" : "blastradius";
const SCRIPTS = IS_WINDOWS ? "Scripts" : "bin";

/** The top of the checkout, or the folder itself if only a link leads from it into one. */
export function repositoryOf(folder: WorkspaceFolder): string | undefined {
  const path = folder.uri.fsPath;
  if (folder.uri.scheme !== "file" || !existsSync(path)) return undefined;
  const topAbove = (start: string) => wayUp(start).find((step) => existsSync(join(step, ".git")));
  return topAbove(path) ?? (topAbove(realpathSync(path)) && path);
}

/** A setting that holds a path, made absolute. */
export function pathSetting(folder: WorkspaceFolder, name: "path" | "python"): string | undefined {
  const written = workspace.getConfiguration("blastradius", folder).get<string>(name);
  if (!written) return undefined;
  const expanded = written.replace(/^\$\{workspaceFolder\}/, ".").replace(/^~(?=[\\/])/, homedir);
  return resolve(folder.uri.fsPath, expanded);
}

/** Undefined if the Python extension is not installed, or fails. */
export async function pythonExtension(): Promise<PythonExtension | undefined> {
  try {
    return await extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
  } catch {
    return undefined;
  }
}

/** A virtual or conda environment. The system's interpreter says nothing of the project's packages. */
export function environmentOf(folder: WorkspaceFolder, python?: PythonExtension): string | undefined {
  const chosen = pathSetting(folder, "python") ?? python?.environments.getActiveEnvironmentPath(folder).path;
  // It is the environment's folder, or an interpreter at most two levels below that.
  const around = chosen && isAbsolute(chosen) ? wayUp(chosen).slice(0, 3) : [];
  const usual = [".venv", "venv"].map((name) => join(folder.uri.fsPath, name));
  return [...around, ...usual].find((prefix) =>
    ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(prefix, mark))),
  );
}

export function commandOf(folder: WorkspaceFolder, environment?: string): string | undefined {
  const named = pathSetting(folder, "path");
  // A relative entry of the PATH would name a file of whichever folder the editor was started in.
  const onPath = (process.env.PATH ?? "").split(delimiter).filter((entry) => isAbsolute(entry));
  const folders = environment ? [join(environment, SCRIPTS), ...onPath] : onPath;
  return (named ? [named] : folders.map((entry) => join(entry, COMMAND))).find(isExecutable);
}

function wayUp(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...wayUp(dirname(path))];
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
