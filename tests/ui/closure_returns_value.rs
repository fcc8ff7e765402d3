use jvmti_agent::prelude::*;

fn count(jvmti: &Jvmti) {
    let _ = jvmti.subscribe(|_: &MethodEntry| 1);
}

fn main() {}
