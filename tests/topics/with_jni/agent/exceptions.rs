//! Handlers whose JNI calls throw. `then=` says what the closure does about it.

use jvmti_agent::jni::Env;
use jvmti_agent::prelude::*;

use crate::is_method;

fn parse(env: &mut Env<'_>, text: &str) -> Result<i32> {
    let text = env.new_string(text)?;
    let (class, name) = (jni_str!("java/lang/Integer"), jni_str!("parseInt"));
    Ok(env
        .call_static_method(class, name, jni_sig!("(Ljava/lang/String;)I"), &[JValue::Object(&text)])?
        .i()?)
}

pub(crate) struct Thrower(String);

impl Agent for Thrower {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self(vm.options().get("then").unwrap_or_default().to_owned()))
    }
}

#[jvmti_listener]
impl Thrower {
    fn throw(&self, env: &mut Env<'_>) -> Result<()> {
        let parsed = parse(env, "from the agent");
        match self.0.as_str() {
            "panic" => panic!("pending is {}", env.exception_check()),
            "ignore" => Ok(()),
            _ => parsed.map(drop),
        }
    }

    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        event.with_jni(|env| self.throw(env))
    }

    #[jvmti_event]
    fn prepare(&self, event: &ClassPrepare) -> Result<()> {
        if event.jvmti().class_name(event.class())? != "Bystander$Late" {
            return Ok(());
        }
        event.with_jni(|env| self.throw(env))
    }

    #[jvmti_event]
    fn entry(&self, event: &MethodEntry) -> Result<()> {
        if !is_method(event.jvmti(), event.method(), "Bystander$Late", "fail") {
            return Ok(());
        }
        event.with_jni(|env| self.throw(env))
    }

    #[jvmti_event]
    fn exception(&self, event: &Exception) -> Result<()> {
        if !is_method(event.jvmti(), event.method(), "Bystander$Late", "fail") {
            return Ok(());
        }
        event.with_jni(|env| self.throw(env))
    }

    #[jvmti_event]
    fn end(&self, event: &ThreadEnd) -> Result<()> {
        if event.jvmti().thread_name(event.thread())? != "worker" {
            return Ok(());
        }
        event.with_jni(|env| self.throw(env))
    }
}

/// The JVM sends this event with the application's exception already pending.
pub(crate) struct Allocation;

#[jvmti_listener]
impl Allocation {
    fn is_target(event: &VmObjectAlloc) -> Result<bool> {
        Ok(event.jvmti().class_name(event.class())? == "java.lang.NegativeArraySizeException")
    }

    #[jvmti_event]
    fn succeeds(&self, event: &VmObjectAlloc) -> Result<()> {
        if Self::is_target(event)? {
            println!("parsed {}", event.with_jni(|env| parse(env, "42"))?);
        }
        Ok(())
    }

    #[jvmti_event]
    fn throws(&self, event: &VmObjectAlloc) -> Result<()> {
        if Self::is_target(event)? {
            event.with_jni(|env| parse(env, "from the agent"))?;
        }
        Ok(())
    }

    #[jvmti_event]
    fn panics(&self, event: &VmObjectAlloc) -> Result<()> {
        if Self::is_target(event)? {
            event.with_jni(|env| Ok(parse(env, "from the agent").expect("a number")))?;
        }
        Ok(())
    }
}
