//! Tries a plan out on the graph. Where an entry's edit does harm there, it looks for the plain alternative.

use crate::argo::Build;
use crate::copy::FleetCache;
use crate::error::Result;
use crate::fleet::{Branch, Fleet};
use crate::impact::{Direction, Impact, Verdict};
use crate::plan::{Placement, Placements, Plan};
use crate::request::UnusedInput;

/// A plan, with the inputs that had no effect on it.
pub(super) type Planned = (Plan, Vec<UnusedInput>);

/// Each one costs a plan and a walk. A plan with more harmful entries is left to the gate, which refuses it.
const MOST_TRIED: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
    pub build: Build,
    pub direction: Direction,
}

impl Trial<'_> {
    /// The placements with which `plan` does the least harm, and still all that is meant. `first` is what it
    /// gives with none.
    pub fn placements(
        &self,
        first: &Plan,
        plan: impl Fn(&Placements) -> Result<Plan>,
    ) -> Result<Placements> {
        let (mut chosen, mut verdict) = (Placements::new(), self.verdict_on(first)?);
        let mut tried = 0;
        for entry in &first.doubtful_entries {
            let mut deviations = verdict.deviations.iter();
            let Some(deviation) = deviations
                .find(|deviation| deviation.files.contains(&entry.file) && tried < MOST_TRIED)
            else {
                continue;
            };
            let last = (self.direction == Direction::Adds).then_some(Placement::Last);
            for placement in last
                .into_iter()
                .chain([Placement::Untouched(deviation.in_general.clone())])
            {
                let mut placements = chosen.clone();
                placements.insert(entry.clone(), placement);
                let other = plan(&placements).and_then(|plan| self.verdict_on(&plan));
                if let Some(better) = other.ok().filter(|other| other.is_better_than(&verdict)) {
                    (chosen, verdict) = (placements, better);
                    break;
                }
            }
            tried += 1;
        }
        Ok(chosen)
    }

    fn verdict_on(&self, plan: &Plan) -> Result<Verdict> {
        let after = self
            .fleet
            .with_changes_to(self.branch, &plan.with_awaited())?;
        let name = self.branch.name.as_deref().unwrap_or_default();
        let impact = Impact::of_plan(self.fleet, &after, name, plan, self.build)?;
        Verdict::of_shared_graph(&impact, plan, self.direction)
    }
}

/// What `plan` gives with the placements that its entries need. Those are found once for all the clusters
/// that repeat the same entries.
pub(super) fn of_copy(
    cache: &FleetCache<'_>,
    branch: &Branch,
    plan: impl Fn(&Placements) -> Result<Planned>,
) -> Result<Planned> {
    let (first, unused) = plan(&Placements::new())?;
    if first.doubtful_entries.is_empty() || !first.missing_flags().is_empty() {
        return Ok((first, unused));
    }
    let trial = Trial {
        fleet: cache.fleet,
        branch,
        build: cache.build,
        direction: Direction::Adds,
    };
    let marked = first
        .marked()
        .filter(|file| first.insertions.contains_key(*file))
        .map(str::to_owned);
    let key = (first.doubtful_entries.clone(), marked.collect());
    let placements = cache.placements.get(key, || {
        trial.placements(&first, |placements| Ok(plan(placements)?.0))
    })?;
    if placements.is_empty() {
        Ok((first, unused))
    } else {
        plan(&placements)
    }
}
