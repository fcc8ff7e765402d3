use jvmti_agent::prelude::*;

struct Counter(std::cell::Cell<u64>);

impl Agent for Counter {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self(0.into()))
    }
}

#[jvmti_listener]
impl Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) {
        self.0.set(self.0.get() + 1);
    }
}

export_agent!(Counter);

fn main() {}
