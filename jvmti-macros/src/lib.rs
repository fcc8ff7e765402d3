//! The procedural macros behind `jvmti-core` and `jvmti-agent`.
