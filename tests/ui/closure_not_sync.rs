use jvmti_agent::prelude::*;

fn watch(jvmti: &Jvmti) -> Result<Subscription> {
    let count = std::cell::Cell::new(0u64);
    jvmti.subscribe(move |_: &MethodEntry| count.set(count.get() + 1))
}

fn main() {
    let _ = watch;
}
