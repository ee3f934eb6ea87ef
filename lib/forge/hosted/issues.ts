import * as v from "valibot";
import { Fault } from "../../util/fault.ts";
import { type Api, refusalOf } from "./http.ts";

/** Asking about one person takes one API call. */
const PEOPLE_ASKED_ABOUT = 20;

export function noSuchIssue(repo: string, number: number): Fault {
  return new Fault("no_such_issue", `${repo} has no issue ${number}`, {
    next: "Check the number, or put the task in a file",
  });
}

export function notAnIssue(repo: string, number: number): Fault {
  return new Fault("not_an_issue", `${repo}#${number} is a pull request, not an issue`, {
    next: "Give an issue's number, or put the task in a file",
  });
}

async function canWrite(api: Api, repo: string, login: string): Promise<boolean> {
  const path = `repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
  try {
    const { permission } = await api.get(path, v.object({ permission: v.string() }));
    return ["owner", "admin", "write"].includes(permission);
  } catch (error) {
    // Only some viewers may ask this. For the others, nobody is proved to have write access.
    if (refusalOf(error) === 403 || refusalOf(error) === 404) return false;
    throw error;
  }
}

/** Those of these people who have write access. Only the first few are asked about. */
export async function writersAmong(api: Api, repo: string, logins: string[]): Promise<Set<string>> {
  const owner = repo.split("/")[0]?.toLowerCase();
  const people = [...new Set(logins)].filter(Boolean);
  const asked = people.filter((login) => login.toLowerCase() !== owner).slice(0, PEOPLE_ASKED_ABOUT);
  const answers = await Promise.all(asked.map((login) => canWrite(api, repo, login)));
  return new Set(people.filter((login) => login.toLowerCase() === owner || answers[asked.indexOf(login)]));
}
