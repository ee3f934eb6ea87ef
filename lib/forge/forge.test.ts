import { GITHUB } from "../../fixtures/forges/github.ts";
import { BARE_ORIGIN, NO_REMOTE } from "../../fixtures/forges/plain.ts";
import { forgeSuite } from "../../fixtures/forges/suite.ts";

for (const kind of [NO_REMOTE, BARE_ORIGIN, GITHUB]) forgeSuite(kind);
