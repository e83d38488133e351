import type { Job } from "./executor.ts";

/** A first-in, first-out queue. `Array.shift` would make a long one quadratic. */
export class JobQueue {
  private jobs: (Job | undefined)[] = [];
  private head = 0;

  get size(): number {
    return this.jobs.length - this.head;
  }

  push(job: Job): void {
    this.jobs.push(job);
  }

  /** Takes the job at `position`, whose place the oldest then takes. The queue must not be empty. */
  take(position = 0): Job {
    const { jobs, head } = this;
    const job = jobs[head + position]!;
    jobs[head + position] = jobs[head];
    jobs[this.head++] = undefined;
    if (this.head * 2 >= jobs.length) {
      this.jobs = jobs.slice(this.head);
      this.head = 0;
    }
    return job;
  }
}
