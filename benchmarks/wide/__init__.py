from benchmarks.wide import calls, commands, pages


def all_jobs(made):
    """In the order in which they can run."""
    for jobs in (calls.jobs, pages.jobs, commands.jobs, calls.last_jobs, pages.last_jobs):
        yield from jobs(made)
