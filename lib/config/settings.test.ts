import { afterAll, expect, onTestFinished, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeWhole } from "../util/files.ts";
import { loadSettings } from "./settings.ts";

const folder = mkdtempSync(join(tmpdir(), "drv-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(config) {
  const path = join(folder, "config.json");
  writeFileSync(path, JSON.stringify(config));
  return loadSettings(path);
}

test.each([
  [{ agnets: [{ name: "a" }] }, 'unknown key "agnets"'],
  [{ agents: [{ name: "a", acount: "work" }] }, 'unknown key "agents.0.acount"'],
  [{ agents: [{ nmae: "a" }] }, 'unknown key "agents.0.nmae"'],
  [{ profiles: { codex: { enter_gap: 1 } } }, 'unknown key "profiles.codex.enter_gap"'],
  [[{ name: "a" }], "not a list"],
])("%j is refused", (config, problem) => {
  expect(() => load(config)).toThrow(problem);
});

test("every key of the earlier herdr-teamlead loads, and remarks are passed over", () => {
  const agent = {
    name: "a",
    kind: "grok",
    model_label: "fast",
    window_group: "work",
    usage_prompt: "/usage",
    usage_marker: "Weekly",
    usage_read_source: "visible",
    clear_prompt: "/new",
    close_keys: ["esc"],
    idle_markers: [],
    working_markers: ["esc to stop"],
    dialog_next_tab_keys: ["tab"],
    recover_keys: [],
    composer_placeholders: [],
    composer_glyph: "",
    composer_ignore_dim: true,
    slash_delivery: "type",
    slash_enter_count: 2,
  };
  const config = { schema_version: 1, agents: [agent], role_costs: { judge: 15 } };
  const remarked = { ...config, $schema: "x", _comment: ["mine"], agents: [{ ...agent, "//": "spare" }] };
  expect(load(remarked)).toEqual({ ...config, profiles: {}, launchers: {} });
});

test("drover/config.json is laid over teamlead/config.json, entry by entry", () => {
  const before = process.env.XDG_CONFIG_HOME;
  process.env.XDG_CONFIG_HOME = folder;
  onTestFinished(() => {
    if (before === undefined) delete process.env.XDG_CONFIG_HOME;
    else process.env.XDG_CONFIG_HOME = before;
  });
  const write = (home, config) => writeWhole(join(folder, home, "config.json"), JSON.stringify(config));
  write("teamlead", {
    notify_command: "say",
    agents: [{ name: "a", account: "old" }, { name: "b" }],
    role_costs: { developer: 1, tester: 2 },
  });
  write("drover", { $schema: "x", agents: [{ name: "a", kind: "pi" }], role_costs: { tester: 3 } });
  expect(loadSettings()).toEqual({
    notify_command: "say",
    agents: [{ name: "b" }, { name: "a", kind: "pi" }],
    role_costs: { developer: 1, tester: 3 },
    profiles: {},
    launchers: {},
  });
  expect(load({}).agents).toEqual([]);
});
