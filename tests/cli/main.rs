//! The `eggshade` command, end to end.

#[cfg(unix)]
mod file_system;
mod messages;
mod opt;
mod panics;
mod paths;
mod sandbox;
mod shaders;
mod verify;
