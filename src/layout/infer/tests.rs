//! An invented fleet for each witness and each rule. Without that one, the fleet is misread.

use itertools::Itertools;

use super::*;
use crate::files::Files;
use crate::index::Index;
use crate::path;

#[derive(Default)]
struct Fleet(Vec<(String, String)>);

fn fleet() -> Fleet {
    Fleet::default()
}

/// Each path that `{a,b}` makes of `glob`, with the name that fills its first pair of braces.
fn expanded(glob: &str) -> Vec<(String, String)> {
    let Some((before, (names, after))) = glob
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![(glob.to_owned(), String::new())];
    };
    let pairs = names.split(',').cartesian_product(expanded(after));
    pairs
        .map(|(name, (rest, _))| (format!("{before}{name}{rest}"), name.to_owned()))
        .collect()
}

fn application(name: &str, path: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\n\
         spec:\n  source: {{path: {path}}}\n  destination: {{{destination}}}\n"
    )
}

impl Fleet {
    /// In `text`, `%` is the first name in the path, `@` the file's stem, and `#` a number of its own.
    fn with(mut self, glob: &str, text: &str) -> Self {
        for (file, name) in expanded(glob) {
            let text = text.replace('%', &name).replace('@', path::stem(&file));
            self.0
                .push((file, text.replace('#', &self.0.len().to_string())));
        }
        self
    }

    fn alike(self, glob: &str) -> Self {
        self.with(glob, "replicas: 1\n")
    }

    fn unlike(self, glob: &str) -> Self {
        self.with(glob, "key#: 1\n")
    }

    /// Applications that are named after their files, and deploy to Argo CD's own cluster.
    fn applications(self, glob: &str) -> Self {
        self.with(glob, &application("'@'", "charts/@", "name: in-cluster"))
    }

    fn declaring(self, names: &str) -> Self {
        let destinations = names
            .split(',')
            .map(|name| format!("{{name: {name}}}"))
            .join(", ");
        let project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: all}";
        self.with(
            "project.yaml",
            &format!("{project}\nspec: {{destinations: [{destinations}]}}\n"),
        )
    }

    /// An ApplicationSet with these elements, which deploys to their `site`.
    fn listing(self, file: &str, elements: &str) -> Self {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: dns}}\nspec:\n  \
             generators: [{{list: {{elements: [{elements}]}}}}]\n  \
             template: {{metadata: {{name: 'dns-{{{{site}}}}'}}, spec: {{destination: {{name: '{{{{site}}}}'}}}}}}\n"
        );
        self.with(file, &set)
    }

    fn on_branch(&self, name: &str) -> BranchTree {
        BranchTree {
            name: name.to_owned(),
            index: Index::new(Files::of_texts(self.0.clone())),
        }
    }

    /// The names that are found from `example`, with a `?` after them if that is not certain.
    fn read_from(&self, example: Option<&str>) -> String {
        let branch = self.on_branch("main");
        let clusters = Survey::of(&branch, example).unwrap().clusters;
        let is_doubtful = !clusters.is_certain() && !clusters.names().is_empty();
        clusters.names().iter().join(" ") + if is_doubtful { "?" } else { "" }
    }

    fn settings(&self) -> String {
        infer(&self.on_branch("main"), &[], None)
            .unwrap()
            .settings
            .unwrap()
    }
}

/// Each row is a test: a fleet, perhaps an example, and the clusters that it has.
macro_rules! fleets {
    ($($name:ident: $fleet:expr $(, like $example:literal)? => $clusters:literal;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!($fleet.read_from(None$(.or(Some($example)))?), $clusters);
        }
    )*};
}

mod witnesses {
    use super::*;

    fleets! {
        a_manifest_declares_the_names: fleet().alike("kube/{red,blue}/a.yaml").declaring("red,blue") => "blue red";
        each_folder_goes_to_a_server_of_its_own: fleet()
            .alike("kube/{red,blue}/a.yaml")
            .with("argo/to{red,blue}.yaml", &application("'@'", "kube/%", "server: https://192.0.2.#"))
            => "blue red";
        each_holds_applications: fleet().applications("{red,blue}/{dns,logs}.yaml") => "blue red";
        each_is_a_chart_that_makes_applications: fleet()
            .alike("roles/{red,blue}/Chart.yaml")
            .with("roles/{red,blue}/templates/all.yaml", &application("{{ .name }}", "charts", ""))
            => "blue red";
        apps_are_no_clusters: fleet().alike("envs/{dns,logs}/a.yaml").applications("argo/{dns,logs}.yaml") => "";
        the_folder_is_named_for_clusters: fleet().alike("clusters/{red,blue}/a.yaml") => "blue red";
        the_folder_is_named_for_envs: fleet().alike("envs/{red,blue}/a.yaml") => "blue red";
        they_are_values_files: fleet().alike("dns/values-{red,blue}.yaml") => "blue red?";
        they_build_on_a_base: fleet()
            .alike("{dns,logs}/base/a.yaml")
            .with("{dns,logs}/{red,blue}/kustomization.yaml", "resources: [../base]\n")
            => "blue red";
        envs_give_way_to_clusters: fleet().alike("clusters/{red,blue}/a.yaml").alike("{dns,logs}/envs/{dev,prod}/a.yaml") => "blue red";
        numbered_files_are_no_clusters: fleet().alike("jobs/job{1,2,3,4}.yaml") => "";
        the_names_recur: fleet().alike("{dns,logs}/overlays/{red,blue}/a.yaml") => "blue red";
        the_names_look_like_clusters: fleet().alike("kube/{dev,prod}/a.yaml") => "dev prod?";
        there_are_several: fleet().alike("dns/values-{red,blue,pink,grey,teal}.yaml") => "blue grey pink red teal";
        likeness_alone_makes_no_clusters: fleet().alike("kube/{red,blue,pink,grey,teal}/a.yaml") => "";
        unlike_files_leave_doubt: fleet().unlike("envs/{red,blue}/a.yaml") => "blue red?";
        terraform_has_no_clusters: fleet().alike("tf/envs/{dev,prod}/{main.tf,vars.yaml}") => "";
    }
}

mod holes {
    use super::*;

    fleets! {
        names_stand_behind_two_prefixes: fleet().applications("apps_{red,blue}/{dns,logs}.yaml").alike("metal_{red,blue}/a.yaml") => "blue red";
        four_alike_folders_are_four_clusters: fleet().alike("clusters/{eu,us}-{dev,prod}/a.yaml") => "eu-dev eu-prod us-dev us-prod";
        a_file_ends_in_an_env: fleet().alike("envs/{dns,logs}-{dev,prod}.yaml") => "dev prod";
        only_folders_with_applications_count_where_no_word_tells: fleet()
            .applications("{red,blue}/{dns,logs}.yaml").alike("scripts/a.yaml") => "blue red";
        a_group_holds_what_looks_like_clusters: fleet().alike("clusters/{dev,prod}/{eu-1,us-1}/a.yaml") => "eu-1 us-1";
        a_group_holds_declared_clusters: fleet().alike("clusters/{dev,prod}/{red,blue}/a.yaml").declaring("red,blue")
            .applications("clusters/{dev,prod}/{dns,logs}.yaml") => "blue red";
        a_word_beside_declared_clusters_is_one: fleet().applications("clusters/eu/{red,blue,infra}/{dns,logs}.yaml").declaring("red,blue") => "blue infra red";
        a_group_holds_roots: fleet()
            .applications("clusters/{dev,prod}/worker/dns.yaml")
            .with("clusters/{dev,prod}/worker/root.yaml", &application("root", "clusters/%/worker", ""))
            => "worker";
        each_account_has_its_clusters: fleet()
            .applications("aws/111/clusters/red/{dns,logs}.yaml")
            .applications("aws/222/clusters/blue/{dns,logs}.yaml")
            => "blue red";
        one_folder_of_a_family_may_stand_alone: fleet()
            .applications("argo/{red,blue}/{dns,logs}.yaml").unlike("src/{one,two}/a.yaml") => "blue red";
    }

    #[test]
    fn namesakes_in_two_accounts_get_those_as_their_envs() {
        let settings = fleet()
            .applications("aws/{111,222}/clusters/red/{dns,logs}.yaml")
            .settings();
        assert!(
            settings.contains("envs:\n  \"111\": {}\n  \"222\": {}\n"),
            "{settings}"
        );
        assert!(
            settings.contains("- \"aws/{env}/clusters/{cluster}\"\n"),
            "{settings}"
        );
    }

    #[test]
    fn a_folder_of_clusters_in_each_app_makes_no_namesakes() {
        let settings = fleet()
            .alike("apps/{dns,logs}/clusters/{red,blue}/a.yaml")
            .settings();
        assert!(!settings.contains("envs:"), "{settings}");
        assert!(
            settings.contains("- \"apps/{app}/clusters/{cluster}\"\n"),
            "{settings}"
        );
    }

    #[test]
    fn a_plain_name_counts_elsewhere_if_little_else_stands_in_its_place() {
        let clusters = || fleet().alike("clusters/{red,blue}/a.yaml");
        assert!(
            clusters()
                .alike("keys/{red,blue}.yaml")
                .settings()
                .contains("keys/{cluster}.yaml")
        );
        let beside_others = clusters()
            .unlike("{red,blue,pink,grey,teal}/a.yaml")
            .settings();
        assert!(beside_others.contains("- \"{cluster}\""), "{beside_others}");
        assert!(
            !clusters()
                .alike("themes/{red,blue,pink,grey,teal}.yaml")
                .settings()
                .contains("themes")
        );
    }
}

mod members {
    use super::*;

    fn clusters() -> Fleet {
        fleet().alike("clusters/{red,blue}/a.yaml")
    }

    fn values() -> Fleet {
        fleet().alike("{a,b,c,d,e,f,g,h}/values-{red,blue}.yaml")
    }

    fleets! {
        a_variant_of_one_app_is_no_cluster: values().alike("a/values-tls.yaml") => "blue red";
        an_env_of_one_app_is_a_cluster: values().alike("a/values-qa.yaml") => "blue qa red";
        a_rare_near_name_is_no_cluster: values().alike("{a,b}/values-red-sim.yaml") => "blue red";
        a_name_recurs_beside_the_clusters: clusters().alike("{dns,logs}/overlays/{red,blue,pink}/a.yaml") => "blue pink red";
        one_app_has_them_all_and_more: fleet().applications("hub/clusters/{red,blue,pink}/{dns,logs}.yaml").alike("dns/overlays/{red,blue,pink,grey,teal,local}/a.yaml") => "blue grey pink red teal";
        a_second_base_recurs_too: clusters().alike("{dns,logs}/overlays/{red,blue,empty-base}/a.yaml") => "blue red";
        a_declared_name_stands_beside_them: fleet()
            .applications("clusters/{red,blue}/{dns,logs}.yaml").alike("kube/{red,blue,pink}/a.yaml").declaring("red,blue,pink")
            => "blue pink red";
        a_second_folder_of_clusters_has_more: fleet()
            .applications("clusters/{red,blue}/{dns,logs}.yaml").alike("kube/hub/clusters/{red,blue,pink}/a.yaml")
            => "blue pink red";
        an_env_above_clusters_is_none: fleet()
            .alike("{dns,logs}/overlays/{dev,prod}/kustomization.yaml")
            .alike("{dns,logs}/overlays/prod/{red,blue}/a.yaml")
            .alike("{mail,web}/overlays/prod/a.yaml")
            .declaring("red,blue")
            => "blue dev red";
        a_spare_copy_is_none: clusters().alike("clusters/red-old/a.yaml") => "blue red";
        a_skeleton_is_none: clusters().alike("clusters/{_template,cluster-template}/a.yaml") => "blue red";
        examples_are_clusters_if_there_are_no_others: fleet().alike("clusters/example-{1,2}/a.yaml") => "example-1 example-2";
        a_library_is_none: fleet()
            .with("clusters/{red,blue}/kustomization.yaml", "resources: [../lib/dns]\n").alike("clusters/lib/dns/a.yaml")
            => "blue red";
        a_folder_of_secrets_is_none: clusters().alike("clusters/cluster-secrets/keys.yaml") => "blue red";
        base_is_one_if_it_names_itself: fleet().with("envs/values-{red,blue,base}.yaml", "name: %\n") => "base blue red";
        base_is_none_if_it_does_not: fleet().alike("envs/values-{red,blue,base}.yaml") => "blue red";
        common_is_none_if_few_holes_have_it: values().with("argo/values-{red,blue,common}.yaml", "name: %\n") => "blue red";
        a_list_adds_a_cluster_without_files: clusters().listing("set.yaml", "{site: red}, {site: pink}") => "blue pink red";
        a_list_of_something_else_adds_none: clusters()
            .listing("set.yaml", "{site: red}, {site: pink}, {site: grey}") => "blue red";
    }
}

mod doubt {
    use super::*;

    fleets! {
        two_readings_are_about_as_good: fleet().alike("a/clusters/{red,blue}/a.yaml").alike("b/c/sites/{pink,teal}/a.yaml") => "blue red?";
        the_applications_speak_for_another_reading: fleet()
            .alike("clusters/{eu-1,eu-2}/a.yaml").applications("argo/{red,blue}/{dns,logs}.yaml") => "eu-1 eu-2?";
        the_lists_deploy_to_other_names: fleet()
            .alike("{dns,logs}/overlays/{dev,prod}/a.yaml")
            .listing("set.yaml", "{site: red}, {site: blue}, {site: pink}")
            => "blue pink red?";
        the_ends_of_a_few_names_are_no_rival: fleet()
            .alike("envs/values-{red,blue,pink,shop-dev,shop-prod}.yaml") => "blue pink red shop-dev shop-prod";
    }
}

mod one_name {
    use super::*;

    fn overlays() -> Fleet {
        fleet().alike("apps/{dns,logs}/overlays/{north-1,south-1}/a.yaml")
    }

    fleets! {
        the_others_are_those_with_alike_files: fleet().alike("{red,blue}/a.yaml").unlike("lint/a.yaml"), like "red" => "blue red";
        one_shared_path_does_not_make_them_alike: fleet()
            .alike("{red,blue}/{a,b,c}.yaml").alike("lint/{a,x,y}.yaml"), like "red" => "blue red";
        it_may_be_any_word: fleet().alike("kube/{docs,base}/a.yaml"), like "base" => "base";
        it_may_stand_behind_a_prefix: fleet().alike("apps_{red,blue}/a.yaml"), like "red" => "blue red";
        it_may_stand_under_any_key_of_a_list: fleet().listing("set.yaml", "{zone: red}, {zone: blue}"), like "red" => "blue red";
        it_joins_the_clusters_that_were_certain: overlays().unlike("edge/red/a.yaml"), like "red" => "north-1 red south-1";
        it_displaces_envs_that_were_its_rival: fleet()
            .alike("{dns,logs}/envs/{dev,prod}/a.yaml").applications("argo/{red,blue}/{dns,logs}.yaml"), like "red" => "blue red";
        it_displaces_the_folders_above_it: fleet()
            .alike("clusters/{dev,prod}/{red,blue}/a.yaml"), like "clusters/prod/red" => "blue red";
        the_name_of_an_app_is_a_slip: overlays().applications("argo/dns.yaml"), like "dns" => "north-1 south-1";
        a_part_of_a_name_is_a_slip: overlays(), like "north" => "north-1 south-1";
    }
}

mod branches {
    use super::*;

    fn following(revision: &str, clusters: &str) -> Fleet {
        let source = format!("charts/@, targetRevision: {revision}");
        fleet().with(
            &format!("clusters/{{{clusters}}}/{{dns,logs}}.yaml"),
            &application("'@'", &source, ""),
        )
    }

    fn envs_with(others: &[(&str, Fleet)]) -> String {
        let others = others
            .iter()
            .map(|(name, fleet)| fleet.on_branch(name))
            .collect_vec();
        let inference = infer(
            &following("main", "a-prd,b-prd").on_branch("main"),
            &others,
            None,
        );
        let settings = inference.unwrap().settings.unwrap();
        let envs = settings.lines().skip_while(|line| *line != "envs:").skip(1);
        envs.take_while(|line| !line.is_empty())
            .map(str::trim)
            .join(", ")
    }

    #[test]
    fn a_branch_that_follows_itself_and_has_clusters_is_an_envs() {
        assert_eq!(
            envs_with(&[("develop", following("develop", "a-stg"))]),
            "prd: {}, stg: {branch: develop}"
        );
        assert_eq!(
            envs_with(&[("edge-2", following("edge-2", "red"))]),
            "edge-2: {branch: edge-2}, main: {}"
        );
    }

    #[test]
    fn a_working_branch_is_not() {
        assert_eq!(
            envs_with(&[("more", following("main", "a-prd,b-prd,a-stg"))]),
            ""
        );
        assert_eq!(
            envs_with(&[("trial", following("trial", "a-prd,b-prd"))]),
            ""
        );
        assert_eq!(
            envs_with(&[(
                "try-qa",
                following("main", "a-prd,b-prd")
                    .with("clusters/red/dns.yaml", "targetRevision: try-qa\n")
            )]),
            ""
        );
        let cut_from_develop = [
            ("a-fix", following("a-fix", "a-stg")),
            ("develop", following("develop", "a-stg")),
        ];
        assert_eq!(
            envs_with(&cut_from_develop),
            "prd: {}, stg: {branch: develop}"
        );
    }
}
