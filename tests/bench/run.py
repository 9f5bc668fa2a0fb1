"""Times a release build against its rivals, and prints the figures of docs/benchmarks.md.

Needs git, helm, copier and GNU time on PATH. INCUBATE_BASELINE may name an earlier binary, which
`check` is then compared with. Give the names of benchmarks to run only those.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import fleet

INCUBATE = Path(__file__).resolve().parents[2] / "target/release/incubate"
SIBLING, NEW = "k8s-north-prd-eu1", "k8s-north-prd-eu999"
BRANCH = f"onboard/prd/{NEW}"
SIBLING_FILES = [
    f"incubator/prd/incubator-infra-{SIBLING}.yaml",
    f"values/prd/incubator-infra-{SIBLING}-values.yaml",
    f"overrides/{SIBLING}",
]
NEW_FILES = " ".join(SIBLING_FILES).replace(SIBLING, NEW)
# Pruned, or later rounds would find their objects written already.
RESET = """git switch --quiet main
    git for-each-ref --format='delete %(refname)' 'refs/heads/onboard*/**' | git update-ref --stdin
    git reflog expire --expire=now --all; git prune; sync"""


def sh(repo: Path, script: str) -> str:
    run = subprocess.run(["sh", "-ec", script], cwd=repo, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"$ {script}\n{run.stdout}{run.stderr}")
    return run.stdout


def seconds(repo: Path, script: str) -> float:
    start = time.perf_counter()
    sh(repo, script)
    return time.perf_counter() - start


def race(rounds: int, runners: dict[str, tuple[Path, str]], reset: str = ":") -> list[float]:
    """The median of each, taking turns so that all meet the same noise. A first round warms the caches."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds + 1):
        for name, (repo, script) in runners.items():
            sh(repo, reset)
            times[name].append(seconds(repo, script))
    for name, (_, *all) in times.items():
        low, middle, high = (1000 * pick for pick in (min(all), statistics.median(all), max(all)))
        print(f"  {name}: {middle:.1f} ms ({low:.1f} to {high:.1f})")
    return [statistics.median(all[1:]) for all in times.values()]


def check(scratch: Path) -> None:
    small, large = (fleet.create(scratch / str(size), size, 40) for size in (100, 1000))
    command = f"{INCUBATE} check --all"
    runners = {"100 clusters": (small, command), "1,000 clusters": (large, command)}
    if baseline := os.environ.get("INCUBATE_BASELINE"):
        runners["1,000 clusters, the baseline"] = (large, f"{baseline} check --all")
    of_small, of_large, *of_baseline = race(15, runners)
    for earlier in of_baseline:
        print(f"  {of_large / earlier:.2f} times as long as the baseline")
    kilobytes = max(int(sh(large, f"env time --format=%M {command} 2>&1 | tail -1")) for _ in range(5))
    by_helm = 0.0
    for branch in fleet.BRANCHES:
        sh(large, f"git switch --quiet {branch}")
        by_helm += seconds(large, f"for file in values/*/*; do helm template a {fleet.CHART} -f $file; done")
    print(f"  helm template, once for each of the 1,000: {by_helm:.1f} s")
    print(f"  {by_helm / of_large:.0f} times faster than Helm, in {kilobytes * 1024 / 1e6:.0f} MB at most")
    print(f"  ten times the fleet takes {of_large / of_small:.1f} times as long")


def since(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 1000, 40)
    sh(repo, f"sed -i 's/unit: north/unit: east/' {SIBLING_FILES[1]}")
    command = f"{INCUBATE} check --since main --render"
    race(7, {"one cluster changed among 1,000": (repo, command)})
    runs = sh(repo, f"{command} --verbose 2>&1").count("run helm ")
    print(f"  Helm runs {runs} times")


def committed(script: str) -> str:
    return f"git switch -q -c {BRANCH}; {script}; git add {NEW_FILES}; git commit -q -m 'Onboard {NEW}'"


def by_hand() -> str:
    copies = "; ".join(f"cp -r {path} {path.replace(SIBLING, NEW)}" for path in SIBLING_FILES)
    return committed(f"{copies}; sed -i s/{SIBLING}/{NEW}/g {NEW_FILES}/*/*")


def by_copier(repo: Path, template: Path) -> str:
    for path in sh(repo, f"git ls-files {' '.join(SIBLING_FILES)}").split():
        file = template / f"{path.replace(SIBLING, '{{cluster}}')}.jinja"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text((repo / path).read_text().replace(SIBLING, "{{ cluster }}"))
    (template / "copier.yml").write_text("cluster:\n  type: str\n")
    return committed(f"copier copy --quiet --data cluster={NEW} {template} .")


def race_to_add(repo: Path, rivals: dict[str, str]) -> None:
    scripts = {"incubate": f"{INCUBATE} add --env prd --cluster {NEW} --like {SIBLING} --no-render", **rivals}
    trees = {sh(repo, f"{RESET}; ({script}) >&2; git rev-parse {BRANCH}:") for script in scripts.values()}
    if len(trees) != 1:
        sys.exit("the rivals do not make the same commit")
    ours, *theirs = race(21, {name: (repo, script) for name, script in scripts.items()}, RESET)
    for name, other in zip(rivals, theirs, strict=True):
        print(f"  {name} takes {other / ours:.2f} times as long as incubate")


def add_small(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 12, 6)
    race_to_add(repo, {"cp, sed and git": by_hand(), "copier and git": by_copier(repo, scratch / "template")})


def add_large(scratch: Path) -> None:
    race_to_add(fleet.create(scratch / "fleet", 1000, 40), {"cp, sed and git": by_hand()})


def batch(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 12, 6)
    runners = {}
    for size in (100, 1000):
        envs = (fleet.ENVS[row % len(fleet.ENVS)].name for row in range(size))
        rows = (f"{env},k8s-north-{env}-us{row}\n" for row, env in enumerate(envs))
        (scratch / f"{size}.csv").write_text("env,cluster\n" + "".join(rows))
        runners[f"{size:,} rows"] = (repo, f"{INCUBATE} add --from ../{size}.csv --no-render")
    of_small, of_large = race(7, runners, RESET)
    print(f"  ten times the rows take {of_large / of_small:.1f} times as long")


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "check": check,
    "since": since,
    "add-small": add_small,
    "add-large": add_large,
    "batch": batch,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            config = Path(scratch, "gitconfig")
            config.write_text("[user]\nname = A\nemail = a@example.com\n")
            os.environ["GIT_CONFIG_GLOBAL"] = str(config)
            BENCHMARKS[name](Path(scratch))
