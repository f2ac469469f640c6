"""Judge a CI run: `verdict.py FOLDER JOB ...`, where FOLDER holds each job's JOB.status and JOB.xml.

Blender and pytest-blender can exit 0 having run nothing, so a test job also has to show its JUnit report.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

JOBS_WITHOUT_TESTS = ("lint",)
MOST_SKIPPED = 0.2


def count_outcomes(report: Path) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        tags = {child.tag for child in case}
        outcomes["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
    return outcomes


def fault(job: str, status: str, outcomes: Counter[str]) -> str | None:
    if status != "0":
        return f"exit status {status}"
    if job in JOBS_WITHOUT_TESTS:
        return None
    if outcomes["failed"]:
        return "tests failed"
    if not outcomes["passed"]:
        return "no test ran"
    if outcomes["skipped"] > MOST_SKIPPED * outcomes.total():
        return "too many tests were skipped"
    return None


def main(folder: Path, jobs: list[str]) -> int:
    total: Counter[str] = Counter()
    faults = []
    print()
    for job in jobs:
        status = folder / f"{job}.status"
        outcomes = count_outcomes(folder / f"{job}.xml")
        faults.append(fault(job, status.read_text().strip() if status.exists() else "unknown", outcomes))
        print(f"{job:<12}{f'FAILED, {faults[-1]}' if faults[-1] else 'ok'} {dict(outcomes) or ''}")
        total += outcomes
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if any(faults) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
