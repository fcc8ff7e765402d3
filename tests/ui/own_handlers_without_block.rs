use jvmti_agent::prelude::*;

#[derive(Listener)]
#[listener(own_handlers)]
struct Inner;

#[derive(Listener)]
struct Outer(Inner);

fn main() {}
