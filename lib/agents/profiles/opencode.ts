import type { Profile } from "../profile.ts";
import { opencodeJournal } from "./opencode-journal.ts";

export const opencode: Profile = {
  kind: "opencode",
  checked: false,
  configFolder: { variable: "XDG_DATA_HOME", below: "opencode", inHome: ".local/share/opencode" },
  journal: opencodeJournal,
  launch: {
    executable: "opencode",
    entrusted: { flags: ["--auto"], means: "tools run without asking" },
    prompts: "tools prompt as opencode's own settings say",
    model: (id) => ["--model", id],
  },
};
