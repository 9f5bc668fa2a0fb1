//! One decision is one item, the riskiest comes first, and its answer changes nothing else.

use super::{ADD, BRANCH, listed_for_east, on_east, on_every_cluster, on_north};
use crate::support::shapes::{self, Shape};
use crate::support::{each, fleets};

#[test]
fn an_allow_list_is_one_item_and_a_proxys_private_ranges_are_none() {
    let fleet = fleets::team();
    let addresses: String = (1..=25)
        .map(|serial| format!("  - 192.0.2.{serial}/32\n"))
        .collect();
    on_north(
        &fleet,
        "certs/values.yaml",
        &format!("allow:\n{addresses}noProxy: 10.0.0.0/8,192.168.4.0/24\n"),
    );
    assert_eq!(listed_for_east(fleet.commit()), ["192.0.2.1"]);
    fleet
        .run(&format!(
            "{ADD} --branch kept --without logs,scaler --strict --replace 192.0.2.1=192.0.2.1"
        ))
        .ok();
}

#[test]
fn an_owner_id_comes_first_even_if_every_cluster_shares_it() {
    let fleet = fleets::team();
    on_every_cluster(
        &fleet,
        "prd",
        "scaler/dns.yaml",
        ["txtOwnerId: platform\n"; 3],
    );
    let rules = each(&fleet.json(0, ADD)["findings"], "rule");
    assert_eq!(rules, ["review-owner", "review-address", "review-id"]);
}

#[test]
fn the_suggested_answer_spares_the_same_word_elsewhere() {
    let fleet = fleets::team();
    let texts = [
        "pager: otter\nmascot: the otter-club\n",
        "pager: heron\n",
        "pager: lynx\n",
    ];
    on_every_cluster(&fleet, "prd", "certs/values.yaml", texts);
    let add = format!("{ADD} --without logs,scaler");
    let hint = each(
        &fleet.json(0, &format!("{add} --dry-run"))["findings"],
        "hint",
    )
    .remove(0);
    let (_, answer) = hint.split_once("change it with ").unwrap();
    fleet
        .run(&format!("{add} {} --strict", answer.replace("NEW", "mole")))
        .ok();
    assert_eq!(
        on_east(&fleet, "certs/values.yaml"),
        "pager: mole\nmascot: the otter-club\n"
    );
    assert!(
        fleet
            .git(&format!("log -1 --format=%B {BRANCH}"))
            .contains("--value")
    );
}

#[test]
fn one_sibling_is_enough_to_list_its_identities() {
    let fleet = Shape::GitGenerator.fleet();
    fleet.git("rm -rq clusters/south-1");
    fleet.git("mv clusters/north-1 clusters/home");
    fleet
        .edit(
            "clusters/home/dns/settings.yaml",
            "north-1",
            "home\n  address: 192.0.2.7\n  folder: /home/app",
        )
        .commit();
    let report = fleet.json(0, "add --cluster cabin --like home");
    assert!(
        each(&report["findings"], "token").contains(&"192.0.2.7".to_owned()),
        "{report}"
    );
    let copy = fleet.show("onboard/cabin", "clusters/cabin/dns/settings.yaml");
    assert!(
        copy.contains("owner: cabin\n") && copy.contains("/home/app"),
        "{copy}"
    );
}

#[test]
fn a_catalog_answer_that_must_be_unique_is_checked_against_the_fleet() {
    let fleet = fleets::ours();
    let add = |cluster: &str, host: &str| {
        format!("add --env prd --cluster {cluster} --app grafana --set grafana.host={host}")
    };
    fleet.merged(&add("edge-1", "a.example.com"));
    assert_eq!(
        each(
            &fleet.json(0, &add("edge-2", "a.example.com"))["findings"],
            "rule"
        ),
        ["answer-taken"]
    );
    assert_eq!(
        each(
            &fleet.json(0, &add("edge-3", "b.example.com"))["findings"],
            "rule"
        ),
        [""; 0]
    );
}

#[test]
fn an_answer_leaves_the_names_of_files_alone() {
    let fleet = Shape::GitGenerator.fleet();
    fleet.write(
        "clusters/north-1/dns/vault.example.com.yaml",
        shapes::config_map("vault", "https://vault.example.com"),
    );
    fleet.write(
        "clusters/north-1/dns/kustomization.yaml",
        shapes::kustomization(&["settings.yaml", "vault.example.com.yaml"]),
    );
    let add = "add --cluster east-2 --like north-1";
    let hint = each(
        &fleet.commit().json(0, &format!("{add} --dry-run"))["findings"],
        "hint",
    )
    .remove(0);
    let (_, answer) = hint.split_once("change it with ").unwrap();
    fleet
        .run(&format!(
            "{add} {} --strict",
            answer.replace("NEW", "vault.example.org")
        ))
        .ok();
}

#[test]
fn the_new_clusters_own_env_is_no_leftover_of_the_siblings_name() {
    let fleet = fleets::ours();
    for env in ["prd", "admin"] {
        fleet.merged(&format!("add --env {env} --cluster shop-{env}-eu1"));
    }
    fleet
        .run("add --env prd --cluster edge-1 --like shop-prd-eu1 --strict")
        .ok();
}

#[test]
fn a_load_balancers_address_is_an_item_even_if_all_clusters_refer_to_it() {
    let fleet = Shape::GitGenerator.fleet();
    let resolver = "resolver: 192.0.2.53\n";
    for cluster in shapes::CLUSTERS {
        fleet.write(&format!("clusters/{cluster}/logs/values.yaml"), resolver);
    }
    let tokens = || {
        let add = "add --cluster east-2 --like north-1 --dry-run";
        each(&fleet.commit().json(0, add)["findings"], "token")
    };
    assert_eq!(tokens(), [""; 0]);
    fleet.write(
        "clusters/north-1/dns/values.yaml",
        "service: {loadBalancerIP: 192.0.2.53}\n",
    );
    assert_eq!(tokens(), ["192.0.2.53"]);
}
