//! The `eggshade` command.

fn main() -> std::process::ExitCode {
    eggshade::cli::main()
}
