//! Finds copied text that is particular to the sibling. What the other clusters have in its place
//! decides. Where too few have anything, its shape does, and last the words of its key.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexSet;
use itertools::Itertools;

use super::copied_text::CopiedText;
use super::renaming::Doubt;
use crate::app_list::is_revision_key;
use crate::compare::identity::{self, QUORUM};
use crate::compare::leaves::{self, Leaf};
use crate::compare::tokens::{self, Found, Token};
use crate::compare::{CLAIM_KEYS, NormalizedSet, Normalizer, PeerFile, parts};
use crate::finding::ClaimKind;
use crate::index::is_distinctive;
use crate::layout::{self, RevisionKind};
use crate::rules::{Rule, copied};
use crate::{path, text};

pub struct ReviewItem {
    pub doubt: Doubt,
    /// What other clusters have in its place.
    pub others: IndexSet<String>,
    /// The values that it was found in.
    pub leaves: Vec<Leaf>,
    /// The other addresses of the same list, which are one decision with it.
    pub companions: Vec<String>,
    pub claim: Option<ClaimKind>,
    /// The name that the settings give it.
    pub name: Option<String>,
    /// The file and the value to which it is confined.
    pub only_place: Option<(String, std::ops::Range<usize>)>,
}

impl From<Doubt> for ReviewItem {
    fn from(doubt: Doubt) -> Self {
        Self {
            doubt,
            others: IndexSet::new(),
            leaves: Vec::new(),
            companions: Vec::new(),
            claim: None,
            name: None,
            only_place: None,
        }
    }
}

impl ReviewItem {
    pub fn new(token: &str, rule: &'static Rule, why: String) -> Self {
        Doubt {
            token: token.to_owned(),
            rule,
            why,
            suggestion: None,
        }
        .into()
    }

    fn found_in(
        mut self,
        leaf: Option<&Leaf>,
        others: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        const MOST_OTHERS: usize = 8;
        let others = others
            .into_iter()
            .map(Into::into)
            .filter(|other| *other != self.doubt.token);
        self.others = others.take(MOST_OTHERS).collect();
        self.leaves.extend(leaf.cloned());
        self
    }
}

/// What stands between the pieces of a value such as `project:region:database`.
const JOINTS: [char; 3] = [':', ',', ';'];

type Counterparts = Vec<Option<Arc<PeerFile>>>;

/// The items of `copy`, which is one of `copies`.
pub fn of(copy: &CopiedText<'_>, copies: &[CopiedText<'_>]) -> Vec<ReviewItem> {
    let name_map = &copy.name_map;
    let finder = ItemFinder {
        copy,
        copies,
        original: PeerFile::new(
            copy.original.clone(),
            Arc::new(Normalizer::of(name_map.sibling.id())),
        ),
        normalizer: Normalizer::of(&name_map.target.id),
        counterparts: LazyCell::new(Box::new(|| copy.counterparts())),
    };
    [
        finder.identities(),
        finder.whole_values(),
        finder.other_clusters(),
        finder.sibling_itself(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

struct ItemFinder<'f, 'a> {
    copy: &'f CopiedText<'a>,
    copies: &'f [CopiedText<'a>],
    original: Arc<PeerFile>,
    /// Those of the new cluster.
    normalizer: Normalizer,
    counterparts: LazyCell<Counterparts, Box<dyn FnOnce() -> Counterparts + 'f>>,
}

/// What one other cluster has at the address of a leaf.
struct Theirs<'f> {
    peer: usize,
    file: &'f PeerFile,
    leaves: &'f [Leaf],
}

impl ItemFinder<'_, '_> {
    fn sibling(&self) -> &str {
        &self.copy.name_map.sibling.id().name
    }

    fn is_in_new_env(&self, peer: usize) -> bool {
        self.copy.name_map.peers[peer].name.id.env == self.copy.name_map.target.id.env
    }

    fn beside(&self, leaf: &Leaf) -> impl Iterator<Item = Theirs<'_>> {
        let address = self.normalizer.without_name(&leaf.position.address);
        let files = self
            .counterparts
            .iter()
            .enumerate()
            .filter_map(|(peer, file)| Some((peer, file.as_deref()?)));
        files
            .map(move |(peer, file)| Theirs {
                peer,
                file,
                leaves: file.leaves_at(&address),
            })
            .filter(|theirs| !theirs.leaves.is_empty())
    }

    fn values_beside(&self, leaf: &Leaf) -> impl Iterator<Item = (usize, &str)> {
        self.beside(leaf)
            .map(|theirs| (theirs.peer, theirs.leaves[0].value()))
    }

    /// Addresses, ids, hosts and buckets.
    fn identities(&self) -> Vec<ReviewItem> {
        let found = tokens::in_text(&self.copy.text, &self.copy.address);
        let items = found.iter().filter_map(|found| self.identity(found));
        // An address is one of many if its key is, or if its value lists them.
        let holder = |item: &ReviewItem| {
            if item.doubt.rule.name != copied::ADDRESS.name || item.claim.is_some() {
                return None;
            }
            let leaf = item.leaves.first()?;
            let is_list = leaf.value().contains([',', ' ', '\n']);
            Some(
                if is_list {
                    leaf.key()
                } else {
                    leaf.key().rsplit_once('.')?.0
                }
                .to_owned(),
            )
        };
        let mut all = Vec::new();
        for (holder, chunk) in &items.chunk_by(holder) {
            let mut chunk = chunk.collect_vec();
            let is_map = chunk[0].leaves.first().is_some_and(|leaf| {
                !leaf.position.is_listed && Some(leaf.key()) != holder.as_deref()
            });
            // A map of a few addresses gives each a meaning of its own.
            let least = if is_map { 3 * QUORUM } else { QUORUM };
            if let Some(holder) = holder
                && chunk.len() >= least
            {
                let companions = chunk.drain(1..).map(|item| item.doubt.token).collect_vec();
                chunk[0].doubt.why = format!(
                    "and {} more in `{holder}` are addresses that {} lists",
                    companions.len(),
                    self.sibling()
                );
                chunk[0].companions = companions;
            }
            all.extend(chunk);
        }
        all
    }

    fn identity(
        &self,
        Found {
            kind,
            text: token,
            leaf,
        }: &Found,
    ) -> Option<ReviewItem> {
        // A rename or --replace has put it there.
        if !self.original.has_token(token) {
            return self.domain_behind_name(token, leaf.as_ref().filter(|_| *kind == Token::Host)?);
        }
        let (rule, what) = match kind {
            Token::Owner => (&copied::OWNER, "the owner id"),
            Token::Address => (&copied::ADDRESS, "an address"),
            Token::Id => (&copied::ID, "an id"),
            Token::Host => (&copied::HOST, "a host"),
            Token::Bucket => (&copied::HOST, "a bucket"),
        };
        let is_claimed_alone = leaf.as_ref().is_some_and(|leaf| {
            CLAIM_KEYS.addresses.has(leaf.key())
                && !self
                    .values_beside(leaf)
                    .any(|(_, value)| text::contains_whole(value, token))
        });
        if !is_claimed_alone && self.is_shared(*kind, token) {
            return None;
        }
        let of_same_kind = |theirs: Theirs<'_>| {
            tokens::of(&theirs.leaves[0])
                .into_iter()
                .find(|(other, _)| other == kind)
                .map(|(_, token)| token.to_owned())
        };
        let others = leaf
            .iter()
            .flat_map(|leaf| self.beside(leaf))
            .filter_map(of_same_kind);
        let is_derivable = |leaf: &Leaf| {
            let flag = leaf
                .value()
                .split_once(&format!("={token}"))
                .map(|(flag, _)| flag);
            CLAIM_KEYS.derived.has(flag.unwrap_or(leaf.label()))
        };
        let claim = match kind {
            Token::Owner if leaf.as_ref().is_some_and(is_derivable) => Some(ClaimKind::Derivable),
            Token::Address if is_claimed_alone => Some(ClaimKind::Open),
            _ => None,
        };
        let item = ReviewItem::new(token, rule, format!("is {what} of {}", self.sibling()));
        Some(ReviewItem {
            claim,
            ..item.found_in(leaf.as_ref(), others)
        })
    }

    /// Of `api.NAME.x7k2.example.com`, what follows the new name, if no other cluster has that here.
    fn domain_behind_name(&self, host: &str, leaf: &Leaf) -> Option<ReviewItem> {
        let (_, domain) = host.split_once(&format!("{}.", self.copy.name_map.target.id.name))?;
        let of_peer = |(peer, value): (usize, &str)| {
            let (_, rest) =
                value.split_once(&format!("{}.", self.copy.name_map.peers[peer].name.id.name))?;
            rest.split(['/', ':']).next().map(str::to_owned)
        };
        let theirs = self.values_beside(leaf).filter_map(of_peer).collect_vec();
        let is_shared = || {
            self.counterparts
                .iter()
                .flatten()
                .any(|file| file.text.contains(domain))
        };
        let is_own = domain.contains('.')
            && self.copy.original.contains(domain)
            && !theirs.is_empty()
            && !is_shared();
        let why = format!("is a domain of {}", self.sibling());
        is_own.then(|| ReviewItem::new(domain, &copied::HOST, why).found_in(Some(leaf), theirs))
    }

    /// A value that is the cluster's alone by its key, such as its id in a mesh, and that no other cluster has.
    fn whole_claim(&self, leaf: &Leaf, all: &[Leaf]) -> Option<ReviewItem> {
        let is_number = leaf.value().parse::<u32>().is_ok();
        let is_listed_id = leaf.label() == "id" && is_number && self.copy.is_entry();
        let is_template = leaf.value().contains(['{', '$']) || leaf.value().is_empty();
        // A prefix in a bucket that renaming has made the new cluster's own is no claim.
        let scope = CLAIM_KEYS
            .scope_of(leaf.key())
            .and_then(|key| all.iter().find(|other| other.key() == key));
        let is_in_same_scope = scope.is_some_and(|scope| self.original.has_value(scope.value()));
        if !(is_listed_id || is_in_same_scope || CLAIM_KEYS.identities.has(leaf.key()))
            || is_template
            || !self.original.has_value(leaf.value())
        {
            return None;
        }
        let theirs = self
            .values_beside(leaf)
            .map(|(_, value)| value)
            .collect_vec();
        let why = format!("is the `{}` of {}", leaf.label(), self.sibling());
        (!theirs.contains(&leaf.value())).then(|| ReviewItem {
            claim: Some(ClaimKind::Open),
            ..ReviewItem::new(leaf.value(), &copied::ID, why).found_in(Some(leaf), theirs)
        })
    }

    /// What clusters share identifies none of them, whatever it looks like.
    fn is_shared(&self, kind: Token, token: &str) -> bool {
        let name_map = &self.copy.name_map;
        let holding = |files: &Counterparts| {
            files
                .iter()
                .positions(|file| file.as_ref().is_some_and(|file| file.has_token(token)))
                .collect_vec()
        };
        let elsewhere = self.copies.iter().filter(|other| {
            !std::ptr::eq(*other, self.copy)
                && Arc::ptr_eq(&other.name_map, name_map)
                && other.original.contains(token)
        });
        let sharers: HashSet<_> = holding(&self.counterparts)
            .into_iter()
            .chain(elsewhere.flat_map(|other| holding(&other.counterparts())))
            .collect();
        let is_usual = || {
            let in_new_env = sharers
                .iter()
                .filter(|peer| self.is_in_new_env(**peer))
                .count();
            2 * sharers.len() > self.counterparts.iter().flatten().count()
                || in_new_env + 1 >= QUORUM
        };
        let is_plain_word = !token.contains(|c: char| c.is_ascii_digit());
        match kind {
            Token::Owner => false,
            Token::Address => is_usual(),
            Token::Id => is_usual() || (is_plain_word && name_map.is_shared_word(token)),
            // In a fleet of one, the shared files are the sibling's too.
            Token::Host | Token::Bucket => {
                !sharers.is_empty()
                    || (!name_map.peers.is_empty() && name_map.is_shared_word(token))
            }
        }
    }

    fn whole_values(&self) -> Vec<ReviewItem> {
        let leaves = leaves::opened(&self.copy.text, &self.copy.address).unwrap_or_default();
        let mut copied = NormalizedSet::default();
        for leaf in self.original.leaves().values().flatten() {
            copied.insert(self.original.normalizer.normalized(leaf.value()));
        }
        let values = self.copy.name_map.sibling.values();
        let neighbours = leaves.iter().map(|leaf| &leaf.position.address).counts();
        let item = |leaf: &Leaf| {
            let is_app = values
                .as_ref()
                .is_some_and(|values| values.is_bare_entry(leaf.label(), leaf.value()));
            if is_app || leaf.holds_secret() {
                return None;
            }
            if !copied.contains(&self.normalizer.normalized(leaf.value())) {
                // An answer for one piece of it has left the others as they were.
                let whole = leaf
                    .value()
                    .contains(JOINTS)
                    .then(|| self.own_value(leaf))
                    .flatten();
                return whole.filter(|whole| !self.pieces_of(whole).is_empty());
            }
            if is_revision_key(leaf.label()) {
                return self.working_branch(leaf);
            }
            // The items of a list have no places by which to line them up.
            let is_alone = neighbours[&leaf.position.address] == 1;
            self.whole_claim(leaf, &leaves)
                .or_else(|| self.other_env(leaf))
                .or_else(|| self.part_of_name(leaf))
                .or_else(|| self.part_in_capitals(leaf))
                .or_else(|| {
                    is_alone
                        .then(|| {
                            self.by_env(leaf)
                                .or_else(|| self.own_value(leaf))
                                .or_else(|| self.unshared_value(leaf))
                        })
                        .flatten()
                })
        };
        let in_pieces = |whole| match self.pieces_of(&whole) {
            pieces if pieces.is_empty() => vec![whole],
            pieces => pieces,
        };
        leaves.iter().filter_map(item).flat_map(in_pieces).collect()
    }

    /// A revision that is no env's branch, tag or commit, and that most clusters do not follow.
    fn working_branch(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let (name_map, value) = (&self.copy.name_map, leaf.value());
        let is_branch = RevisionKind::of(value) != RevisionKind::Pin && leaf.is_string();
        let is_lasting = ["HEAD", "main", "master"].contains(&value)
            || name_map.sibling.layout().envs.branches().contains(&value);
        if !is_branch || is_lasting {
            return None;
        }
        let theirs = self
            .values_beside(leaf)
            .map(|(_, value)| value)
            .collect_vec();
        let is_usual = 2 * theirs.iter().filter(|other| **other == value).count() > theirs.len();
        let why = format!("is a branch that {} follows", self.sibling());
        (!is_usual).then(|| ReviewItem::new(value, &copied::ENV, why).found_in(Some(leaf), theirs))
    }

    /// A value, or the end of a path, that is a word of the sibling's name in any case, and that no
    /// other cluster has there.
    fn part_of_name(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let word = path::file_name(leaf.value());
        let is_word_of = |name: &str| {
            parts(name)
                .iter()
                .any(|part| part.eq_ignore_ascii_case(word))
        };
        let new = &self.copy.name_map.target.id;
        let is_suspect = word.len() > 2
            && word != self.sibling()
            && is_word_of(self.sibling())
            && !is_word_of(&new.name)
            && !is_word_of(&new.env.name);
        if !is_suspect || !identity::could_identify(leaf) && !leaf.value().contains('/') {
            return None;
        }
        let theirs = self
            .values_beside(leaf)
            .map(|(_, value)| path::file_name(value))
            .collect_vec();
        let why = format!("may be a part of the name {}", self.sibling());
        (!theirs.is_empty() && !theirs.contains(&word))
            .then(|| ReviewItem::new(word, &copied::NAME, why).found_in(Some(leaf), theirs))
    }

    /// A word of the sibling's name in capitals, inside a value. Renaming sees the others.
    fn part_in_capitals(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let (name_map, value) = (&self.copy.name_map, leaf.value());
        let is_own = |part: &&str| {
            part.len() > 2
                && !parts(&name_map.target.id.name).contains(part)
                && !layout::is_ordinary_word(part)
                && !name_map.is_family_name(part)
        };
        // In the name of a variable, a word says what is set and not where.
        if value.contains(char::is_whitespace) || value.contains('_') {
            return None;
        }
        let word = parts(self.sibling())
            .into_iter()
            .filter(is_own)
            .map(str::to_uppercase)
            .find(|word| word.contains(char::is_uppercase) && text::contains_whole(value, word))?;
        let is_usual = self
            .values_beside(leaf)
            .any(|(_, theirs)| text::contains_whole(theirs, &word));
        let why = format!("may be a part of the name {}", self.sibling());
        (!is_usual)
            .then(|| ReviewItem::new(&word, &copied::NAME, why).found_in(Some(leaf), [""; 0]))
    }

    /// A value that is different on each cluster, beyond its name.
    fn own_value(&self, leaf: &Leaf) -> Option<ReviewItem> {
        if !identity::could_identify(leaf) {
            return None;
        }
        let (own, mut all) = (self.normalizer.normalized(leaf.value()), Vec::new());
        // Most values are the same on the first peer, and so cost one file.
        for Theirs { file, leaves, .. } in self.beside(leaf) {
            let value = file.normalizer.normalized(leaves[0].value());
            if leaves.len() > 1 || value.is_like(&own) {
                return None;
            }
            all.push(value);
        }
        let is_enough = all.len() + 1 >= QUORUM
            || (all.len() == 1 && identity::is_opaque(&self.normalizer.without_name(leaf.value())));
        if !is_enough || !identity::are_mostly_unlike(all.into_iter().chain([own])) {
            return None;
        }
        // Of `--flag=value`, the value. An `=` at the end is the value's own, as in base64.
        let last_part = |value: &str| {
            value[value
                .trim_end_matches('=')
                .rfind('=')
                .map_or(0, |sign| sign + 1)..]
                .to_owned()
        };
        let why = format!(
            "is from {}, and `{}` is different on each cluster",
            self.sibling(),
            leaf.label()
        );
        let others = self.values_beside(leaf).map(|(_, value)| last_part(value));
        Some(
            ReviewItem::new(&last_part(leaf.value()), &copied::WORD, why)
                .found_in(Some(leaf), others),
        )
    }

    /// A value that no other cluster has, under a key that often differs from place to place, or that says
    /// what the cluster is called. So is a path on a node where the others agree on another.
    fn unshared_value(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let (value, label) = (leaf.value(), leaf.label());
        let is_known = CLAIM_KEYS.local.has(label) || CLAIM_KEYS.names.has(leaf.key());
        let is_plain = leaf.node.text().is_some()
            && leaf.node.boolean().is_none()
            && !value.is_empty()
            && !value.contains(['{', '$', '\n']);
        let is_path = value.starts_with('/') && identity::could_identify(leaf);
        if !(is_known || is_path) || !is_plain || !self.original.has_value(value) {
            return None;
        }
        let mut counterparts = self.counterparts.iter().flatten();
        let theirs = self
            .values_beside(leaf)
            .map(|(_, value)| value)
            .collect_vec();
        let is_shared =
            counterparts.any(|file| file.has_value(value)) || (!is_known && theirs.is_empty());
        let why = format!(
            "is the `{label}` of {}, which no other cluster has",
            self.sibling()
        );
        (!is_shared)
            .then(|| ReviewItem::new(value, &copied::WORD, why).found_in(Some(leaf), theirs))
    }

    /// A value such as `project:region:database` is one item for each piece that no other cluster has there, so
    /// that an answer for the project leaves the database open.
    fn pieces_of(&self, item: &ReviewItem) -> Vec<ReviewItem> {
        let pieces = |value: &str| value.split(JOINTS).map(str::to_owned).collect_vec();
        let (own, theirs) = (
            pieces(&item.doubt.token),
            item.others.iter().map(|other| pieces(other)).collect_vec(),
        );
        let is_lined_up = own.len() > 1
            && !theirs.is_empty()
            && theirs.iter().all(|other| other.len() == own.len());
        let piece = |(index, piece): (usize, &String)| {
            let others = theirs.iter().map(|other| &other[index]);
            let is_own = piece.len() > 2
                && !piece.starts_with('/')
                && others.clone().all(|other| other != piece)
                && self.copy.original.contains(piece);
            is_own.then(|| {
                ReviewItem::new(piece, &copied::WORD, item.doubt.why.clone())
                    .found_in(item.leaves.first(), others)
            })
        };
        let split = own
            .iter()
            .enumerate()
            .filter(|_| is_lined_up && item.doubt.rule.name == copied::WORD.name);
        split.filter_map(piece).collect()
    }

    /// Across envs, a switch or a word on which each of the two envs agrees, differently.
    fn by_env(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let (name_map, value) = (&self.copy.name_map, leaf.value());
        let is_copied = || self.original.has_value(value);
        if !name_map.crosses_envs()
            || !(identity::could_identify(leaf) || leaf.node.boolean().is_some())
            || !is_copied()
        {
            return None;
        }
        let (old_env, new_env) = (&name_map.sibling.id().env, &name_map.target.id.env);
        let of_env = |env| {
            self.values_beside(leaf)
                .filter(|(peer, _)| name_map.peers[*peer].name.id.env == env)
                .map(|(_, value)| value)
                .collect_vec()
        };
        let (ours, theirs) = (of_env(old_env.clone()), of_env(new_env.clone()));
        let wanted = *theirs.iter().all_equal_value().ok()?;
        if wanted == value
            || 1 + ours.len() + theirs.len() < QUORUM
            || ours.iter().any(|other| *other != value)
        {
            return None;
        }
        let why = format!(
            "is how {} has `{}`; every cluster read in {} has `{wanted}`",
            old_env.name,
            leaf.label(),
            new_env.name
        );
        // A switch by itself would match every other one, so its key is a part of the token.
        let with_key = |value: &str| format!("{}: {value}", leaf.label());
        let (mut item, wanted) =
            if leaf.node.boolean().is_some() && self.copy.text.contains(&with_key(value)) {
                (
                    ReviewItem::new(&with_key(value), &copied::ENV, why),
                    with_key(wanted),
                )
            } else {
                (
                    ReviewItem::new(value, &copied::ENV, why).found_in(Some(leaf), [""; 0]),
                    wanted.to_owned(),
                )
            };
        item.doubt.suggestion = Some(wanted);
        Some(item)
    }

    /// A value that names an env which is neither the sibling's nor, as on other clusters, a fixed
    /// name.
    fn other_env(&self, leaf: &Leaf) -> Option<ReviewItem> {
        let (name_map, value) = (&self.copy.name_map, leaf.value());
        if !identity::could_identify(leaf) || value.starts_with('/') || value.contains('=') {
            return None;
        }
        let (layout, whole, new) = (
            name_map.sibling.layout(),
            name_map.whole_names(value),
            &name_map.target.id,
        );
        let pieces = text::runs(value, char::is_alphanumeric)
            .filter(|run| whole.iter().all(|(span, _)| !span.contains(&run.start)));
        let by_name = pieces.filter_map(|run| layout.envs.called(&value[run]));
        let by_namespace = whole
            .iter()
            .filter(|(_, name)| *name != new.env.namespace)
            .filter_map(|(_, name)| layout.envs.iter().find(|env| env.namespace == *name));
        // `admin` and `int` are ordinary words too, so only an env that has clusters counts.
        let in_use = |env: &&Arc<_>| {
            **env == new.env
                || name_map
                    .sibling
                    .fleet
                    .clusters()
                    .any(|cluster| cluster.id().env == **env)
        };
        let env = by_name
            .filter(|env| **env != name_map.sibling.id().env)
            .chain(by_namespace)
            .find(in_use)?;
        if !self.original.has_value(value) || text::contains_whole(value, &new.name) {
            return None;
        }
        let is_usual = self.beside(leaf).any(|theirs| {
            theirs.leaves.iter().any(|other| other.value() == value)
                && (self.is_in_new_env(theirs.peer) || !name_map.crosses_envs())
        });
        let why = format!(
            "names the env {}, as it did on {}",
            env.name,
            name_map.sibling.id()
        );
        let others = self
            .values_beside(leaf)
            .filter(|(peer, _)| self.is_in_new_env(*peer))
            .map(|(_, value)| value);
        (!is_usual).then(|| ReviewItem::new(value, &copied::ENV, why).found_in(Some(leaf), others))
    }

    /// The sibling's name, wherever renaming passed over it without a doubt of its own.
    fn sibling_itself(&self) -> Vec<ReviewItem> {
        let (name_map, name) = (&self.copy.name_map, self.sibling());
        let own_url = name_map.sibling.fleet.url().map(|url| url.as_str());
        let explained = self
            .copy
            .doubts
            .iter()
            .map(|doubt| doubt.token.as_str())
            .filter(|token| token.contains(name))
            .chain(own_url);
        let explained = explained.unique().collect_vec();
        let rest = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&explained)
            .map(|known| known.replace_all(&self.copy.text, &vec![" "; explained.len()]))
            .unwrap_or_default();
        let is_left = is_distinctive(name)
            && name != name_map.target.id.name
            && name_map
                .whole_names(&rest)
                .iter()
                .any(|(_, found)| *found == name);
        let mut left = ReviewItem::new(name, &copied::NAME, "is the sibling's name".to_owned());
        left.doubt.suggestion = Some(name_map.target.id.name.clone());
        Vec::from_iter(is_left.then_some(left))
    }

    /// A third cluster's name, in comments too, unless most clusters mention it there.
    fn other_clusters(&self) -> Vec<ReviewItem> {
        let (name_map, names) = (&self.copy.name_map, &self.copy.name_map.sibling.fleet.names);
        let is_third = |name: &&str| {
            names.contains(name)
                && is_distinctive(name)
                && *name != name_map.target.id.name
                && *name != self.sibling()
        };
        let is_usual = |name: &str| {
            let others = self
                .counterparts
                .iter()
                .zip(&name_map.peers)
                .filter(|(_, peer)| peer.name.id.name != name);
            let mentions = others
                .filter_map(|(file, _)| Some(names.mentions(&file.as_ref()?.text, name)))
                .collect_vec();
            2 * mentions.iter().filter(|mentions| **mentions).count() > mentions.len()
        };
        let mentioned = name_map
            .whole_names(&self.copy.text)
            .into_iter()
            .map(|(_, name)| name)
            .filter(is_third)
            .unique();
        let unusual = mentioned.filter(|name| self.copy.original.contains(name) && !is_usual(name));
        unusual
            .map(|name| {
                ReviewItem::new(name, &copied::NAME, "is another cluster's name".to_owned())
            })
            .collect()
    }
}
