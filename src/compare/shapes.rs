//! The shape of a value, which an answer has to have too.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;

use super::tokens;
use crate::layout::is_region;
use crate::text;

const SERIAL_DIGITS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape<'v> {
    Address,
    Network,
    Mac,
    Uuid,
    /// Such as an account's id.
    Serial,
    Number,
    /// Such as `vpc-…`, with what stands before the hyphen.
    Resource(&'v str),
    Region,
    Host,
    Url,
}

impl<'v> Shape<'v> {
    /// It is `None` for a word that may be replaced by any other.
    pub fn of(value: &'v str) -> Option<Self> {
        let is_number = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit());
        Some(match value {
            _ if value.split('-').all(|end| end.parse::<IpAddr>().is_ok()) => Self::Address,
            _ if value.parse::<IpNet>().is_ok() => Self::Network,
            _ if tokens::is_mac(value) => Self::Mac,
            _ if tokens::uuid_in(value) == Some(value) => Self::Uuid,
            _ if is_number && value.len() == SERIAL_DIGITS => Self::Serial,
            _ if is_number => Self::Number,
            _ if tokens::is_resource_id(value) => Self::Resource(value.split('-').next()?),
            _ if is_region(value) => Self::Region,
            _ if value.contains("://") && !value.contains(char::is_whitespace) => Self::Url,
            _ if has_labels(value) && tokens::is_host(value) => Self::Host,
            _ => return None,
        })
    }

    /// Whether `answer` can stand where a value of this shape did.
    pub fn fits(self, answer: &str) -> bool {
        match (self, Shape::of(answer)) {
            (Self::Host, _) => has_labels(answer.trim_start_matches("*.")),
            (Self::Number, Some(Shape::Serial)) | (Self::Address, Some(Shape::Network)) => true,
            // Other clouds write their regions in other ways, and older ids of AWS are shorter.
            (Self::Region, _) => answer.contains(char::is_lowercase),
            (Self::Resource(kind), _) => answer
                .strip_prefix(kind)
                .is_some_and(|rest| rest.starts_with('-')),
            (_, shape) => shape == Some(self),
        }
    }
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address => f.write_str("an IP address"),
            Self::Network => f.write_str("a range of addresses"),
            Self::Mac => f.write_str("a MAC address"),
            Self::Uuid => f.write_str("a UUID"),
            Self::Serial => write!(f, "a number of {SERIAL_DIGITS} digits"),
            Self::Number => f.write_str("a number"),
            Self::Resource(kind) => write!(f, "an id that starts with {kind}-"),
            Self::Region => f.write_str("a region"),
            Self::Host => f.write_str("a host name"),
            Self::Url => f.write_str("a URL"),
        }
    }
}

fn has_labels(host: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    host.contains('.') && host.split('.').all(is_label)
}

/// The ranges of addresses in `value`, such as `10.64.0.0/14`.
pub fn networks_in(value: &str) -> impl Iterator<Item = IpNet> {
    let runs = text::runs(value, |c| c.is_ascii_hexdigit() || ".:/".contains(c));
    runs.filter_map(|run| value[run].parse().ok())
}

pub fn overlap(one: &IpNet, other: &IpNet) -> bool {
    one.contains(other) || other.contains(one)
}

#[cfg(test)]
mod tests {
    use super::Shape;

    #[test]
    fn an_answer_has_the_shape_of_what_it_replaces() {
        for (old, fitting, other) in [
            ("192.0.2.1", "2001:db8::1", "TODO"),
            ("192.0.2.1", "192.0.2.8-192.0.2.15", "192.0.2.256"),
            ("10.64.0.0/14", "10.70.0.0/16", "10.70.0.0"),
            ("111122223333", "012345678901", "12345678901"),
            (
                "vpc-0123456789abcdef0",
                "vpc-1a2b3c4d",
                "subnet-0123456789abcdef0",
            ),
            (
                "cedar.example.com",
                "aspen.lab",
                "https://aspen.example.com",
            ),
            (
                "https://192.0.2.1",
                "https://api.example.com:6443",
                "api.example.com",
            ),
            ("eu-west-1", "westeurope", "TODO"),
            ("7", "12", "seven"),
        ] {
            let shape = Shape::of(old).unwrap();
            assert!(shape.fits(fitting) && !shape.fits(other), "{old}");
        }
        assert_eq!(Shape::of("spot-events"), None);
    }
}
