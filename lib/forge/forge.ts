import type { MergeMethod } from "../config/repo.ts";

export interface Authority {
  repo: string;
  viewer_login: string;
  owner_login: string;
  owner_type: string;
  viewer_permission: string;
  namespace_owner: boolean;
  /** The operator owns the repository's namespace. Write permission never counts. */
  authorized: boolean;
}

export interface Comment {
  author: string;
  body: string;
  /** False also where the forge will not say. */
  canWrite: boolean;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
  url: string;
  state: "open" | "closed";
  author: string;
  authorCanWrite: boolean;
  /** Oldest first, without those that are hidden or whose account was deleted. */
  comments: Comment[];
  /** All of them. */
  commentCount: number;
}

/** A branch that changes land on. */
export interface Base {
  /** Its name in the repository that holds it, such as `main`. */
  branch: string;
  /** What git calls it in the checkout, such as `origin/main`. */
  ref: string;
}

/** One commit of a pushed branch. */
export interface Head {
  branch: string;
  sha: string;
}

export interface Change extends Head {
  base: Base;
  /** Its pull request, if the caller knows one. */
  number?: number | null;
}

export interface ChangeText {
  title: string;
  body: string;
  /** Follows the body in a pull request, and stays out of commit messages. */
  appendix?: string;
}

export interface Pull {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  base: string;
  /** The branch's commit: its tip while the pull request is open, and afterwards the one that it ended at. */
  sha: string;
  /** The commit that the merge put on the base. */
  commit?: string;
  openedAt: number;
  body: string;
}

export interface Ci {
  /** `needs_person`: no commit can help, as with a check that awaits approval or a workflow that never started. */
  state: "none" | "pending" | "green" | "red" | "needs_person";
  reason: string;
  log?: string;
  /** With `red`: every check that failed has failed on the base's own tip too. */
  isBaseRed?: boolean;
}

export interface ChangeStatus {
  /** `unproposed`: it has no pull request yet. `moved`: the forge has another commit as the branch's tip. */
  state:
    | "unproposed"
    | "pending"
    | "ready"
    | "red"
    | "conflict"
    | "needs_person"
    | "queued"
    | "merged"
    | "closed"
    | "moved";
  reason: string;
  log?: string;
  pull?: Pull;
  /** Where it was read on the way. */
  ci?: Ci;
  /** With `merged`: the branch's commit that was merged, and the commit that this put on the base, if known. */
  merged?: { sha: string; commit?: string };
}

export interface ReviewRemark extends Comment {
  /** Unique within the pull request. */
  id: string;
  kind: "comment" | "approval" | "changes_requested";
  /** The file and line, for a comment on the diff. */
  place?: string;
  at: number;
}

export interface Reviews {
  /** Oldest first. */
  remarks: ReviewRemark[];
  /** The people and teams whose review was asked for, and has not come. */
  awaited: string[];
}

export interface LandRequest extends Change {
  /** The tip of the base that the change was checked against. */
  baseTip: string;
  /** Where the repository forbids this method, one that it allows is used. */
  method: MergeMethod;
  text: ChangeText;
}

export type Landing =
  /** `commit` is on the base, and has been fetched. A hosted forge may have merged onto a newer tip than `baseTip`. */
  | { state: "landed"; commit: string; reason: string }
  /** Nothing was merged. `refused` needs a person. */
  | { state: "base_moved" | "queued" | "conflict" | "refused"; reason: string };

/**
 * Where the changes of one checkout are proposed and landed. Every method is safe to repeat, and throws when
 * the forge does not answer: a failure is never returned as a result.
 */
export interface Forge {
  /** The repository that changes land in: `owner/name` on a hosted forge, and otherwise its address or path. */
  readonly repo: string;
  /** How far Drover may take a change: a fork's ends at its pull request, and an unknown remote's at its branch. */
  readonly reach: "merge" | "pull_request" | "branch";
  /** What briefs must know of it: that there is no remote, or which repository `gh` is to address. */
  readonly briefValues: Record<string, string>;
  authority(): Promise<Authority>;
  /** The base with this name or ref, or else the repository's default branch. */
  base(name?: string): Promise<Base>;
  /** Fetches the base, and gives its tip. Undefined when there is no such branch. */
  baseTip(base: Base): Promise<string | undefined>;
  /** The same for a branch as workers leave it: pushed to the origin or, with no remote, in the checkout. */
  branchTip(branch: string): Promise<string | undefined>;
  issue(number: number): Promise<Issue>;
  /** The numbers of the open issues with this label, oldest first. */
  labelled(label: string): Promise<number[]>;
  /** Opens a pull request, unless the branch has an open one. Undefined on a forge that has no pull requests. */
  propose(change: Change, text: ChangeText): Promise<Pull | undefined>;
  /** Brings the appendix of a pull request up to date. The rest of its text, which people may edit, stays. */
  updateAppendix(pull: Pull, text: ChangeText): Promise<void>;
  pull(number: number): Promise<Pull>;
  ci(head: Head): Promise<Ci>;
  reviews(number: number): Promise<Reviews>;
  status(change: Change): Promise<ChangeStatus>;
  /** Merges exactly `sha`, unless the base has left `baseTip`. It is for a change whose status is `ready`. */
  land(request: LandRequest): Promise<Landing>;
}
