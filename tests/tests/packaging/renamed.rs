//! Every macro, in a crate that knows `jvmti-agent` only as `my_agent`.

use my_agent::events::VmInit;
use my_agent::jni::objects::JClass;
use my_agent::jni::{Env, JValue};
use my_agent::{Agent, Load, Result};

#[my_agent::jvmti_event]
fn function(event: &VmInit) -> Result<()> {
    println!("function: {}", event.jvmti().thread_name(event.thread())?);
    Ok(())
}

struct Methods;

#[my_agent::jvmti_listener]
impl Methods {
    #[my_agent::jvmti_event]
    fn method(&self, event: &VmInit) -> Result<()> {
        event.with_jni(|env| {
            let (class, name) = (my_agent::jni_str!("java/lang/Math"), my_agent::jni_str!("abs"));
            let result =
                env.call_static_method(class, name, my_agent::jni_sig!("(I)I"), &[JValue::Int(-7)])?;
            println!("method: abs {}", result.i()?);
            Ok(())
        })
    }
}

#[derive(my_agent::Listener)]
struct Derived(Option<Methods>);

fn twice<'local>(_: &mut Env<'local>, _: JClass<'local>, x: i32) -> Result<i32> {
    Ok(2 * x)
}

impl Agent for Derived {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        println!("native: {:?}", my_agent::native_method! { static fn twice(x: jint) -> jint });
        Ok(Self(Some(Methods)))
    }
}

my_agent::export_agent!(function, Derived);
