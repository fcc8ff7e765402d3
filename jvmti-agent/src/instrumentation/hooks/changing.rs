//! How a handler changes a call, and the checks that each change passes.
#![forbid(unsafe_code)]

use jni::objects::{JClass, JClassLoader, JObject, JThrowable};
use jni::strings::JNIStr;
use jni::{Env, JValue, jni_sig, jni_str};
use jvmti_classfile::{java_name, split_descriptor};
use jvmti_core::instrumentation::Activation;

use super::call::{Call, PROBE_FRAMES, Runner};
use super::changes::{Changes, Checked, Outcome, Proposal};
use super::events::{Borrowed, MethodEntered, MethodExited, MethodUnwound};
use super::values::to_bits;
use super::watchable::CLASS_PREFIX;
use crate::functions::threads::throwing::new_exception;
use crate::values::conversions::sealed::Argument;
use crate::{Error, ErrorCode, IntoValue, JavaValue, MethodId, Result};

impl MethodEntered {
    /// Makes the call throw a new exception before its first instruction. The method's loader finds `class`.
    ///
    /// Like each change, it needs `changes`, and counts only if the handler then returns `Ok`.
    pub fn throw_new(&self, class: &JNIStr, message: &str) -> Result<()> {
        self.0.changing()?.throw_new(class, message, true)
    }

    /// Makes the call return `value` before its first instruction. For `void`, that is `JValue::Void`.
    pub fn return_early<'v, Kind>(&self, value: impl IntoValue<'v, Kind>) -> Result<()> {
        self.0.changing()?.set_result(self.0.convert(value)?.as_jvalue())
    }

    /// Replaces the argument at `index`, which counts from 0 and leaves out `this`.
    pub fn set_argument<'v, Kind>(&self, index: usize, value: impl IntoValue<'v, Kind>) -> Result<()> {
        self.0.changing()?.set_argument(index, self.0.convert(value)?.as_jvalue())
    }
}

macro_rules! ends {
    ($($event:ident $result:literal,)*) => {$(
        impl $event {
            /// Makes the call end with a new exception instead, as [`MethodEntered::throw_new`] does.
            pub fn throw_new(&self, class: &JNIStr, message: &str) -> Result<()> {
                self.0.changing()?.throw_new(class, message, false)
            }

            #[doc = $result]
            ///
            /// Like each change, it needs `changes`, and counts only if the handler then returns `Ok`.
            pub fn set_return_value<'v, Kind>(&self, value: impl IntoValue<'v, Kind>) -> Result<()> {
                self.0.changing()?.set_result(self.0.convert(value)?.as_jvalue())
            }
        }
    )*};
}

ends! {
    MethodExited "Replaces the result.",
    MethodUnwound "Drops the exception, and makes the call return `value`. For `void`, that is `JValue::Void`.",
}

struct Changing<'a> {
    call: &'a Call<'a>,
    changes: &'a Changes,
    runner: Runner<'a>,
    method: MethodId,
}

impl Borrowed {
    fn convert<'v, Kind>(&self, value: impl IntoValue<'v, Kind>) -> Result<JavaValue> {
        let jvmti = self.call().jvmti;
        match (value.into_argument(), self.call().hook.map(|hook| hook.runner)) {
            (Argument::Text(text), Some(Runner::Script(script))) => jvmti.value(&script.string(&text)),
            (Argument::Text(text), _) => jvmti.value(text),
            (Argument::Value(value), _) => jvmti.value(value),
        }
    }

    fn changing(&self) -> Result<Changing<'_>> {
        if !self.methods().changes {
            return Err(Error::msg(
                "a call is changed only on request: give the attribute `changes`, or use `Methods::with_changes`",
            ));
        }
        let call = self.call();
        let Some((changes, runner)) = call.hook.and_then(|hook| Some((hook.changes?, hook.runner))) else {
            return Err(Error::msg(format_args!("this call of {} cannot be changed", call.method)));
        };
        Ok(Changing { call, changes, runner, method: call.frame()?.method() })
    }
}

impl Changing<'_> {
    fn set_argument(&self, index: usize, value: JValue<'_>) -> Result<()> {
        let (method, parameters) = (self.call.method, split_descriptor(self.call.method.descriptor()).0);
        let checked = match parameters.get(index) {
            Some(descriptor) => self.check(value, descriptor),
            None => Err(Error::msg(format_args!("it has {}, which count from 0", parameters.len()))),
        };
        let checked = checked
            .map_err(|error| error.context(format_args!("cannot set argument {index} of {method}")))?;
        self.changes.propose(Proposal::Argument(index, checked));
        Ok(())
    }

    fn set_result(&self, value: JValue<'_>) -> Result<()> {
        let method = self.call.method;
        let checked = match method.name() {
            "<init>" => Err(Error::msg("a constructor cannot be skipped")),
            _ => self.check(value, split_descriptor(method.descriptor()).1),
        };
        let checked =
            checked.map_err(|error| error.context(format_args!("cannot set the result of {method}")))?;
        self.changes.propose(Proposal::Outcome(Outcome::Returns(checked)));
        Ok(())
    }

    fn throw_new(&self, class: &JNIStr, message: &str, is_entry: bool) -> Result<()> {
        let (jvmti, name) = (self.call.jvmti, class.to_str().replace('/', "."));
        let outcome = match self.runner {
            Runner::Script(_) => Ok(Outcome::WouldThrow(format!("{name}: {message}"))),
            Runner::Jvm(_) => self.check_trust(is_entry).and_then(|()| {
                jvmti.with_jni(|env| {
                    let (_, class) = self.resolve(env, &name)?;
                    let exception = new_exception(jvmti, env, &class, message)?;
                    drop_probe_frames(env, &exception)?;
                    jvmti.global_ref(&exception).map(Outcome::Throws)
                })
            }),
        };
        let outcome = outcome
            .map_err(|error| error.context(format_args!("cannot throw {name} from {}", self.call.method)))?;
        self.changes.propose(Proposal::Outcome(outcome));
        Ok(())
    }

    fn check(&self, value: JValue<'_>, descriptor: &str) -> Result<Checked> {
        let (jvmti, null) = (self.call.jvmti, JObject::null());
        let object = if let JValue::Object(object) = value { object } else { &null };
        match self.runner {
            Runner::Script(script) if !object.is_null() && script.is_instance(object, descriptor) => {}
            Runner::Script(_) if !object.is_null() => {
                let (actual, declared) = (jvmti.object_class_name(object)?, java_name(descriptor));
                return Err(Error::with_code(
                    ErrorCode::TYPE_MISMATCH,
                    format_args!("a {actual} does not fit {declared}"),
                ));
            }
            Runner::Script(_) => _ = jvmti.fit(value, descriptor, self.method)?,
            Runner::Jvm(_) => {
                self.check_trust(false)?;
                jvmti.fit(value, descriptor, self.method)?;
                jvmti.check_no_address(value, self.method)?;
                if !object.is_null() {
                    self.check_access(descriptor)?;
                    if !self.is_argument(object)?
                        && let Some(reference) = jvmti.hand_over(value)?
                    {
                        return Ok(Checked { bits: to_bits(value), reference });
                    }
                }
            }
        }
        Ok(Checked { bits: to_bits(value), reference: jvmti.global_ref(object)? })
    }

    /// The application has those already, and may wait for what is written to them.
    fn is_argument(&self, object: &JObject<'_>) -> Result<bool> {
        let own = self.call.hook.map_or(&[][..], |hook| hook.values.references);
        self.call
            .jvmti
            .with_jni(|env| Ok(own.iter().any(|it| env.is_same_object(it, object).unwrap_or(false))))
    }

    fn check_trust(&self, throws_at_entry: bool) -> Result<()> {
        self.call.jvmti.check_call_may_change(self.method, PROBE_FRAMES, throws_at_entry)
    }

    /// Woven code casts a new reference, and a method may name a class that its own code cannot use.
    fn check_access(&self, descriptor: &str) -> Result<()> {
        let (jvmti, element) = (self.call.jvmti, descriptor.trim_start_matches('['));
        if element.len() == 1 || element == "Ljava/lang/Object;" {
            return Ok(());
        }
        let (name, package) =
            (java_name(element), |name: &str| name.rsplit_once('.').map(|(package, _)| package.to_owned()));
        jvmti.with_jni(|env| {
            let (loader, class) = self.resolve(env, &name)?;
            let (modifiers, its_loader) =
                (jvmti.class_modifiers(&class)?, jvmti.class_loader(env, &class)?.unwrap_or_default());
            let is_beside = package(&name) == package(self.call.method.class())
                && env.is_same_object(&loader, &its_loader)?;
            (is_beside
                || (modifiers.is_public() || modifiers.is_protected()) && self.is_exported(env, &class)?)
            .then_some(())
            .ok_or_else(|| Error::msg(format_args!("its class has no access to {name}")))
        })
    }

    /// Whether the module of the method's class may use a public class.
    fn is_exported(&self, env: &mut Env<'_>, class: &JClass<'_>) -> Result<bool> {
        let jvmti = self.call.jvmti;
        if jvmti.version().jdk() < 9 {
            return Ok(true);
        }
        let (class, own) =
            (jvmti.value(class)?, jvmti.value(&jvmti.method_declaring_class(env, self.method)?)?);
        let (module, own) = (class.call("getModule", ())?, own.call("getModule", ())?);
        Ok(own.call("canRead", &module)?.get()?
            && module.call("isExported", (&class.call("getPackageName", ())?, &own))?.get()?)
    }

    /// The method's loader, and the class that it has for a name.
    fn resolve<'l>(&self, env: &mut Env<'l>, name: &str) -> Result<(JClassLoader<'l>, JClass<'l>)> {
        let class = self.call.jvmti.method_declaring_class(env, self.method)?;
        let loader = self.call.jvmti.class_loader(env, &class)?.unwrap_or_default();
        let class = self.call.jvmti.resolve_class(env, name, &loader)?;
        Ok((loader, class))
    }
}

/// Makes the stack trace begin in the changed method.
fn drop_probe_frames(env: &mut Env<'_>, exception: &JThrowable<'_>) -> Result<()> {
    let trace = exception.get_stack_trace(env)?;
    let length = if trace.is_null() { 0 } else { trace.len(env)? };
    if length < PROBE_FRAMES
        || !trace.get_element(env, 0)?.get_class_name(env)?.try_to_string(env)?.starts_with(CLASS_PREFIX)
    {
        return Ok(());
    }
    let (name, signature) = (jni_str!("copyOfRange"), jni_sig!("([Ljava/lang/Object;II)[Ljava/lang/Object;"));
    let range = [(&trace).into(), JValue::Int(PROBE_FRAMES as i32), JValue::Int(length as i32)];
    let rest = env.call_static_method(jni_str!("java/util/Arrays"), name, signature, &range)?.l()?;
    env.call_method(
        exception,
        jni_str!("setStackTrace"),
        jni_sig!("([Ljava/lang/StackTraceElement;)V"),
        &[(&rest).into()],
    )?;
    Ok(())
}
