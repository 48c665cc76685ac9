//! Transformations and analyses of whole functions.

mod dead;
mod inline;
mod number;
mod position;
mod promote;
mod repack;
mod returns;
mod slice;

pub use dead::remove_dead;
pub use number::number_values;
pub use position::isolate_position;
pub use repack::repack;
pub use slice::{exact_values, strict_values};

use super::cfg::Cfg;
use super::{Entry, Function, Module, Unsupported};

/// An entry point as one function, with no calls, and its variables in SSA form where they can be.
pub fn prepare(module: &mut Module, entry: &Entry) -> Result<(Function, Cfg), Unsupported> {
    let mut function = inline::inline_all(module, entry.function)?;
    let cfg = Cfg::new(&function);
    inline::check_structure(&function, &cfg)?;
    promote::promote_variables(module, &mut function, &cfg, entry.stage);
    slice::keep_strict_powers(module, &mut function, &cfg);
    number_values(module, &mut function, &cfg);
    remove_dead(module, &mut function);
    Ok((function, cfg))
}
