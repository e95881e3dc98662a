// What `blastradius lsp` offers beyond the protocol, once the initialization option `views` is true.

import { type Location, NotificationType, RequestType } from "vscode-languageclient/node";

/** One row of the tree, as the server words it. `line` counts from 0. */
export interface Row {
  readonly kind: string;
  readonly label: string;
  readonly detail?: string;
  readonly children?: readonly Row[];
  readonly uri?: string | null;
  readonly line?: number;
}

/** The server's library cannot read a request without parameters. */
type Nothing = Record<string, never>;

/** Follows each analysis. The first row is the verdict. */
export const OUTLINE = new NotificationType<{ rows: Row[] }>("blastradius/outline");
/** The HTML report, or null while nothing is checked. */
export const PAGE = new RequestType<Nothing, string | null, void>("blastradius/page");
export const BRANCHES = new RequestType<Nothing, string[], void>("blastradius/branches");
/** Where a lens leads. `key` is its command's argument. */
export const PLACES = new RequestType<{ key: string }, Location[], void>("blastradius/places");
