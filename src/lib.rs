//! The upload store. `intake` stages bytes, `store` makes them permanent, and only `binding` knows Node.

pub mod binding;
mod disk;
pub mod error;
pub mod intake;
mod names;
pub mod settings;
pub mod store;
#[cfg(test)]
mod tests;

/// Reports a problem that no caller is waiting to hear about.
fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    // Unlike `eprintln!`, this cannot panic on a closed stderr.
    let _ = writeln!(std::io::stderr(), "dsh-web-file-uploader: {message}");
}
