//! Two handlers in a row that set class bytes or a native address. `first=` and `second=` say how each ends.

use jvmti_agent::NativeMethod;
use jvmti_agent::jni::{Env, errors};
use jvmti_agent::prelude::*;

#[derive(Listener)]
pub(crate) struct Twice<L>(L, L);

impl<L> Twice<L> {
    pub(crate) fn new(vm: &Load<'_>, listener: fn(Step) -> L) -> Self {
        let step = |number, key| Step { number, fate: vm.options().get(key).unwrap_or("idle").to_owned() };
        Self(listener(step(1, "first")), listener(step(2, "second")))
    }
}

pub(crate) struct Step {
    number: u8,
    fate: String,
}

impl Step {
    fn take(&self, set: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.fate.as_str() {
            "idle" => Ok(()),
            "set" => set(),
            "panic-before" => panic!("before the set"),
            "panic-after" => set().map(|()| panic!("after the set")),
            "error-after" => set().and(Err(Error::msg("after the set"))),
            other => Err(Error::msg(format!("unknown fate `{other}`"))),
        }
    }
}

pub(crate) struct Rewrite(pub(crate) Step);

#[jvmti_listener]
impl Rewrite {
    #[jvmti_event]
    fn hook(&self, event: &ClassFileLoadHook) -> Result<()> {
        const MARK: &[u8] = b"version ";
        if !event.name().is_some_and(|name| name.to_str().starts_with("Outputs$")) {
            return Ok(());
        }
        let mut bytes = event.class_data().to_vec();
        let at = bytes.windows(MARK.len()).position(|window| window == MARK).ok_or(Error::msg("no mark"))?;
        bytes[at + MARK.len()] = b'0' + self.0.number;
        self.0.take(|| event.set_class_data(bytes))
    }
}

pub(crate) struct Rebind(pub(crate) Step);

const ONE: NativeMethod = native_method! { static fn one() -> jlong };
const TWO: NativeMethod = native_method! { static fn two() -> jlong };
const NARROW: NativeMethod = native_method! { static fn narrow() -> jint };

fn one<'l>(_: &mut Env<'l>, _: JClass<'l>) -> errors::Result<i64> {
    Ok(1)
}

fn two<'l>(_: &mut Env<'l>, _: JClass<'l>) -> errors::Result<i64> {
    Ok(2)
}

fn narrow<'l>(_: &mut Env<'l>, _: JClass<'l>) -> errors::Result<i32> {
    Ok(3)
}

#[jvmti_listener]
impl Rebind {
    #[jvmti_event]
    fn bind(&self, event: &NativeMethodBind) -> Result<()> {
        let is_target = |name| crate::is_method(event.jvmti(), event.method(), "Outputs", name);
        match self.0.number {
            _ if !is_target("early") && !is_target("late") => Ok(()),
            _ if self.0.fate == "mismatch" => event.set_implementation(&NARROW),
            1 => self.0.take(|| event.set_implementation(&ONE)),
            _ => self.0.take(|| event.set_implementation(&TWO)),
        }
    }
}
