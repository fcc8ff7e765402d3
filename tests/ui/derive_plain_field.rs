use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Both {
    label: String,
}

fn main() {}
