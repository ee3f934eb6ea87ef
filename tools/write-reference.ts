import { REFERENCE, renderReference } from "./reference.ts";

await Bun.write(REFERENCE, renderReference());
