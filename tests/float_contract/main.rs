//! The float contract, clause by clause. Each test that a rewrite is held back has a twin in which
//! the rewrite happens, so that it can fail.

mod accuracy;
mod decorations;
mod integers;
mod modes;
mod position;
mod precision;
mod strict_regions;
#[path = "../optimize_support/mod.rs"]
mod support;

/// Computes `%x`, which an inexact rule makes cheaper.
const PRODUCT: &str = "%ra = rcp f32 %a\n%rb = rcp f32 %b\n%x = mul f32 %ra, %rb";
const AS_WRITTEN: &str = "(mul (rcp a) (rcp b))";
const MERGED: &str = "(rcp (mul a b))";
