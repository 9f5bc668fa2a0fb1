"""Times a release build against its rivals, and prints the figures of docs/benchmarks.md.

Needs git, helm, copier and GNU time on PATH. INCUBATE_BASELINE may name an earlier binary, which
`check` is then compared with, and INCUBATE_FLEET a clone that `list` is timed on too.
INCUBATE_APPSTUDIO names a clone of redhat-appstudio/infra-deployments, for the benchmark `builds`.
Give the names of benchmarks to run only those.
"""

import json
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
SIBLING, NEW = "k8s-north-prd-eu1", "k8s-north-prd-us1"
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


def seconds(repo: Path, script: str, reset: str = ":") -> float:
    sh(repo, reset)
    start = time.perf_counter()
    sh(repo, script)
    return time.perf_counter() - start


def megabytes(repo: Path, command: str) -> float:
    """The peak resident size."""
    return int(sh(repo, f"env time --format=%M {command} 2>&1 | tail -1")) * 1024 / 1e6


def race(rounds: int, runners: dict[str, tuple[Path, str]], reset: str = ":") -> list[float]:
    """The median of each, taking turns so that all meet the same noise. A first round warms the caches."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds + 1):
        for name, (repo, script) in runners.items():
            times[name].append(seconds(repo, script, reset))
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
    peak = max(megabytes(large, command) for _ in range(5))
    print(f"  {peak:.0f} MB at most; ten times the fleet takes {of_large / of_small:.1f} times as long")


def since(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 1000, 40)
    sh(repo, f"sed -i 's/unit: north/unit: east/' {SIBLING_FILES[1]}")
    command = f"{INCUBATE} check --since main --render"
    race(7, {"one cluster changed among 1,000": (repo, command)})
    runs = sh(repo, f"{command} --verbose 2>&1").count("helm template ")
    print(f"  Helm runs {runs} times")


def diff(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 1000, 40)
    sh(repo, f"sed -i 's/namespace: tool-7$/namespace: tools/' {SIBLING_FILES[1]}")
    if sh(repo, f"{INCUBATE} diff").count("tools") != 1:
        sys.exit("diff does not show the change")
    by_helm = f"helm template a {fleet.CHART} -f {SIBLING_FILES[1]}"
    ours, theirs = race(11, {"diff": (repo, f"{INCUBATE} diff"), "helm template": (repo, by_helm)})
    print(f"  diff takes as long as {ours / theirs:.1f} runs of Helm")


def listing(scratch: Path) -> None:
    repos = [fleet.of_overlays(scratch / "fleet", 125, 40)]
    repos.extend(Path(path) for path in [os.environ.get("INCUBATE_FLEET")] if path)
    for repo in repos:
        runners = {"list": (repo, f"{INCUBATE} list"), "git grep": (repo, "git grep -l argoproj.io HEAD")}
        ours, theirs = race(15, runners)
        files = len(sh(repo, "git ls-tree -r HEAD").splitlines())
        print(f"  among {files:,} files, list takes {ours / theirs:.1f} times as long")


def committed(script: str, files: str = NEW_FILES) -> str:
    return f"git switch -q -c {BRANCH}; {script}; git add {files}; git commit -q -m 'Onboard {NEW}'"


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


def race_to_add(repo: Path, rivals: dict[str, str], rounds: int = 21) -> None:
    env = "--env prd" if (repo / fleet.CHART).exists() else f"--branch {BRANCH}"
    scripts = {"incubate": f"{INCUBATE} add {env} --cluster {NEW} --like {SIBLING} --no-render", **rivals}
    trees = {sh(repo, f"{RESET}; ({script}) >&2; git rev-parse {BRANCH}:") for script in scripts.values()}
    if len(trees) != 1:
        sys.exit("the rivals do not make the same commit")
    ours, *theirs = race(rounds, {name: (repo, script) for name, script in scripts.items()}, RESET)
    for name, other in zip(rivals, theirs, strict=True):
        print(f"  {name} takes {other / ours:.2f} times as long as incubate")


def add_small(scratch: Path) -> None:
    repo = fleet.create(scratch / "fleet", 12, 6)
    race_to_add(repo, {"cp, sed and git": by_hand(), "copier and git": by_copier(repo, scratch / "template")})


def add_large(scratch: Path) -> None:
    race_to_add(fleet.create(scratch / "fleet", 1000, 40), {"cp, sed and git": by_hand()})


def add_inferred(scratch: Path) -> None:
    copies = f"for old in apps/*/overlays/{SIBLING} clusters/{SIBLING}; do cp -r $old ${{old%/*}}/{NEW}; done"
    parent = f"cp bootstrap/{SIBLING}.yaml bootstrap/{NEW}.yaml"
    files = f"apps/*/overlays/{NEW}/* clusters/{NEW}/* bootstrap/{NEW}.yaml"
    rival = committed(f"{copies}; {parent}; sed -i s/{SIBLING}/{NEW}/g {files}", files)
    for clusters, apps, rounds in [(12, 6, 21), (1000, 40, 5)]:
        print(f"  among {clusters:,} clusters of {apps} apps")
        repo = fleet.of_overlays(scratch / str(clusters), clusters, apps)
        race_to_add(repo, {"cp, sed and git": rival}, rounds)


def builds(scratch: Path) -> None:
    """`add` and `diff` on a public fleet, beside the Kustomize runs that each makes, one on each core."""
    if not (clone := os.environ.get("INCUBATE_APPSTUDIO")):
        print("  skipped, since INCUBATE_APPSTUDIO is not set")
        return
    sibling, new = "kflux-prd-rh03", "kflux-prd-rh09"
    repo, copied = scratch / "fleet", scratch / "copied"
    sh(scratch, f"cp -r {clone} {repo}; git -C {repo} reset -q --hard")
    add = f"{INCUBATE} add --cluster {new} --like {sibling} --branch {BRANCH}"
    sh(repo, f"{add}; git worktree add -q --detach {copied} {BRANCH}")
    edit = f"sed -i 's/memory: 1Gi/memory: 2Gi/' components/pipeline-service/production/{sibling}/deploy.yaml"
    sh(repo, edit)
    for name, command in [("add", add), ("diff", f"{INCUBATE} diff")]:
        log = sh(repo, f"{RESET}; {command} --verbose 2>&1").splitlines()
        runs = [line.removeprefix("debug: run ") for line in log if "kustomize build " in line]
        (scratch / "runs").write_text("".join(f"{run} || :\n" for run in runs))
        alone = f"cd {copied}; xargs -d '\\n' -n 1 -P {os.cpu_count()} sh -c < ../runs > /dev/null"
        ours, theirs = race(5, {name: (repo, command), f"its {len(runs)} builds": (repo, alone)}, RESET)
        print(f"  {name} takes {ours / theirs:.2f} times as long")


def commands(repo: Path) -> dict[str, str]:
    env = "--env prd" if (repo / fleet.CHART).exists() else ""
    other = "k8s-north-prd-eu2"
    return {
        "list": "list",
        "check": "check --all",
        "compare": f"compare {SIBLING} {other}",
        "diff": "diff",
        "add": f"add {env} --cluster {NEW} --like {SIBLING} --no-render",
        "remove": f"remove {env} --cluster {other} --no-render --yes --dry-run",
        "app add": f"app add extra {env} --cluster '*' --no-render --dry-run",
        "app remove": f"app remove tool-1 {env} --cluster '*' --no-render --yes --dry-run",
    }


def with_extra_app(repo: Path) -> Path:
    """The sibling gets an app for the others to borrow, and an edit for `diff`."""
    if (repo / fleet.CHART).exists():
        entry = f"  - {{name: extra, namespace: extra, valuesDir: overrides/{SIBLING}/extra}}"
        folder, edited = f"overrides/{SIBLING}", SIBLING_FILES[1]
        sh(repo, f"cp -r {folder}/tool-3 {folder}/extra; echo '{entry}' >> {edited}")
    else:
        edited = f"clusters/{SIBLING}/tool-3.yaml"
        sh(repo, "mkdir -p apps/extra/overlays; cp -r apps/tool-3/base apps/extra")
        sh(repo, f"cp -r apps/tool-3/overlays/{SIBLING} apps/extra/overlays")
        sh(repo, f"sed s/tool-3/extra/ {edited} > clusters/{SIBLING}/extra.yaml")
    sh(repo, f"git add -A; git commit -qm Extra; sed -i 's/namespace: [dt][a-z0-9-]*/namespace: a/' {edited}")
    return repo


def growth(scratch: Path) -> None:
    sizes = {
        "clusters": [(100, 10, 0), (1000, 10, 0)],
        "apps": [(40, 20, 0), (40, 200, 0)],
        "files": [(40, 6, 50), (40, 6, 500)],
    }
    for layout, create in [("convention", fleet.create), ("inferred", fleet.of_overlays)]:
        for grown, pair in sizes.items():
            repos = [with_extra_app(create(scratch / f"{layout}{size}", *size)) for size in pair]
            for name, words in commands(repos[0]).items():
                command = f"{INCUBATE} {words}"
                rounds = [[seconds(repo, command, RESET) for repo in repos] for _ in range(5)]
                times, peaks = [statistics.median(of_repo) for of_repo in zip(*rounds, strict=True)], []
                for repo in repos:
                    sh(repo, RESET)
                    peaks.append(megabytes(repo, command))
                took = f"{times[1] / times[0]:.1f} times the time ({1000 * times[1]:.0f} ms)"
                held = f"{peaks[1] / peaks[0]:.1f} times the memory ({peaks[1]:.0f} MB)"
                print(f"  {layout}, ten times the {grown}, {name}: {took}, {held}", flush=True)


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
    reruns = []
    for name, runner in runners.items():
        sh(repo, f"{RESET}; {runner[1]}")
        reruns += race(5, {f"{name}, again": runner})
    print(f"  ten times the rows take {reruns[1] / reruns[0]:.1f} times as long to find in review")


def long_line(scratch: Path) -> None:
    runners = {}
    for panels in (300, 3000):
        repo = fleet.of_overlays(scratch / str(panels), 3, 2)
        for folder in (repo / "apps/tool-1/overlays").iterdir():
            query = f'rate(requests{{cluster="{folder.name}"}}[5m])'
            board = [{"id": panel, "title": f"Panel {panel}", "expr": query} for panel in range(panels)]
            (folder / "dashboard.json").write_text(json.dumps({"panels": board}))
        sh(repo, "git add -A; git commit -qm Dashboards")
        flags = f"--cluster {NEW} --like {SIBLING} --branch {BRANCH} --no-render"
        runners[f"{panels:,} panels"] = (repo, f"{INCUBATE} add {flags}")
    of_small, of_large = race(7, runners, RESET)
    print(f"  a line ten times as long takes {of_large / of_small:.1f} times as long")


BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "check": check,
    "since": since,
    "diff": diff,
    "list": listing,
    "add-small": add_small,
    "add-large": add_large,
    "add-inferred": add_inferred,
    "builds": builds,
    "batch": batch,
    "long-line": long_line,
    "growth": growth,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            config = Path(scratch, "gitconfig")
            config.write_text("[user]\nname = A\nemail = a@example.com\n")
            os.environ["GIT_CONFIG_GLOBAL"] = str(config)
            BENCHMARKS[name](Path(scratch))
