//! Handlers that take arguments, and carry values.

use jvmti_agent::jni::objects::{JIntArray, JList};
use jvmti_agent::prelude::*;

bind_java_type! { pub Order => ".Typed$Order" }

mod with_members {
    use jvmti_agent::jni;

    jni::bind_java_type! { jni = jvmti_agent::jni, pub Order => ".Typed$Order", methods { fn total() -> jint } }
}

pub(crate) struct Arguments;

struct Span(i32);

impl Drop for Span {
    fn drop(&mut self) {
        println!("hook: dropped {}", self.0);
    }
}

#[jvmti_listener]
impl Arguments {
    #[jvmti_event(
        methods = "Typed.all(boolean, byte, char, short, int, long, float, double, String, List, int[])"
    )]
    #[expect(clippy::too_many_arguments, reason = "it has one of each type")]
    fn all(
        &self,
        _: &MethodEntered,
        z: bool,
        b: i8,
        c: u16,
        s: i16,
        i: i32,
        j: i64,
        f: f32,
        d: f64,
        t: Option<String>,
        l: Option<&JList>,
        a: Option<&JIntArray>,
    ) {
        println!("hook: {z} {b} {c} {s} {i} {j} {f} {d:e} {t:?} {} {}", l.is_some(), a.is_some());
    }

    #[jvmti_event(methods = "Typed.all")]
    fn threw(&self, _: &MethodUnwound, _: bool, _: i8, c: u16, _: i16, i: i32) {
        println!("hook: threw {c} {i}");
    }

    #[jvmti_event(methods = "Typed.sized")]
    fn sized(&self, _: &MethodEntered, length: i32, last: u16, text: Option<String>) {
        let units = Vec::from_iter((1..=length).map(|at| if at == length { last } else { b'a'.into() }));
        println!("sized: {}", text == String::from_utf16(&units).ok());
    }

    #[jvmti_event(methods = "Typed.over")]
    fn text(&self, event: &MethodExited, text: Option<String>) {
        println!("hook: text {text:?} {:?}", event.return_value());
    }

    #[jvmti_event(methods = "Typed.over")]
    fn object<'a>(&self, event: &'a MethodEntered, _: Option<&'a JObject<'a>>) {
        println!("hook: object {}", event.method().descriptor());
    }

    #[jvmti_event(methods = "Typed.sleep(String, ..)", min = "300ms", outermost)]
    fn slow(&self, _: &MethodExited, name: Option<String>) {
        println!("hook: slow {name:?}");
    }

    #[jvmti_event(methods = "Typed$Stream.<init>")]
    fn opened(&self, event: &MethodExited, name: Option<String>) -> Result<()> {
        let class = event.this()?.map(|this| event.jvmti().object_class_name(this)).transpose()?;
        println!("hook: opened {name:?} {class:?}");
        Ok(())
    }

    #[jvmti_event(methods = "Typed$Stream.<init>")]
    fn not_opened(&self, event: &MethodUnwound, name: Option<String>) -> Result<()> {
        println!("hook: not opened {name:?} {:?}", event.this()?);
        Ok(())
    }

    #[jvmti_event(methods = "Typed$Order.place")]
    fn placed(&self, _: &MethodEntered, order: Option<&Order>) {
        println!("hook: placed {}", order.is_some());
    }

    #[jvmti_event(methods = "Typed$Order.place")]
    fn total(&self, event: &MethodEntered, order: Option<&with_members::Order>) -> Result<()> {
        println!("total: {:?}", event.with_jni(|env| Ok(order.map(|order| order.total(env)).transpose()?))?);
        Ok(())
    }

    #[jvmti_event(methods = "Typed.span")]
    fn open(&self, event: &MethodEntered, depth: i32) -> Result<()> {
        if depth == 2 { Ok(()) } else { event.carry(Span(depth)) }
    }

    #[jvmti_event(methods = "Typed.span")]
    fn close(&self, event: &MethodExited, depth: i32) -> Result<()> {
        let span = event.carried::<Span>()?;
        println!("hook: closed {depth} {:?}", span.as_ref().map(|span| span.0));
        Ok(())
    }

    #[jvmti_event(methods = "Typed.forged")]
    fn forged(&self, event: &MethodEntered, text: Option<String>) -> Result<()> {
        println!("hook: forged {text:?}");
        let wrapper = event.jvmti().method_name(event.jvmti().frame(event.thread(), 1)?.method())?;
        event.with_jni(|env| {
            let (key, value) = (env.new_string("probe")?, env.new_string(wrapper.class())?);
            let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
            let arguments = [JValue::Object(&key), JValue::Object(&value)];
            env.call_static_method(
                jni_str!("java/lang/System"),
                jni_str!("setProperty"),
                signature,
                &arguments,
            )?;
            Ok(())
        })
    }
}

/// Which class it stands for is known only when it is loaded.
#[jvmti_event]
pub(crate) fn bound(_: &MethodEntered, _order: Option<&with_members::Order>) {}
