//! What goes wrong in a handler stays in the agent: panics, errors, Java exceptions and odd values.

mod handlers;
mod jni;
mod values;
