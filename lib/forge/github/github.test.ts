import { GITHUB } from "../../../fixtures/forges/github.ts";
import { gitHubSuite } from "../../../fixtures/forges/github-suite.ts";

gitHubSuite(GITHUB);
