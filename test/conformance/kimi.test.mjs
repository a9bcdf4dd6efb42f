import { kimi } from './drivers/kimi.mjs';
import { conformance } from './suite.mjs';

conformance(kimi);
