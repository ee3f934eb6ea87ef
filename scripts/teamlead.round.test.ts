import { GITHUB } from "../fixtures/forges/github.ts";
import { NO_REMOTE } from "../fixtures/forges/plain.ts";
import { mergesByTenSteps } from "../fixtures/forges/steps-suite.ts";

for (const kind of [GITHUB, NO_REMOTE]) mergesByTenSteps(kind);
