//! A copy holds no value that was made up, and none that belongs to the sibling's env.

use crate::support::shapes::{Shape, application, config_map};
use crate::support::{Dir, each};

/// A cluster `prd-NAME` for each pair of a name and a region, with that region and one of its zones.
fn in_regions(clusters: &[(&str, &str)]) -> Dir {
    let fleet = Dir::repository();
    for (name, region) in clusters {
        let (cluster, folder) = (format!("prd-{name}"), format!("manifests/prd-{name}"));
        let settings = format!(
            "{}  region: {region}\n  zone: {region}a\n",
            config_map("nodes", "us")
        );
        fleet.write(&format!("{folder}/nodes.yaml"), settings);
        let nodes = application(&fleet, &format!("nodes-{cluster}"), &folder, &cluster);
        fleet.write(&format!("clusters/{cluster}/nodes.yaml"), nodes);
    }
    fleet.commit();
    fleet
}

/// The region and the zone that `new` is given, and the values that are listed for review.
fn copied(fleet: &Dir, sibling: &str, new: &str) -> (Vec<String>, Vec<String>) {
    let report = fleet.json(
        0,
        &format!("add --cluster {new} --like {sibling} --branch {new}"),
    );
    let text = fleet.show(new, &format!("manifests/{new}/nodes.yaml"));
    let values = text
        .lines()
        .skip(6)
        .map(|line| line.split(": ").nth(1).unwrap().to_owned());
    (values.collect(), each(&report["findings"], "token"))
}

#[test]
fn a_region_in_the_name_is_renamed_whole() {
    let fleet =
        in_regions(&["eu-west-1", "us-east-1", "ap-south-1"].map(|region| (region, region)));
    for region in ["us-west-2", "eu-west-2", "ap-southeast-3"] {
        let (values, listed) = copied(&fleet, "prd-eu-west-1", &format!("prd-{region}"));
        assert_eq!(values, [region.to_owned(), format!("{region}a")]);
        assert_eq!(listed, [""; 0]);
    }
}

#[test]
fn a_zone_in_the_name_is_renamed_with_its_letter() {
    let fleet = in_regions(&[
        ("eu-west-1a", "eu-west-1"),
        ("us-east-1a", "us-east-1"),
        ("ap-south-1a", "ap-south-1"),
    ]);
    let (values, _) = copied(&fleet, "prd-eu-west-1a", "prd-us-west-2b");
    assert_eq!(values, ["us-west-2", "us-west-2b"]);
}

#[test]
fn a_region_that_the_new_name_does_not_tell_stays_and_is_listed() {
    let fleet = in_regions(&[
        ("eu", "eu-west-1"),
        ("us", "us-west-1"),
        ("ca", "ca-west-1"),
    ]);
    let (values, listed) = copied(&fleet, "prd-eu", "prd-ap");
    assert_eq!(values, ["eu-west-1", "eu-west-1a"]);
    assert!(listed.contains(&"eu-west-1".to_owned()), "{listed:?}");
}

#[test]
fn a_piece_of_the_name_is_not_renamed_around_its_number() {
    let fleet = in_regions(&["fr-par-1", "nl-ams-1", "pl-waw-1"].map(|region| (region, region)));
    let (values, listed) = copied(&fleet, "prd-fr-par-1", "prd-it-mil-2");
    assert_eq!(values, ["fr-par-1", "fr-par-1a"]);
    assert!(listed.contains(&"fr-par-1".to_owned()), "{listed:?}");
}

#[test]
fn a_copy_into_another_env_follows_its_branch_under_any_key() {
    let fleet = crate::support::fleets::team();
    for (env, branch) in [("stg", "develop"), ("prd", "main")] {
        fleet.switch(branch);
        for unit in ["north", "south", "west"] {
            let values = format!(
                "charts:\n  ref: {branch}\n  base: https://git.example.com/c?ref={branch}\nqueue: main\n"
            );
            fleet.write(
                &format!("overrides/k8s-{unit}-{env}-eu1/certs/values.yaml"),
                values,
            );
        }
        fleet.commit();
    }
    fleet.json(
        0,
        "add --env stg --cluster k8s-east-stg-eu1 --like k8s-north-prd-eu1 --branch new",
    );
    assert_eq!(
        fleet.show("new", "overrides/k8s-east-stg-eu1/certs/values.yaml"),
        "charts:\n  ref: develop\n  base: https://git.example.com/c?ref=develop\nqueue: main\n"
    );
}

fn save_as_utf16(fleet: &Dir, file: &str) {
    let text = format!("\u{feff}{}", fleet.read(file));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fleet.write(file, bytes).commit();
}

#[test]
fn a_manifest_in_utf16_is_renamed_and_a_shared_one_is_named() {
    let fleet = Shape::PlainFolders.fleet();
    save_as_utf16(&fleet, "clusters/north-1/dns.yaml");
    fleet.json(0, "add --cluster east-2 --like north-1 --branch new");
    assert_eq!(
        fleet.show("new", "clusters/east-2/dns.yaml"),
        application(&fleet, "dns-east-2", "manifests/dns/east-2", "east-2")
    );
    let fleet = Shape::ListGenerator.fleet();
    save_as_utf16(&fleet, "bootstrap/dns.yaml");
    for line in [
        "add --cluster east-2 --like north-1",
        "remove --cluster north-1 --yes",
    ] {
        fleet
            .run(line)
            .exits(1)
            .says("bootstrap/dns.yaml is not UTF-8");
    }
}
