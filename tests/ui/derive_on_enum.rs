use jvmti_agent::prelude::*;

#[derive(Listener)]
enum Either {
    Left,
    Right,
}

fn main() {}
