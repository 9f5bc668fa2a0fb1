//! Work on many things at once.

use rayon::prelude::*;

use crate::error::Result;

/// `work` on each of `items`. The error is that of the first item that fails, whichever thread is
/// quickest.
pub fn try_map<'i, I: Sync, T: Send, C: FromIterator<T>>(
    items: &'i [I],
    work: impl Fn(&'i I) -> Result<T> + Sync + Send,
) -> Result<C> {
    let results: Vec<_> = items.par_iter().map(work).collect();
    results.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn the_first_failure_is_the_one_that_is_reported() {
        let items: Vec<_> = (0..10_000).collect();
        let fail_late = |item: &i32| {
            if *item < 4_999 {
                Ok(())
            } else {
                Err(Error::refused("findings", item.to_string()))
            }
        };
        assert_eq!(
            try_map::<_, _, ()>(&items, fail_late).unwrap_err().message,
            "4999"
        );
    }
}
