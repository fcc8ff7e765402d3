//! Ways to write an agent that real code bases have.
#![forbid(unsafe_code, non_camel_case_types, warnings)]
use jvmti_agent::prelude::*;

const PATTERN: &str = "com.acme.*";

#[jvmti_event(methods = PATTERN, min = concat!(1, "ms"))]
fn slow(_: &MethodExited) -> Result<(), Box<dyn std::error::Error>> {
    Ok("1".parse::<u8>().map(drop)?)
}

/// This box converts by a coercion, and not by `Into`.
fn send() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    Ok(())
}

#[jvmti_event]
fn sends(event: &VmDeath) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    event.jvmti().subscribe(|_: &AgentUnload| send())?.keep();
    Ok(send().map_err(Error::new)?)
}

/// A crate has this name too.
#[jvmti_event]
fn core(_: &VmInit) -> Result<(), String> {
    Err("text".into())
}

#[derive(Listener)]
#[listener(own_handlers)]
struct Around<L, const N: usize>([L; N], #[listener(skip)] u8);

#[jvmti_listener(with_fields)]
impl<L: Listener, const N: usize> Around<L, N> {
    const OWN: &str = "org.acme.*";

    #[cfg_attr(all(), inline, jvmti_event(methods = Self::OWN))]
    #[cfg_attr(any(), jvmti_event(manual))]
    fn entered(&self, _: &MethodEntered) {
        println!("{}", self.1);
    }
}

impl Agent for Around<slow, 1> {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self([slow {}], 0))
    }
}

export_agent!(
    #[cfg(any())]
    absent,
    #[cfg(all())]
    slow,
    core,
    sends,
    #[cfg(any())]
    Absent,
    #[cfg(all())]
    #[cfg(not(any()))]
    Around<slow, 1>,
);

fn main() {}
