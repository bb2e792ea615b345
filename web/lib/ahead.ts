/** Each job with its result, in order, while the next `count` are already under way. */
export async function* ahead<Job, Result>(
  jobs: Job[],
  count: number,
  run: (job: Job) => Promise<Result>,
): AsyncGenerator<[Job, Result]> {
  const running: Promise<[Job, Result]>[] = [];
  for (const job of jobs) {
    const done = run(job).then((result): [Job, Result] => [job, result]);
    done.catch(() => undefined); // Its failure is thrown in its turn.
    running.push(done);
    if (running.length > count) yield* running.splice(0, 1);
  }
  yield* running;
}
