//! The files of the clusters that are compared, each read and indexed once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::sites::{self, Fact};
use crate::fleet::Branch;
use crate::memo::Memo;
use crate::secret;

pub struct PeerFile {
    pub text: String,
    words: OnceLock<HashSet<(String, String)>>,
    facts: OnceLock<HashMap<String, String>>,
}

impl PeerFile {
    pub fn has_word(&self, lead: &str, word: &str) -> bool {
        let all = || {
            sites::words(&self.text)
                .map(|site| (site.lead.to_owned(), self.text[site.span].to_owned()))
                .collect()
        };
        self.text.contains(word)
            && self
                .words
                .get_or_init(all)
                .contains(&(lead.to_owned(), word.to_owned()))
    }

    pub fn value_at(&self, address: &str) -> Option<&str> {
        let all = || {
            sites::facts(&self.text, "")
                .into_iter()
                .filter(|fact| !fact.is_secret())
                .map(|Fact { address, value, .. }| (address, secret::hide(&value).into_owned()))
                .collect()
        };
        self.facts.get_or_init(all).get(address).map(String::as_str)
    }
}

#[derive(Default)]
pub struct PeerFiles(Memo<(Option<String>, String), Option<Arc<PeerFile>>>);

impl PeerFiles {
    /// `None` if there is no such text file.
    pub fn get(&self, branch: &Branch, path: &str) -> Option<Arc<PeerFile>> {
        self.0.get((branch.name.clone(), path.to_owned()), || {
            let text = String::from_utf8(branch.files.read(path).ok()??).ok()?;
            Some(Arc::new(PeerFile {
                text,
                words: OnceLock::new(),
                facts: OnceLock::new(),
            }))
        })
    }
}
