/** The variables that may hold the token for a Gitea or Forgejo server. */
export const FORGE_TOKENS = ["GITEA_TOKEN", "FORGEJO_TOKEN"];

/** Laid over the environment of every program and pane that Drover starts. A pane's variable cannot be unset. */
export const WITHOUT_FORGE_TOKENS = Object.fromEntries(FORGE_TOKENS.map((name) => [name, ""]));
