import { pi } from './drivers/pi.mjs';
import { conformance } from './suite.mjs';

conformance(pi);
