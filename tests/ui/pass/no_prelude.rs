#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings)]

#[::jvmti_agent::jvmti_event(manual, optional, reentrant)]
fn started(_: &::jvmti_agent::events::VmInit) {}

struct Counter;

#[::jvmti_agent::jvmti_listener]
impl Counter {
    #[::jvmti_agent::jvmti_event]
    fn entered(&self, _: &::jvmti_agent::events::MethodEntry) -> ::jvmti_agent::Result<()> {
        ::core::result::Result::Ok(())
    }
}

#[derive(::jvmti_agent::Listener)]
struct Wrapper<L>(L);

impl ::jvmti_agent::Agent for Wrapper<Counter> {
    fn load(_: &mut ::jvmti_agent::Load<'_>) -> ::jvmti_agent::Result<Self> {
        ::core::result::Result::Ok(Self(Counter))
    }
}

::jvmti_agent::export_agent!(started, Wrapper<Counter>);

fn main() {}
