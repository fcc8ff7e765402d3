//! Write JVM agents in safe Rust.
