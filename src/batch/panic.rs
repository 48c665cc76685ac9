//! Turns a panic into one shader's error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// Whether this thread is inside [`contain`].
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
    /// Where it last panicked there. Only the hook is told.
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and returns the message of its panic instead of printing it. Panics elsewhere are
/// printed as before.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let outer = CONTAINING.replace(true);
    // Shaders share no mutable state, so nothing half updated outlives the panic.
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(outer);
    result.map_err(|payload| {
        let message = (payload.downcast_ref::<String>().map(String::as_str))
            .or_else(|| payload.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        let location = LOCATION.take().map(|at| format!(" at {at}")).unwrap_or_default();
        format!("internal error{location}: {message}")
    })
}

fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if CONTAINING.get() {
            LOCATION.set(info.location().map(ToString::to_string));
        } else {
            previous(info);
        }
    }));
}
