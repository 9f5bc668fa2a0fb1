//! The rules on what `add` copies.

use super::Change::{All, Edit, Flags, Nothing, Sh, With, Write};
use super::{Case, Change, Table, hinted, mended};
use crate::support::Dir;
use crate::support::fleets::{self, NORTH_PARENT};
use crate::support::shapes::Shape;

const DNS: &str = "clusters/north-1/dns/settings.yaml";

/// North's ConfigMap gets the line, which the flags then answer.
macro_rules! answered {
    ($rule:literal, $line:literal, $flags:literal) => {{
        const FAULT: Change = Edit(DNS, "  owner:", concat!("  ", $line, "\n  owner:"));
        mended($rule, FAULT, All(&[FAULT, Flags($flags)]))
    }};
}

fn with_pagers(fleet: &Dir) {
    fleet.edit(DNS, "  owner:", "  pager: team-41\n  owner:");
    fleet.edit(
        &DNS.replace("north", "south"),
        "  owner:",
        "  pager: team-17\n  owner:",
    );
}

const GATEWAY: Change = Edit(DNS, "  owner:", "  gateway: 192.0.2.7\n  owner:");

const OWN_SERVER: Change = Edit(
    "clusters/north-1/dns.yaml",
    "name: \"north-1\"",
    "server: https://api.north-1.example.com:6443",
);

#[rustfmt::skip]
const COPIED: &[Case] = &[
    answered!("review-owner", "txtOwnerId: platform", "--replace platform=east-2"),
    answered!("review-address", "gateway: 192.0.2.7", "--set gateway=192.0.2.8"),
    answered!("review-host", "vault: vault.heron.example.com", "--set vault=vault.otter.example.com"),
    answered!("review-id", "clientId: portal-4471", "--set clientId=portal-4472"),
    answered!("review-secret", "password: hush", "--value \"clusters/east-2/dns/settings.yaml:data.password=$PASSWORD\""),
    answered!("review-env", "targetRevision: try/new-dns", "--replace try/new-dns=main"),
    answered!("review-name", "peer: south-1", "--replace south-1=north-1"),
    mended("review-word", With(with_pagers), All(&[With(with_pagers), Flags("--set pager=team-9")])),
    mended("answer-shape", All(&[GATEWAY, Flags("--replace 192.0.2.7=TODO")]), All(&[GATEWAY, Flags("--replace 192.0.2.7=192.0.2.8")])),
    hinted("secret-not-copied", Write("clusters/north-1/dns/login.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n"), Write("clusters/north-1/dns/login.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: login}\n")),
    hinted("shared-file", Write("alerts/pagers.csv", "north-1,platform\n"), Write("alerts/pagers.csv", "north-11,platform\n")),
];

#[rustfmt::skip]
const IN_FOLDERS: &[Case] = &[
    mended("review-destination", OWN_SERVER, All(&[OWN_SERVER, Flags("--destination https://api.east-2.example.com:6443")])),
];

#[rustfmt::skip]
const LISTED: &[Case] = &[
    hinted("entry-not-copied", All(&[
        Edit("bootstrap/dns.yaml", "cluster: north-1", "cluster: &first north-1"),
        Write(".incubate/config.yaml", "version: 1\nrules: {file-unread: off}\n"),
    ]), Nothing),
];

const GRAFANA: Change = Flags("--app grafana --set grafana.host=grafana.example.com");

#[rustfmt::skip]
const FROM_THE_CATALOG: &[Case] = &[
    mended("name-suggests-env", Flags("--cluster edge-stg-2"), Flags("--cluster edge-prd-2")),
    mended("answer-taken", All(&[Flags("--cluster edge-2"), GRAFANA]), Flags("--cluster edge-2 --app grafana --set grafana.host=edge-2.example.com")),
];

#[rustfmt::skip]
const ON_A_TEAMS_CHART: &[Case] = &[
    hinted("parent-differs", Edit(NORTH_PARENT, "spec:\n", "spec:\n  syncPolicy: {automated: {}}\n"), Sh("echo '# Ours.' >> $P")),
];

fn with_grafana() -> Dir {
    fleets::ours()
        .merged(
            "add --env prd --cluster edge-1 --app grafana --set grafana.host=grafana.example.com",
        )
        .clone()
}

const ADD: &str = "add --cluster east-2 --like north-1 --dry-run";

pub const TABLES: &[Table] = &[
    Table {
        fleet: || Shape::GitGenerator.fleet(),
        command: ADD,
        cases: COPIED,
    },
    Table {
        fleet: || Shape::PlainFolders.fleet(),
        command: ADD,
        cases: IN_FOLDERS,
    },
    Table {
        fleet: || Shape::ListGenerator.fleet(),
        command: ADD,
        cases: LISTED,
    },
    Table {
        fleet: with_grafana,
        command: "add --dry-run --env prd",
        cases: FROM_THE_CATALOG,
    },
    Table {
        fleet: fleets::team,
        command: "add --env prd --cluster k8s-east-prd-eu1 --like k8s-north-prd-eu1 --without logs,scaler --dry-run",
        cases: ON_A_TEAMS_CHART,
    },
];
