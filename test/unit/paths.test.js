import { expect, it } from 'vitest';
import { shownPath } from '../../src/core/paths';

it.each([
  ['/app/src/a.ts', ['/app'], 'src/a.ts'],
  ['/app', ['/app'], 'app'],
  ['/etc/hosts', ['/'], 'etc/hosts'],
  ['/application/a.ts', ['/app'], '/application/a.ts'],
  ['/App/a.ts', ['/app'], '/App/a.ts'],
  ['app/a.ts', ['/app'], 'app/a.ts'],
  ['/app/../etc/hosts', ['/app'], '/app/../etc/hosts'],
  ['/app/a\\b.ts', ['/app'], 'a\\b.ts'],
  ['/code/api/a.ts', ['/code/web', '/code/api'], 'api/a.ts'],
  ['C:\\app\\src\\a.ts', ['C:\\app\\'], 'src/a.ts'],
  ['c:\\app\\src\\a.ts', ['C:\\App'], 'src/a.ts'],
  ['D:\\app\\a.ts', ['C:\\app'], 'D:\\app\\a.ts'],
  ['\\\\server\\app\\src\\a.ts', ['\\\\server\\app'], 'src/a.ts'],
])('shows the path %s in %j as %s', (path, folders, shown) => expect(shownPath(folders, path)).toBe(shown));
