//! The callback table, and the C type and arguments of each callback.

jvmti_macros::event_callbacks!();
