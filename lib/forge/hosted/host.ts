import type { MergeMethod } from "../../config/repo.ts";
import type { Authority, ChangeText, Issue, Landing, Pull, Reviews } from "../forge.ts";

export interface RepositoryRecord {
  defaultBranch: string;
  /** The `owner/name` that it is a fork of. */
  parent?: string;
  methods: MergeMethod[];
}

/** One check, commit status or workflow run on a commit. Those that a later run replaced are left out. */
export interface Check {
  name: string;
  state: "pending" | "green" | "skipped" | "red" | "needs_person";
  startedAt: number;
  endedAt?: number;
  url: string;
  /** What the check says of itself. */
  summary: string;
  /** The workflow that it belongs to, by its path or its name, and the event that started that. */
  workflow?: { id: string; event: string };
  /** Fetches the lines that say why it failed. */
  log?(): Promise<string>;
}

/** What stands between an open pull request and its merge, apart from CI. */
export interface Mergeability {
  /** Undefined when the host does not know, or does not tell a conflict from other obstacles. */
  conflicts: boolean | undefined;
  /** `blocked`: a rule of the base holds it. `unstable`: a status is not passing. */
  obstacle?:
    | "unknown"
    | "behind"
    | "draft"
    | "changes_requested"
    | "review_required"
    | "blocked"
    | "unstable";
  queued?: boolean;
  /** The merge queue dropped this head. `sha` is the commit that the queue had tested. */
  ejected?: { reason: string; byPerson: boolean; sha?: string };
}

/** One repository on a server with pull requests. Another kind of server needs only this. */
export interface Host {
  /** The folders that may hold workflow files. The first that has any counts. */
  readonly workflowFolders: string[];
  record(): Promise<RepositoryRecord>;
  authority(): Promise<Authority>;
  /** Throws `no_such_issue` or `not_an_issue`. */
  issue(number: number): Promise<Issue>;
  labelled(label: string): Promise<number[]>;
  /** The pull requests from this branch of the repository `from`, newest first. */
  pulls(from: string, branch: string): Promise<Pull[]>;
  pull(number: number): Promise<Pull>;
  open(from: string, branch: string, base: string, text: ChangeText): Promise<void>;
  setBody(pull: Pull, body: string): Promise<void>;
  mergeability(pull: Pull): Promise<Mergeability>;
  checks(sha: string): Promise<Check[]>;
  /** Those of these workflow files that are not switched off. */
  enabledWorkflows(paths: string[]): Promise<string[]>;
  reviews(number: number): Promise<Reviews>;
  /**
   * Asks once for a merge that is pinned to `pull.sha`. Gives undefined if the host says that it has merged.
   * `lastLook` runs as late as possible before that request, and any result of it is returned instead.
   */
  merge(
    pull: Pull,
    method: MergeMethod,
    lastLook: () => Promise<Landing | undefined>,
  ): Promise<Landing | undefined>;
}
