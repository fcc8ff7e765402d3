//! JVMTI's types, events and functions in safe Rust.
