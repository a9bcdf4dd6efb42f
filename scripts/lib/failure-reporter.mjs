import { writeFileSync } from 'node:fs';
import { relative } from 'node:path';

/** Writes what failed to the file that HITCH_FAILURES names, for the summary of a run whose output is long. */
export default class FailureReporter {
  onTestRunEnd(modules, unhandled) {
    const failures = modules.flatMap((module) => {
      if (module.ok()) return [];
      const file = relative(process.cwd(), module.moduleId);
      const tests = [...module.children.allTests('failed')];
      if (tests.length === 0) return [{ file, test: 'its set-up', error: module.errors()[0]?.message }];
      return tests.map((test) => ({ file, test: test.name, error: test.result().errors?.[0]?.message }));
    });
    const others = unhandled.map(({ message }) => ({ test: 'an error outside any test', error: message }));
    writeFileSync(process.env.HITCH_FAILURES, JSON.stringify([...failures, ...others]));
  }
}
