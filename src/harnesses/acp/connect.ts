// Starts an agent, leads what it sends to the connection, and opens its session.
import { RequestError } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { FailureError, messageOf } from '../../core/failure';
import type { Connection, Launch } from '../harness';
import { whileStarting } from '../starting';
import type { Agent, Permission, Turns } from './agent';
import { Commands } from './commands';
import { AcpConnection, type Judge } from './connection';
import { agentFailure } from './failures';
import { handshake } from './handshake';
import { startPeer } from './peer';
import { Session } from './session';
import { merged } from './tools';

export async function connect(agent: Agent, launch: Launch): Promise<Connection> {
  const { profile, log, signal } = launch;
  const setup = await agent.prepare(launch);
  signal.throwIfAborted();

  let session: Session | undefined;
  let connection: AcpConnection | undefined = undefined;
  const commands = new Commands([...(profile.skills ?? []), ...(setup.skillFolders ?? [])], setup);
  const turns = {
    sessionId: () => session?.id,
    running: () => connection?.running(),
    wake() {
      if (!connection) throw RequestError.invalidRequest(undefined, 'There is no session yet');
      return connection.wake();
    },
  } satisfies Turns;

  const peer = startPeer(agent.name, setup, launch, {
    emit(event) {
      if (!connection?.closed) launch.emit(event);
    },
    update(notification) {
      if (notification.update.sessionUpdate === 'available_commands_update') {
        const isOwn = !session || notification.sessionId === session.id;
        if (isOwn) commands.take(notification.update.availableCommands);
      }
      const own = notification.sessionId === session?.id ? [notification.update] : [];
      for (const update of setup.updates?.(notification, turns) ?? own) connection?.update(update);
    },
    permission({ toolCall, options, sessionId }, withdrawn) {
      const turn = turns.wake();
      const request = { call: merged(turn.callOf(toolCall.toolCallId), toolCall), options, sessionId, withdrawn };
      const standard = (each: Permission) => turn.requests.permission(each);
      return setup.permission?.(request, standard, turn) ?? standard(request);
    },
    write(request, withdrawn) {
      const standard = () => turns.wake().requests.write(request, withdrawn);
      return setup.write?.(request, standard, turns, withdrawn) ?? standard();
    },
    read: (request) => setup.read?.(request).then((content) => ({ content })),
    elicit: (request, withdrawn) => setup.elicit?.(request, turns.wake(), withdrawn),
    request: (method, params, withdrawn) => setup.request?.(method, params, turns, withdrawn),
    notification(method, params) {
      if (setup.notification) setup.notification(method, params, turns);
      else log.trace(`${agent.name}: passed over ${method}`);
    },
  });

  const ended = peer.gone
    .then(() => {
      setup.gone?.();
      return launch.ephemeral ? setup.forget?.() : undefined;
    })
    .catch((error: unknown) => log.warn(`Could not remove all of ${agent.name}'s conversation: ${messageOf(error)}`));

  const judge: Judge = (error) => {
    if (error instanceof FailureError) return error.failure;
    if (error instanceof z.ZodError) return agentFailure(error, agent, launch);
    if (!(error instanceof RequestError)) return undefined;
    const standard = agentFailure(error, agent, launch);
    return setup.failure?.(error, standard) ?? standard;
  };
  const open = async () => {
    try {
      session = new Session(peer.rpc, profile, setup, await handshake(peer.rpc, launch, setup));
      await Promise.all([setup.opened?.(session, turns), commands.findSkills()]);
      if (profile.model) await session.setModel(profile.model);
      if (profile.effort) await session.setEffort(profile.effort);
      return session;
    } catch (error) {
      const failure = judge(error);
      throw failure ? new FailureError(failure) : error;
    }
  };
  const opened = await whileStarting(peer.child, signal, open());
  connection = new AcpConnection(peer, opened, launch, setup, judge, commands, ended);
  return connection;
}
