//! What holds of the planners in every layout.

use itertools::Itertools;

use super::fixture::{self, SHAPES, Shape, cluster, copy, texts, with};
use super::{app, remove};
use crate::argo::Build;
use crate::copy::FleetCache;
use crate::files::Change;
use crate::plan::Plan;
use crate::request::Inputs;

#[test]
fn a_copy_runs_the_siblings_apps_and_never_names_it() {
    for shape in SHAPES {
        let fleet = shape.fleet();
        for (without, apps) in [(&[][..], &["dns", "web"][..]), (&["dns"], &["web"])] {
            let after = with(&fleet, &copy(&fleet, "west-3", without).changes);
            assert_eq!(cluster(&after, "west-3").apps(), apps, "{shape:?}");
            let own = texts(&after)
                .into_iter()
                .filter(|(file, _)| file.contains("west-3"))
                .collect_vec();
            assert!(!own.is_empty(), "{shape:?}");
            assert!(
                own.iter().all(|(_, text)| !text.contains("north-1")),
                "{shape:?}: {own:?}"
            );
        }
    }
}

#[test]
fn removing_a_copy_gives_back_the_tree() {
    for shape in SHAPES {
        let fleet = shape.fleet();
        let added = with(&fleet, &copy(&fleet, "west-3", &[]).changes);
        let removal = remove::cluster(cluster(&added, "west-3"), Build::Nothing).unwrap();
        assert_eq!(
            texts(&with(&added, &removal.changes)),
            texts(&fleet),
            "{shape:?}"
        );
    }
}

#[test]
fn an_app_that_is_removed_can_be_borrowed_back() {
    for shape in SHAPES {
        let fleet = shape.fleet();
        let removal = remove::app(&[cluster(&fleet, "south-2")], "web", Build::Nothing).unwrap();
        let fewer = with(&fleet, &removal.changes);
        assert_eq!(cluster(&fewer, "south-2").apps(), ["dns"], "{shape:?}");
        assert_eq!(
            cluster(&fewer, "north-1").apps(),
            ["dns", "web"],
            "{shape:?}"
        );
        let (cache, inputs) = (FleetCache::new(&fewer, Build::Nothing), Inputs::default());
        let plan = app::add(
            &cache,
            &[cluster(&fewer, "south-2")],
            "web",
            Some("north-1"),
            &inputs,
        )
        .unwrap();
        assert_eq!(
            texts(&with(&fewer, &plan.changes)),
            texts(&fleet),
            "{shape:?}"
        );
    }
}

#[test]
fn a_copy_is_entered_where_a_shared_file_lists_the_sibling() {
    for (shape, main_file) in [
        (Shape::Convention, "incubator/prd/incubator-infra-NAME.yaml"),
        (Shape::OwnChart, "roots/NAME.yaml"),
        (Shape::Overlays, "roots/NAME.yaml"),
    ] {
        let listing = |names: &[&str]| {
            let lines = names
                .iter()
                .map(|name| format!("  - ../{}\n", main_file.replace("NAME", name)));
            format!("resources:\n{}", lines.format(""))
        };
        let file = "all/kustomization.yaml";
        let fleet = with(
            &shape.fleet(),
            &[Change::text(file, &listing(&fixture::CLUSTERS))],
        );
        let after = with(&fleet, &copy(&fleet, "west-3", &[]).changes);
        assert_eq!(
            *after.branches[0].index.text(file),
            listing(&["north-1", "west-3", "south-2"]),
            "{shape:?}"
        );
    }
}

#[test]
fn an_element_is_for_the_cluster_that_it_says_and_not_for_one_that_it_mentions() {
    let set = |elements: &[&str]| {
        let elements = elements
            .iter()
            .map(|element| format!("          - {element}\n"))
            .join("");
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: probe}}\n\
             spec:\n  generators:\n    - list:\n        elements:\n{elements}"
        )
    };
    let others = [
        "{cluster: north-1-dr}",
        "{cluster: legacy, peer: north-1}",
        "{cluster: south-2, peer: north-1}",
    ];
    let with_own = |own: &[&str]| set(&[own, &others].concat());
    let (north, west) = (
        "{cluster: north-1, peer: south-2}",
        "{cluster: west-3, peer: south-2}",
    );
    for shape in SHAPES {
        let fleet = with(
            &shape.fleet(),
            &[Change::text("shared/probe.yaml", &with_own(&[north]))],
        );
        let after = |plan: Plan| {
            with(&fleet, &plan.changes).branches[0]
                .index
                .text("shared/probe.yaml")
                .to_string()
        };
        assert_eq!(
            after(copy(&fleet, "west-3", &[])),
            with_own(&[north, west]),
            "{shape:?}"
        );
        let removal = remove::cluster(cluster(&fleet, "north-1"), Build::Nothing).unwrap();
        assert_eq!(after(removal), with_own(&[]), "{shape:?}");
    }
}

#[test]
fn a_cluster_that_borrows_the_siblings_workload_does_not_get_the_copys_too() {
    let (theirs, lent) = (
        "apps/dns/overlays/south-2/kustomization.yaml",
        "clusters/north-1/quota.yaml",
    );
    let borrowing = format!("resources:\n  - ../../base\n  - ../../../../{lent}\n");
    let planted = [
        Change::text(theirs, &borrowing),
        Change::text(lent, &fixture::config_map("quota")),
    ];
    let fleet = with(&Shape::Overlays.fleet(), &planted);
    let after = with(&fleet, &copy(&fleet, "west-3", &[]).changes);
    assert!(
        after.branches[0]
            .files
            .has_file("clusters/west-3/quota.yaml")
    );
    assert_eq!(*after.branches[0].index.text(theirs), borrowing);
}
