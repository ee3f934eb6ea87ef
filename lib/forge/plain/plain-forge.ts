import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { fastForward } from "../../git/branches.ts";
import { git, isAncestor, requireRepository } from "../../git/git.ts";
import { fetchCommit } from "../../git/origin.ts";
import { caught, Fault } from "../../util/fault.ts";
import { stateDir } from "../../util/paths.ts";
import { digest } from "../../util/text.ts";
import {
  type Bases,
  baseMoved,
  localBases,
  mergedTree,
  originBases,
  requireTip,
  tipAmong,
} from "../bases.ts";
import type {
  Authority,
  Base,
  Change,
  ChangeStatus,
  Ci,
  Forge,
  Landing,
  LandRequest,
  Reviews,
} from "../forge.ts";
import { makeMergeCommit } from "./merge-commit.ts";

export interface PlainRemote {
  /** `none`: the checkout has no remote. `path`: its origin is on this machine. */
  kind: "none" | "path" | "network";
  /** The path or address of the repository that holds the base. */
  repo: string;
  /** The operator has stored that changes may land directly on a network remote. */
  landsDirectly?: boolean;
}

/** A repository with no server that Drover knows: it has no issues, pull requests or CI, and Drover merges. */
export class PlainForge implements Forge {
  readonly repo: string;
  readonly reach: Forge["reach"];
  readonly briefValues: Record<string, string>;
  private readonly bases: Bases;

  constructor(
    private readonly checkout: string,
    private readonly remote: PlainRemote,
  ) {
    this.repo = remote.repo;
    this.reach = remote.kind !== "network" || remote.landsDirectly ? "merge" : "branch";
    this.briefValues = remote.kind === "none" ? { REMOTE: "none" } : {};
    this.bases = remote.kind === "none" ? localBases(checkout) : originBases(checkout);
  }

  base = (name?: string): Promise<Base> => this.bases.base(name);
  baseTip = (base: Base): Promise<string | undefined> => this.bases.baseTip(base);
  branchTip = (branch: string): Promise<string | undefined> => tipAmong(this.bases, branch);
  issue = (): Promise<never> => this.lacks("issues");
  labelled = (): Promise<never> => this.lacks("issues");
  pull = (): Promise<never> => this.lacks("pull requests");
  updateAppendix = (): Promise<never> => this.lacks("pull requests");
  reviews = (): Promise<Reviews> => this.lacks("pull requests");
  propose = async (): Promise<undefined> => undefined;
  ci = async (): Promise<Ci> => ({ state: "none", reason: `Drover reads no CI for ${this.repo}` });

  private async lacks(what: string): Promise<never> {
    throw new Fault("no_forge", `Drover reads no ${what} for ${this.repo}, which is plain git to it`, {
      next: "Put the task in a file. If the server is Gitea, Forgejo or GitHub Enterprise, say so with `repo --forge`",
    });
  }

  /** The operator counts as the owner of a repository on this machine. A network remote's owner is unknown. */
  async authority(): Promise<Authority> {
    const owns = this.remote.kind !== "network";
    const { username } = userInfo();
    return {
      repo: this.repo,
      viewer_login: username,
      owner_login: owns ? username : "unknown",
      owner_type: owns ? "User" : "unknown",
      viewer_permission: owns ? "admin" : "unknown",
      namespace_owner: owns,
      authorized: owns,
    };
  }

  /** The file that lists the commits made to land `sha`. After a kill, it is the only sure way to recognise a squash. */
  private mergeCommitsFile(sha: string): string {
    return stateDir("landings", digest(requireRepository(this.checkout).commonDir, sha));
  }

  private async landedAs(sha: string, tip: string): Promise<string | undefined> {
    const file = this.mergeCommitsFile(sha);
    const made = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    for (const commit of [...made, sha]) if (await isAncestor(this.checkout, commit, tip)) return commit;
    return undefined;
  }

  async status({ sha, branch, base }: Change): Promise<ChangeStatus> {
    const { checkout } = this;
    const tip = await requireTip(this.bases, base);
    await fetchCommit(checkout, sha);
    const commit = await this.landedAs(sha, tip);
    if (commit)
      return { state: "merged", reason: `${sha} is on ${base.ref} as ${commit}`, merged: { sha, commit } };
    const tree = await mergedTree(checkout, tip, sha);
    if (!tree) return { state: "conflict", reason: `${branch} conflicts with ${base.ref}` };
    if (tree === (await git(checkout, ["rev-parse", `${tip}^{tree}`])))
      return { state: "merged", reason: `${base.ref} already has all that ${sha} changes`, merged: { sha } };
    const pushed = await this.branchTip(branch);
    if (pushed !== sha)
      return { state: "moved", reason: `${branch} is at ${pushed ?? "no commit"}, not at ${sha}` };
    return { state: "ready", reason: `${branch} can be merged into ${base.ref}` };
  }

  private async advance({ base, baseTip }: LandRequest, commit: string): Promise<void> {
    const { checkout, remote } = this;
    // Git refuses a push to the branch that another checkout has out, so that one is moved from within.
    const isCheckout = remote.kind === "path" && existsSync(join(remote.repo, ".git"));
    if (isCheckout)
      await git(remote.repo, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", checkout, commit]);
    if (isCheckout || remote.kind === "none") return await fastForward(remote.repo, base.branch, commit);
    // The commit descends from `baseTip`, so the lease forces nothing. It only refuses any other tip.
    const ref = `refs/heads/${base.branch}`;
    const lease = `--force-with-lease=${ref}:${baseTip}`;
    await git(checkout, ["push", "--quiet", "--no-follow-tags", lease, "origin", `${commit}:${ref}`]);
  }

  async land(request: LandRequest): Promise<Landing> {
    const { sha, branch, base, baseTip } = request;
    if (this.reach !== "merge")
      return { state: "refused", reason: `Drover may not land changes on ${this.repo}` };
    const outcome = async (how = ""): Promise<Landing | undefined> => {
      const tip = await requireTip(this.bases, base);
      const commit = await this.landedAs(sha, tip);
      if (!commit) return baseMoved(base, baseTip, tip);
      return { state: "landed", commit, reason: `${sha} is on ${base.ref} as ${commit}${how}` };
    };
    const settled = await outcome();
    if (settled) return settled;
    if ((await this.branchTip(branch)) !== sha)
      return { state: "refused", reason: `${branch} is no longer at ${sha}` };
    const made = await makeMergeCommit(this.checkout, request);
    if (!made) return { state: "conflict", reason: `${branch} conflicts with ${base.ref}` };
    const file = this.mergeCommitsFile(sha);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${made.commit}\n`);
    const obstacle = await caught(() => this.advance(request, made.commit));
    const how =
      made.method === request.method ? "" : ", by a squash: its commits cannot be rebased one by one";
    return (
      (await outcome(how)) ?? {
        state: "refused",
        reason: `${base.ref} could not be moved. ${obstacle?.message}`,
      }
    );
  }
}
