use jvmti_agent::prelude::*;

fn watch(jvmti: &Jvmti) -> Result<Subscription> {
    jvmti.subscribe(|event| println!("{event:?}"))
}

fn main() {
    let _ = watch;
}
