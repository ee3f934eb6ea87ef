import { commitOf } from "../../git/git.ts";
import { fetchCommit } from "../../git/origin.ts";
import { caught, Fault } from "../../util/fault.ts";
import { type Bases, baseMoved, mergedTree, originBases, requireTip, tipAmong } from "../bases.ts";
import type {
  Authority,
  Base,
  Change,
  ChangeStatus,
  ChangeText,
  Ci,
  Forge,
  Head,
  Issue,
  Landing,
  LandRequest,
  Pull,
  Reviews,
} from "../forge.ts";
import { withRetries } from "../retry.ts";
import { withAppendix } from "./appendix.ts";
import { failureLog, grace, readCi } from "./ci.ts";
import type { Host } from "./host.ts";
import { judgeOpenPull } from "./judge.ts";

export interface Hosting {
  checkout: string;
  /** The repository that changes land in, its server and its branches. */
  repo: string;
  host: Host;
  bases: Bases;
  /** The repository that the branch is pushed to. It differs from `repo` when it is a fork. */
  origin: string;
  forkHost?: Host;
  briefValues: Record<string, string>;
}

/** A forge with pull requests. What is decided here holds for every kind of server. */
export class HostedForge implements Forge {
  readonly repo: string;
  readonly reach: Forge["reach"];
  readonly briefValues: Record<string, string>;
  private readonly host: Host;

  constructor(private readonly hosting: Hosting) {
    this.repo = hosting.repo;
    this.reach = hosting.origin === hosting.repo ? "merge" : "pull_request";
    this.briefValues = hosting.briefValues;
    this.host = hosting.host;
  }

  base = (name?: string): Promise<Base> => this.hosting.bases.base(name);
  baseTip = (base: Base): Promise<string | undefined> => this.hosting.bases.baseTip(base);
  branchTip = (branch: string): Promise<string | undefined> =>
    tipAmong(originBases(this.hosting.checkout), branch);
  issue = (number: number): Promise<Issue> => this.host.issue(number);
  labelled = (label: string): Promise<number[]> => this.host.labelled(label);
  pull = (number: number): Promise<Pull> => this.host.pull(number);
  reviews = (number: number): Promise<Reviews> => this.host.reviews(number);

  /** From a fork, the work is written to two repositories, so the operator must own both. */
  async authority(): Promise<Authority> {
    const authority = await this.host.authority();
    const overFork = authority.authorized ? await this.hosting.forkHost?.authority() : undefined;
    return overFork?.authorized === false ? overFork : authority;
  }

  private pulls(branch: string): Promise<Pull[]> {
    return this.host.pulls(this.hosting.origin, branch);
  }

  /**
   * A branch's name can be used again, so a pull request that has ended counts only if it ended at this commit,
   * or is the one that the caller knows.
   */
  private async pullOf({ branch, sha, number, base }: Change): Promise<Pull | undefined> {
    const rank = (pull: Pull): number =>
      (pull.base === base.branch ? 0 : 3) + ["merged", "open", "closed"].indexOf(pull.state);
    const found = (await this.pulls(branch))
      .filter((pull) => pull.state === "open" || pull.sha === sha || pull.number === number)
      .toSorted((a, b) => rank(a) - rank(b));
    // Some servers forget which branch a pull request came from, once that branch is deleted.
    return found[0] ?? (number ? await this.pull(number) : undefined);
  }

  async propose(change: Change, text: ChangeText): Promise<Pull> {
    const { branch, base } = change;
    const find = async (): Promise<Pull | undefined> =>
      (await this.pulls(branch)).find(({ state }) => state === "open");
    const existing = await find();
    if (existing) return existing;
    const body = withAppendix(text.body, text.appendix);
    const failure = await caught(() =>
      this.host.open(this.hosting.origin, branch, base.branch, { ...text, body }),
    );
    // A request that failed may still have opened it.
    const opened = await find();
    if (opened) return opened;
    throw (
      failure ?? new Fault("forge_error", `${this.repo} does not list the new pull request`, { kind: "tool" })
    );
  }

  async updateAppendix(pull: Pull, { appendix }: ChangeText): Promise<void> {
    // An edit on the web page turns the line ends into CRLF.
    const current = pull.body.replaceAll("\r\n", "\n");
    const body = withAppendix(current, appendix);
    if (body !== current) await this.host.setBody(pull, body);
  }

  private async readCi(head: Head, base: Base, pulls: Pull[]): ReturnType<typeof readCi> {
    const { checkout, bases } = this.hosting;
    // Any recent tip will do here, and this is polled, so the base is fetched only if the checkout lacks it.
    const baseTip = (await commitOf(checkout, base.ref)) ?? (await requireTip(bases, base));
    return await readCi(this.host, { ...head, checkout, baseTip, pulls, isFromFork: this.reach !== "merge" });
  }

  async ci(head: Head): Promise<Ci> {
    const pulls = await this.pulls(head.branch);
    const base = await this.base(pulls.find(({ state }) => state === "open")?.base);
    return (await this.readCi(head, base, pulls)).ci;
  }

  private async conflicts({ sha, base }: Change): Promise<boolean> {
    const { checkout, bases } = this.hosting;
    await fetchCommit(checkout, sha);
    return !(await mergedTree(checkout, await requireTip(bases, base), sha));
  }

  private async statusOfOpen(change: Change, pull: Pull): Promise<ChangeStatus> {
    const [{ ci, changedAt }, mergeability] = await Promise.all([
      this.readCi(change, change.base, [pull]),
      this.host.mergeability(pull),
    ]);
    const conflicts = mergeability.conflicts ?? (await this.conflicts(change));
    const isFresh = Date.now() - Math.max(pull.openedAt, changedAt) < grace().longMs;
    const status = judgeOpenPull({ ...mergeability, conflicts, pull, ci, isFresh });
    const tested = status.state === "red" && mergeability.ejected?.sha;
    return {
      ...status,
      ci,
      ...(tested && { log: await failureLog(this.hosting.checkout, await this.host.checks(tested)) }),
    };
  }

  async status(change: Change): Promise<ChangeStatus> {
    const { sha, branch, base } = change;
    const pull = await this.pullOf(change);
    if (!pull) return { state: "unproposed", reason: `${branch} has no pull request` };
    const is = (state: ChangeStatus["state"], what: string): ChangeStatus => ({
      state,
      reason: `${pull.url} ${what}`,
      pull,
    });
    if (pull.base !== base.branch) return is("closed", `has ${pull.base} as its base, not ${base.branch}`);
    if (pull.state === "merged")
      return { ...is("merged", `was merged at ${pull.sha}`), merged: { sha: pull.sha, commit: pull.commit } };
    if (pull.state === "closed") return is("closed", "was closed without a merge");
    if (pull.sha !== sha) return is("moved", `has ${pull.sha} as its head, not ${sha}`);
    return { ...(await this.statusOfOpen(change, pull)), pull };
  }

  /** Retries after a transient failure. Each try reads the pull request's state and the base's tip again. */
  land = (request: LandRequest): Promise<Landing> => withRetries(() => this.tryToLand(request));

  private async tryToLand(request: LandRequest): Promise<Landing> {
    const { sha, branch, base, baseTip } = request;
    const { bases } = this.hosting;
    if (this.reach !== "merge")
      return { state: "refused", reason: `Only ${this.repo}'s own people merge there` };
    const [pull, { methods }] = await Promise.all([this.pullOf(request), this.host.record()]);
    if (pull?.sha !== sha || pull.base !== base.branch || pull.state === "closed")
      return { state: "refused", reason: `${branch} has no open pull request into ${base.branch} at ${sha}` };
    const method = methods.includes(request.method) ? request.method : methods[0];
    if (!method) return { state: "refused", reason: `${this.repo} allows none of squash, merge and rebase` };
    const lastLook = async (): Promise<Landing | undefined> =>
      baseMoved(base, baseTip, await requireTip(bases, base));
    const answer =
      pull.state === "open" ? await caught(() => this.host.merge(pull, method, lastLook)) : undefined;
    // A request that failed may still have merged it, so the pull request's own state decides.
    const after = await this.pull(pull.number);
    if (after.state === "merged" && after.sha === sha && after.commit) {
      await requireTip(bases, base);
      const instead =
        method === request.method ? "" : `, by ${method}: ${this.repo} does not allow ${request.method}`;
      return { state: "landed", commit: after.commit, reason: `${pull.url} was merged at ${sha}${instead}` };
    }
    if (answer instanceof Fault) throw answer;
    return answer ?? { state: "queued", reason: `${pull.url} does not yet show as merged` };
  }
}
