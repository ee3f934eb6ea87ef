import { REFERENCE, renderReference } from "./reference.ts";
import { renderSchema, SCHEMA } from "./settings-schema.ts";

await Bun.write(SCHEMA, renderSchema());
await Bun.write(REFERENCE, renderReference());
