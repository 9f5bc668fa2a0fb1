"""Generates fleets of any size: a team's, from the same files as the tests' team, and one of overlays."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "cli/support/team"
URL = "https://git.example.com/platform/fleet.git"
CHART = "generic-argo-apps-chart"
UNITS = ["north", "south", "west", "east", "hub"]


@dataclass(frozen=True)
class Env:
    name: str
    branch: str
    namespace: str
    folder: str | None


ENVS = [
    Env("prd", "main", "argocd-prd", "prd"),
    Env("stg", "develop", "argocd-dev", "infra"),
    Env("dev", "develop", "argocd-dev", "infra"),
    Env("int", "pre-prod", "argocd-shared-int", None),
]
BRANCHES = list(dict.fromkeys(env.branch for env in ENVS))


def filled(fixture: str, **slots: str) -> str:
    text = (FIXTURES / fixture).read_text()
    for slot, value in slots.items():
        text = text.replace(slot, value)
    return text


def extra(name: str, serial: int, index: int) -> str:
    """A file with one item for the review list."""
    address = f"10.{serial % 250}.{index // 250}.{index % 250 + 1}"
    metadata = f"metadata: {{name: extra-{index}}}"
    return f"apiVersion: v1\nkind: ConfigMap\n{metadata}\ndata:\n  owner: {name}\n  peer: {address}\n"


def cluster_files(serial: int, apps: list[str], extra_files: int) -> tuple[Env, dict[str, str]]:
    zone, place = divmod(serial, len(ENVS) * len(UNITS))
    env, unit = ENVS[place % len(ENVS)], UNITS[place // len(ENVS)]
    name = f"k8s-{unit}-{env.name}-eu{zone + 1}"
    slots = dict(CLUSTER=name, NAMESPACE=env.namespace, BRANCH=env.branch, ENV=env.name, REPOSITORY=URL)

    frame = filled("values.yaml", **slots, UNIT=unit).split("appSpec:")[0]
    entries = (
        f"  - name: {app}\n    namespace: {app}\n    chartDir: charts/{app}\n"
        f"    valuesDir: overrides/{name}/{app}\n"
        for app in apps
    )
    files = {
        f"values/{env.name}/incubator-infra-{name}-values.yaml": frame + "appSpec:\n" + "\n".join(entries)
    }
    if env.folder:
        files[f"incubator/{env.folder}/incubator-infra-{name}.yaml"] = filled("incubator.yaml", **slots)
    overrides = [
        f"owner: {name}\nzones:\n  - {unit}.{env.name}.example.net\n",
        f"gateway: 10.{serial // 250}.{serial % 250}.1:5140\n",
        f"auth:\n  clientId: 5e0b{serial:04x}-91c4-4d2a-8f36-2b7a90c1de44\n",
    ]
    for index, app in enumerate(apps):
        usual = f"# {app}\nreplicas: {1 + (serial + index) % 3}\nresources:\n  limits: {{memory: 256Mi}}\n"
        files[f"overrides/{name}/{app}/values.yaml"] = overrides[index] if index < len(overrides) else usual
    for index in range(extra_files):
        files[f"overrides/{name}/{apps[0]}/extra-{index}.yaml"] = extra(name, serial, index)
    return env, files


def create(root: Path, clusters: int, app_count: int, extra_files: int = 0) -> Path:
    """A fleet of the convention, with a chart of the team's own."""
    apps = [f"tool-{index}" for index in range(app_count)]
    shared = {f"{CHART}/templates/children.yaml": filled("children.yaml")}
    for chart in [CHART, *(f"charts/{app}" for app in apps)]:
        shared[f"{chart}/Chart.yaml"] = f"apiVersion: v2\nname: {Path(chart).name}\nversion: 1.0.0\n"
    trees = {branch: dict(shared) for branch in BRANCHES}
    for env in ENVS:
        for project in ["sre", "sec"]:
            text = filled("project.yaml", PROJECT=project, NAMESPACE=env.namespace)
            trees[env.branch][f"projects/{project}.yaml"] = text
    for serial in range(clusters):
        env, files = cluster_files(serial, apps, extra_files)
        trees[env.branch].update(files)
    return packed(root, trees)


def application(name: str, path: str, cluster: str) -> str:
    return f"""apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: "{URL}", targetRevision: main, path: {path}}}
  destination: {{name: {cluster}, namespace: default}}
"""


def of_overlays(root: Path, clusters: int, app_count: int, extra_files: int = 0) -> Path:
    """A fleet whose layout has to be inferred. Each app of each cluster has two files."""
    apps = [f"tool-{index}" for index in range(app_count)]
    tree = {}
    for app in apps:
        tree[f"apps/{app}/base/kustomization.yaml"] = "resources: [settings.yaml]\n"
        tree[f"apps/{app}/base/settings.yaml"] = extra("nobody", 0, 0)
    for serial in range(clusters):
        name = f"k8s-north-prd-eu{serial + 1}"
        tree[f"bootstrap/{name}.yaml"] = application(name, f"clusters/{name}", "in-cluster")
        for app in apps:
            overlay = f"apps/{app}/overlays/{name}"
            tree[f"clusters/{name}/{app}.yaml"] = application(f"{app}-{name}", overlay, name)
            tree[f"{overlay}/kustomization.yaml"] = f"resources: [../../base]\nnamePrefix: {name}-\n"
        for index in range(extra_files):
            tree[f"apps/{apps[0]}/overlays/{name}/extra-{index}.yaml"] = extra(name, serial, index)
    packed(root, {"main": tree})
    subprocess.run(["git", "remote", "add", "origin", URL], cwd=root, check=True)
    return root


def packed(root: Path, trees: dict[str, dict[str, str]]) -> Path:
    """A packed repository with `main` checked out, as after a clone."""
    stream = []
    for branch, tree in trees.items():
        stream.append(f"commit refs/heads/{branch}\ncommitter A <a@example.com> 1 +0000\ndata 0\n")
        stream.extend(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in tree.items())
    root.mkdir()
    load = "git init -qb main; git fast-import --quiet; git repack -adfq; git checkout -qf"
    subprocess.run(["sh", "-ec", load], cwd=root, check=True, input="".join(stream), text=True)
    return root
