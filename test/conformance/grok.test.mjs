import { grok } from './drivers/grok.mjs';
import { conformance } from './suite.mjs';

conformance(grok);
