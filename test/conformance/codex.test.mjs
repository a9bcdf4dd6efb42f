import { codex } from './drivers/codex.mjs';
import { conformance } from './suite.mjs';

conformance(codex);
