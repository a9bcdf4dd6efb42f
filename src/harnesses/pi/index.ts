import { PROVIDER_APIS } from '../../core/profile';
import type { Harness } from '../harness';
import { withScratch } from '../scratch';
import { connect } from './connection';
import { ID, NAME, signIn } from './launch';

export const pi: Harness = {
  id: ID,
  name: NAME,
  // The version that the tests run. Hitch's extension rests on its API.
  program: {
    name: 'pi',
    minVersion: '1.10.0',
    installUrl: 'https://pi.dev',
    install: { posix: 'curl -fsSL https://pi.dev/install.sh | sh', windows: 'irm https://pi.dev/install.ps1 | iex' },
  },
  capabilities: { slashCommands: true, rejectReasons: true, apis: PROVIDER_APIS, anyVendor: true },
  signIn,
  connect: withScratch(connect),
};
