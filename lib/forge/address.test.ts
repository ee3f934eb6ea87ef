import { expect, test } from "bun:test";
import { parseAddress, repoIn } from "./address.ts";
import { gitHubHostname } from "./open.ts";

test.each([
  ["https://github.com/acme/app.js.git", "github.com/acme/app.js"],
  ["https://user:secret@GitHub.com/acme/app/", "github.com/acme/app"],
  ["git@github.com:acme/app.git", "github.com/acme/app"],
  ["git@github.com-work:acme/app", "github.com/acme/app"],
  ["git+ssh://git@ssh.github.com:443/acme/app.git", "github.com/acme/app"],
  ["https://git.example.com/acme/app.git", "git.example.com/acme/app"],
  ["git@acme.ghe.com:acme/app.git", "acme.ghe.com/acme/app"],
  ["https://github.com.example.org/acme/app.git", undefined],
  ["git@gitlab.com:acme/app.git", undefined],
  ["/srv/github.com/acme/app.git", undefined],
])("the origin %s is %s to gh", (url, expected) => {
  const address = parseAddress(url, "/work/app");
  const hostname = gitHubHostname(address, "git.example.com");
  expect(hostname && `${hostname}/${repoIn(address)}`).toBe(expected);
});

test.each([
  ["../app.git", "/work/app.git"],
  ["./with:colon", "/work/app/with:colon"],
  ["file:///srv/my%20app.git", "/srv/my app.git"],
  ["server:app.git", undefined],
  ["hg::/srv/app", undefined],
])("the origin %s is the folder %s", (url, path) => {
  const address = parseAddress(url, "/work/app");
  expect(address.kind === "path" ? address.path : undefined).toBe(path);
});
