use jvmti_agent::prelude::*;

struct Counter;

impl Agent for Counter {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self)
    }
}

#[jvmti_listener]
impl Counter {
    pub fn entered(&self, _: &MethodEntry) {}
}

export_agent!(Counter);

fn main() {}
