import { opencode } from './drivers/opencode.mjs';
import { conformance } from './suite.mjs';

conformance(opencode);
