//! Calling a method by its name.

use jni::objects::{JClass, JObject, JObjectArray};
use jni::refs::IntoAuto;
use jni::{Env, JValue, jni_sig, jni_str};

use super::conversions::sealed::Argument;
use super::conversions::tag;
use super::overloads::{Choice, Offer, list};
use crate::functions::objects::access::{BOXES, Instance, Local, Scope, by_tag, checked};
use crate::functions::objects::members::Members;
use crate::{Context, Error, ErrorCode, GlobalRef, Jvmti, Result};

impl<'a> Scope<'a> {
    pub(super) fn call(
        self,
        this: &Instance<'_>,
        name: &str,
        arguments: &[Argument<'_>],
    ) -> Result<Local<'a>> {
        self.check_constructed(this)?;
        self.call_member(this.class(), this.members(), Some(this), name, arguments)
    }

    /// `class` is held.
    pub(super) fn call_static(
        self,
        class: &JClass<'_>,
        name: &str,
        arguments: &[Argument<'_>],
    ) -> Result<Local<'a>> {
        self.call_member(class, &*self.static_members(class)?, None, name, arguments)
    }

    pub(super) fn argument(self, argument: &Argument<'_>) -> Result<Local<'a>> {
        match argument {
            Argument::Value(value) => self.local(*value),
            Argument::Text(text) => self.new_string(text),
        }
    }

    /// `members` are those of `class`, which is that of `this`.
    fn call_member(
        self,
        class: &JClass<'_>,
        members: &Members,
        this: Option<&Instance<'_>>,
        name: &str,
        arguments: &[Argument<'_>],
    ) -> Result<Local<'a>> {
        self.jvmti.admit_java()?;
        let overloads = self.jvmti.overloads(class, members, name)?;
        let methods =
            Vec::from_iter(overloads.methods.iter().filter(|method| method.is_static || this.is_some()));
        self.reserve(2 * arguments.len())?;
        let (mut offers, mut copies) = (Vec::new(), Vec::new());
        for argument in arguments {
            let mut plain = self.argument(argument)?;
            if let Local::Object(object) = &plain {
                self.check_constructed(object)?;
                if let Some(copy) = self.hand_over(object)? {
                    plain = self.local(JValue::Object(&copy))?;
                    if let Local::Object(given) = &plain {
                        copies.extend(self.hand_over(given)?.map(|before| [before, copy]));
                    }
                }
            }
            offers.push(Offer { plain, converted: None });
        }
        let place = format_args!("{}.{name}", members.name());
        // Java boxes and unboxes only if no method takes the values as they are.
        for converts in [false, true] {
            for offer in offers.iter_mut().filter(|_| converts) {
                offer.converted = self.convert(&offer.plain)?;
            }
            if let Some(choice) = self.choose(&methods, &offers).context(place)? {
                for (offer, parameter) in offers.iter().zip(&choice.method.parameters) {
                    if let Local::Object(object) = &offer.plain {
                        self.check_argument(object, choice.method.id, &parameter.descriptor)
                            .context(place)?;
                    }
                }
                let objects = offers.iter().filter_map(|offer| match &offer.plain {
                    Local::Object(object) => Some(object),
                    _ => None,
                });
                let given = objects.map(Instance::members).chain([members]);
                self.jvmti.check_may_interrupt(choice.method.id, given).context(place)?;
                let result = self.invoke(this, name, &choice).context(place)?;
                return self.check_unwritten(&copies).context(place).map(|()| result);
            }
        }
        let given = Vec::from_iter(offers.iter().map(|offer| offer.plain.type_name())).join(", ");
        Err(if !methods.is_empty() {
            let taken = list(methods.into_iter());
            let is_twin = taken.contains(&format!("({given})"));
            let twin = if is_twin { " of another class loader" } else { "" };
            Error::with_code(
                ErrorCode::TYPE_MISMATCH,
                format_args!("{place} takes {taken}, and not ({given}){twin}"),
            )
        } else if !overloads.methods.is_empty() {
            Error::msg(format_args!("{place} is not static"))
        } else if overloads.has_internal {
            Error::msg(format_args!(
                "{place} is internal to the JDK: call a method of its API, or read a field"
            ))
        } else {
            Error::msg(format_args!("{} has no method `{name}`", members.name()))
        })
    }

    /// Each pair is what an array held, and the copy that Java got. What Java wrote there is lost to the caller.
    fn check_unwritten(self, copies: &[[GlobalRef<JObject<'static>>; 2]]) -> Result<()> {
        for [before, after] in copies {
            if !self.jvmti.with_jni(|env| have_same_elements(self.jvmti, env, before, after))? {
                return Err(Error::msg(
                    "it wrote to an array, of which it had a copy: call it through `jni`",
                ));
            }
        }
        Ok(())
    }

    /// Boxes or unboxes.
    fn convert(self, value: &Local<'_>) -> Result<Option<Local<'a>>> {
        match *value {
            Local::Null => Ok(None),
            Local::Object(ref object) => Ok(self.unbox(object)?.map(Local::Primitive)),
            Local::Primitive(value) => {
                let Some((name, _)) = BOXES.iter().find(|(_, own)| *own == tag(value)) else {
                    return Ok(None);
                };
                let class = self.jvmti.class_beside(None, name)?;
                self.call_static(&class, "valueOf", &[Argument::Value(value)]).map(Some)
            }
        }
    }

    /// The method is one of the class of `this`, or static in a class that is initialized.
    fn invoke(
        self,
        this: Option<&Instance<'_>>,
        name: &str,
        Choice { method, arguments }: &Choice<'_>,
    ) -> Result<Local<'a>> {
        // This refuses a private method that a redefinition has deleted.
        let holder = self.jvmti.declaring_class(method.id)?;
        if let Some(this) = this.filter(|_| !method.is_static) {
            self.check_receiver(this, name, method.id)?;
        }
        let arguments = Vec::from_iter(arguments.iter().map(JValue::as_jni));
        let (id, arguments, void) =
            (method.id.as_raw(), arguments.as_ptr(), |()| Local::Primitive(JValue::Void));
        // SAFETY: the receiver has the method, each argument has its parameter's type, and the tag is the result's.
        unsafe {
            match (this.filter(|_| !method.is_static).map(|this| this.object().as_raw()), method.result_tag) {
                (Some(this), b'V') => checked!(self, CallVoidMethodA, this, id, arguments).map(void),
                (None, b'V') => {
                    checked!(self, CallStaticVoidMethodA, holder.as_raw(), id, arguments).map(void)
                }
                (Some(this), tag) => by_tag!(self, tag, [
                    CallBooleanMethodA CallByteMethodA CallCharMethodA CallShortMethodA CallIntMethodA CallLongMethodA
                    CallFloatMethodA CallDoubleMethodA CallObjectMethodA
                ], this, id, arguments),
                (None, tag) => by_tag!(self, tag, [
                    CallStaticBooleanMethodA CallStaticByteMethodA CallStaticCharMethodA CallStaticShortMethodA
                    CallStaticIntMethodA CallStaticLongMethodA CallStaticFloatMethodA CallStaticDoubleMethodA
                    CallStaticObjectMethodA
                ], holder.as_raw(), id, arguments),
            }
        }
    }
}

/// The arrays have one type. Other objects are compared by identity, so none of the application's code runs.
fn have_same_elements(
    jvmti: &Jvmti,
    env: &mut Env<'_>,
    one: &JObject<'_>,
    other: &JObject<'_>,
) -> Result<bool> {
    let (Ok(ones), Ok(others)) =
        (env.as_cast::<JObjectArray<'_>>(one), env.as_cast::<JObjectArray<'_>>(other))
    else {
        let (class, name) = (jni_str!("java/util/Objects"), jni_str!("deepEquals"));
        let signature = jni_sig!("(Ljava/lang/Object;Ljava/lang/Object;)Z");
        return Ok(env.call_static_method(class, name, signature, &[one.into(), other.into()])?.z()?);
    };
    if ones.len(env)? != others.len(env)? {
        return Ok(false);
    }
    for index in 0..ones.len(env)? {
        let (one, other) = (ones.get_element(env, index)?.auto(), others.get_element(env, index)?.auto());
        if env.is_same_object(&one, &other)? {
            continue;
        }
        // An array in an array has been copied too.
        let [class, other_class] = [&one, &other].map(|it| jvmti.object_class_name(it).unwrap_or_default());
        if !class.ends_with("[]") || class != other_class || !have_same_elements(jvmti, env, &one, &other)? {
            return Ok(false);
        }
    }
    Ok(true)
}
