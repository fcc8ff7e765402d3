//! Choosing a method by its arguments, as Java does.

use jni::JValue;
use jvmti_classfile::java_name;

use super::conversions::{NULL, widen, widens};
use crate::env::memory::Temporary;
use crate::functions::objects::access::{Local, Scope, checked};
use crate::functions::objects::members::{Method, Parameter};
use crate::{Error, ErrorCode, Result};

/// A value, and what boxing or unboxing makes of it.
pub(super) struct Offer<'a> {
    pub(super) plain: Local<'a>,
    pub(super) converted: Option<Local<'a>>,
}

/// A method, and arguments of exactly its parameters' types.
pub(super) struct Choice<'c> {
    pub(super) method: &'c Method,
    pub(super) arguments: Vec<JValue<'c>>,
}

impl<'a> Scope<'a> {
    /// The most specific of the methods that take these values.
    pub(super) fn choose<'c>(
        self,
        methods: &[&'c Method],
        offers: &'c [Offer<'_>],
    ) -> Result<Option<Choice<'c>>> {
        let mut choices = Vec::new();
        for &method in methods.iter().filter(|method| method.parameters.len() == offers.len()) {
            let fitted = method.parameters.iter().zip(offers).map(|(parameter, offer)| {
                match (self.fit(method, parameter, &offer.plain)?, &offer.converted) {
                    (None, Some(converted)) => self.fit(method, parameter, converted),
                    (fitted, _) => Ok(fitted),
                }
            });
            choices
                .extend(fitted.collect::<Result<Option<_>>>()?.map(|arguments| Choice { method, arguments }));
        }
        'choices: for (index, choice) in choices.iter().enumerate() {
            for (_, other) in choices.iter().enumerate().filter(|(other, _)| *other != index) {
                if !self.is_as_specific(choice.method, other.method)? {
                    continue 'choices;
                }
            }
            return Ok(Some(choices.swap_remove(index)));
        }
        if choices.is_empty() {
            return Ok(None);
        }
        let all = list(choices.iter().map(|choice| choice.method));
        Err(Error::with_code(ErrorCode::TYPE_MISMATCH, format_args!("the arguments fit each of {all}")))
    }

    fn fit<'c>(
        self,
        method: &Method,
        parameter: &Parameter,
        value: &'c Local<'_>,
    ) -> Result<Option<JValue<'c>>> {
        Ok(match (parameter.descriptor.as_bytes(), value) {
            (&[tag], Local::Primitive(value)) => widen(*value, tag),
            ([_], _) | (_, Local::Primitive(_)) => None,
            (_, Local::Null) => Some(JValue::Object(&NULL)),
            (b"Ljava/lang/Object;", Local::Object(value)) => Some(JValue::Object(value.object())),
            (_, Local::Object(value)) => {
                let Some(class) = self.class_of(method, parameter)? else { return Ok(None) };
                // SAFETY: the first is an object, and the second a class.
                let fits = unsafe { checked!(self, IsInstanceOf, value.object().as_raw(), class.as_raw()) }?;
                fits.then(|| JValue::Object(value.object()))
            }
        })
    }

    /// Whether `other` takes all that `method` does.
    fn is_as_specific(self, method: &Method, other: &Method) -> Result<bool> {
        for (own, others) in method.parameters.iter().zip(&other.parameters) {
            let is_narrower = match (own.descriptor.as_bytes(), others.descriptor.as_bytes()) {
                (&[own], &[others]) => widens(own, others),
                ([_], _) | (_, [_]) => false,
                (_, b"Ljava/lang/Object;") => true,
                _ => match (self.class_of(method, own)?, self.class_of(other, others)?) {
                    // SAFETY: both are classes.
                    (Some(own), Some(others)) => unsafe {
                        checked!(self, IsAssignableFrom, own.as_raw(), others.as_raw())?
                    },
                    _ => false,
                },
            };
            if !is_narrower {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn class_of(self, method: &Method, parameter: &Parameter) -> Result<Option<Temporary<'a>>> {
        let Some(class) = self.jvmti.parameter_class(method, parameter)? else { return Ok(None) };
        // SAFETY: the reference is valid, and the result is null or a new local one.
        let class = unsafe { Temporary::new(self.jvmti, checked!(self, NewLocalRef, class.as_raw())?) };
        Ok((!class.as_raw().is_null()).then_some(class))
    }
}

/// Their parameters, as in `(int), (java.lang.String, long)`.
pub(super) fn list<'m>(methods: impl Iterator<Item = &'m Method>) -> String {
    let mut all = Vec::from_iter(methods.map(|method| {
        let names = method.parameters.iter().map(|parameter| java_name(&parameter.descriptor));
        format!("({})", Vec::from_iter(names).join(", "))
    }));
    all.sort();
    all.join(", ")
}
