import type { Profile } from "../profile.ts";
import { copilotJournal } from "./copilot-journal.ts";

export const copilot: Profile = {
  kind: "copilot",
  checked: false,
  configFolder: { variable: "COPILOT_HOME" },
  journal: copilotJournal,
  launch: {
    executable: "copilot",
    entrusted: { flags: ["--allow-all"], means: "tools run without asking; folder trust prompts" },
    prompts: "folder trust and tools prompt as Copilot's own settings say",
    model: (id) => ["--model", id],
  },
};
