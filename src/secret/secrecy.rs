//! How sure it is that a value is a secret.

/// How sure it is that a value is a secret. Each level is treated as the one before it, and more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    None,
    /// It may only name one, as `secret: grafana-admin` does. It is hidden where a line or a value
    /// is quoted, which costs little.
    Doubtful,
    /// It stands where secrets do, but may be encrypted or a placeholder. It is never compared with
    /// other clusters' values.
    Withheld,
    /// It is a secret in plain text. A copy lists it for review.
    Password,
}
