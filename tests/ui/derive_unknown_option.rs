use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Both {
    #[listener(ignore)]
    label: String,
}

fn main() {}
