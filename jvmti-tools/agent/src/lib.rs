//! The entry points of `libjvmti_tools.so`. In `jvmti-tools` they would clash with those of an agent that embeds it.
#![forbid(unsafe_code)]

jvmti_agent::export_agent!(jvmti_tools::Standalone);
