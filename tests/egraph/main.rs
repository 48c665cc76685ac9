//! What the search finds, where it puts it, and that it is right on random programs.

mod expressions;
mod placement;
mod random;
mod repacking;
mod rewrites;
#[path = "../optimize_support/mod.rs"]
mod support;
