//! What a batch did, for people and for programs. Nothing here prints.

mod record;
mod summary;
mod verification;
mod words;

pub use record::{Record, json_lines};
pub use summary::Summary;
pub use verification::Verification;
pub use words::percent_change;
