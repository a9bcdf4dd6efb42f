// What the CLIs were seen to say, and what the user is told. No CLI is started: most retry for minutes.
import { expect, it } from 'vitest';
import { serverWarning } from '../../src/harnesses/mcp';
import { withAddress } from '../../src/harnesses/provider-failure';

const profile = { name: 'local', provider: { baseUrl: 'http://me:secret@localhost:11434/v1' } };
const SILENT = 'The server at http://localhost:11434 does not answer';
const failed = (message) => ({ type: 'turn-end', status: 'failed', error: { kind: 'provider', message } });

it.each([
  'Connection failed: error sending request.',
  'Connection error.',
  'exception TypeError: fetch failed sending request',
  'The model server did not answer',
])("names a profile's server for %s", (reason) => {
  expect(withAddress({ type: 'retry', attempt: 1, reason }, profile).reason).toBe(SILENT);
  const { message, fixes } = withAddress(failed(reason), profile).error;
  expect([message.startsWith(SILENT), fixes]).toEqual([true, [{ action: 'edit-profiles' }]]);
  expect(withAddress(failed(reason), { name: 'own' }).error).toEqual({ ...failed(reason).error, cause: 'unreachable' });
});

it('does not call a server silent that has answered', () => {
  const event = failed('Pi could not answer: upstream connection error (HTTP 502).');
  expect(withAddress(event, profile)).toEqual(event);
});

it("leaves a CLI's type names and repeats out of a server's failure", () => {
  const cause = 'Transport [rmcp::transport::Worker<a::B<c::D>>] error: connection closed';
  expect(serverWarning('db', `${cause}: ${cause}`)).toBe(
    'The MCP server "db" did not start: Transport error: connection closed',
  );
});
