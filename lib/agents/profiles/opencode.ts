import type { Profile } from "../profile.ts";

export const opencode: Profile = {
  kind: "opencode",
  checked: false,
  launch: {
    executable: "opencode",
    entrusted: { flags: ["--auto"], means: "tools run without asking" },
    prompts: "tools prompt as opencode's own settings say",
    model: (id) => ["--model", id],
  },
};
