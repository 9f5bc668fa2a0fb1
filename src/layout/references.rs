//! The files and folders that a file might refer to. It errs towards too many.

use super::Tree;
use crate::{path, text};

impl Tree {
    /// Where a link leads, or each path that the words of `bytes` give from the file's folder, from
    /// any folder above it, and from each of `starts`.
    pub fn references(&self, file: &str, bytes: &[u8], starts: &[&str]) -> Vec<String> {
        if self.files.is_link(file) {
            return self.files.real_path(file).into_iter().collect();
        }
        let above = file.match_indices('/').map(|(slash, _)| &file[..slash]);
        let starts: Vec<_> = above.chain([""]).chain(starts.iter().copied()).collect();
        let text = String::from_utf8_lossy(bytes);
        let code = text
            .lines()
            .map(|line| line.split(" #").next().unwrap_or(line))
            .filter(|line| !line.trim_start().starts_with('#'));
        let words = code.flat_map(|line| {
            text::runs(line, |c| c.is_alphanumeric() || "-_./$".contains(c)).map(|run| &line[run])
        });
        let paths = words.filter(|word| word.contains('/') || path::without_yaml(word).is_some());
        let without_ref = paths.map(|word| {
            word.strip_prefix('$')
                .and_then(|rest| rest.find('/').map(|slash| &rest[slash..]))
                .unwrap_or(word)
        });
        without_ref
            .flat_map(|word| {
                starts
                    .iter()
                    .filter_map(move |start| path::resolve(start, word))
            })
            .collect()
    }
}

/// Whether `file` is of a kind that Argo CD, Helm or Kustomize reads by itself.
pub fn is_manifest(file: &str) -> bool {
    let suffixes = [
        ".yaml",
        ".yml",
        ".json",
        ".jsonnet",
        ".libsonnet",
        ".tpl",
        ".tmpl",
        "Kustomization",
    ];
    suffixes.iter().any(|suffix| file.ends_with(suffix))
}
