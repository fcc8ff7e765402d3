//! Posting calls with their arguments, and lines with their locals.
#![forbid(unsafe_code)]

use std::time::Duration;

use jni::JValue;
use jni::objects::JObject;
use jvmti_classfile::split_descriptor;

use super::posting::check_type;
use super::{Object, TestVm, Thread};
use crate::events::{LineReached, MethodEntered, MethodExited, MethodUnwound};
use crate::instrumentation::Happening;
use crate::instrumentation::hooks::call::{Hook, Runner, Script};
use crate::instrumentation::hooks::carried::Carried;
use crate::instrumentation::hooks::changes::{Changes, Checked, Outcome};
use crate::instrumentation::hooks::need::in_scope;
use crate::instrumentation::hooks::values::{Values, declare, from_bits, to_bits};
use crate::{Event, MethodId};

/// A value that a test owns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are those of `JValue`")]
pub enum TestValue {
    Bool(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `None` is null.
    Object(Option<Object>),
    Void,
}

/// What handlers have changed in a call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Changed {
    /// The argument at this index.
    Argument(usize, TestValue),
    /// It returns this.
    Returns(TestValue),
    /// It throws this, as in `java.io.IOException: the message`.
    Throws(String),
}

/// A call that has been entered. It keeps its arguments, and what handlers carry, for its end.
#[derive(Debug)]
pub struct TestCall<'a> {
    vm: &'a TestVm,
    subject: (Thread, MethodId, Option<Object>),
    arguments: Vec<Given<'a>>,
    carried: Carried,
    changes: Vec<Changed>,
}

/// A name, a descriptor and a value.
type Given<'a> = (Option<&'a str>, String, JValue<'a>);

impl TestVm {
    /// Posts [`MethodEntered`] with all of the method's arguments. `this` is `None` for a static method.
    #[track_caller]
    pub fn call<'a>(
        &'a self,
        thread: Thread,
        method: MethodId,
        this: Option<Object>,
        arguments: &[JValue<'a>],
    ) -> TestCall<'a> {
        let descriptor = self.descriptor(method);
        let parameters = split_descriptor(&descriptor).0;
        assert!(
            parameters.len() == arguments.len(),
            "`{descriptor}` does not take {} arguments",
            arguments.len()
        );
        let mut call = TestCall {
            vm: self,
            subject: (thread, method, this),
            arguments: Vec::new(),
            carried: Carried::default(),
            changes: Vec::new(),
        };
        for (parameter, &argument) in parameters.into_iter().zip(arguments) {
            check_type(parameter, argument);
            call.arguments.push((None, parameter.to_owned(), argument));
        }
        call.changes = call.post::<MethodEntered>(Duration::ZERO, &Happening::Entered);
        call
    }

    /// Posts [`LineReached`] with the locals that are in scope. The line is in the class's
    /// [source file](Self::set_source_file).
    #[track_caller]
    pub fn line_reached(
        &self,
        thread: Thread,
        method: MethodId,
        this: Option<Object>,
        line: u16,
        locals: &[(&str, JValue<'_>)],
    ) {
        let given = |&(name, value)| {
            let tag = JValue::primitive_type(&value).map(|kind| kind.to_string());
            (Some(name), tag.unwrap_or_else(|| "Ljava/lang/Object;".to_owned()), value)
        };
        let (arguments, subject) = (locals.iter().map(given).collect(), (thread, method, this));
        let call =
            TestCall { vm: self, subject, arguments, carried: Carried::default(), changes: Vec::new() };
        call.post::<LineReached>(Duration::ZERO, &Happening::Line(line.into()));
    }

    #[track_caller]
    fn descriptor(&self, method: MethodId) -> String {
        let method = self.own(method).addr();
        self.world().methods[&method].descriptor.clone()
    }

    fn test_value(&self, descriptor: &str, checked: &Checked) -> TestValue {
        match from_bits(descriptor.as_bytes()[0], checked.bits, &checked.reference) {
            JValue::Bool(value) => TestValue::Bool(value),
            JValue::Byte(value) => TestValue::Byte(value),
            JValue::Char(value) => TestValue::Char(value),
            JValue::Short(value) => TestValue::Short(value),
            JValue::Int(value) => TestValue::Int(value),
            JValue::Long(value) => TestValue::Long(value),
            JValue::Float(value) => TestValue::Float(value),
            JValue::Double(value) => TestValue::Double(value),
            JValue::Object(object) => TestValue::Object(self.world().resolve(object.as_raw()).map(Object)),
            JValue::Void => TestValue::Void,
        }
    }
}

impl TestCall<'_> {
    /// What the handlers of its entry have changed. The arguments of its end stay as the test gave them.
    pub fn changes(&self) -> &[Changed] {
        &self.changes
    }

    /// Posts [`MethodExited`], and gives the outcome that handlers want instead.
    #[track_caller]
    pub fn exit(self, return_value: JValue<'_>, elapsed: Duration) -> Option<Changed> {
        self.vm.check_return(self.subject.1, false, return_value);
        self.vm.value(return_value);
        self.post::<MethodExited>(elapsed, &Happening::Exited(return_value)).pop()
    }

    /// Posts [`MethodUnwound`], and gives the outcome that handlers want instead.
    #[track_caller]
    pub fn unwind(self, exception: Object, elapsed: Duration) -> Option<Changed> {
        self.post::<MethodUnwound>(elapsed, &Happening::Unwound(Some(self.vm.throwable(&exception)))).pop()
    }

    #[track_caller]
    fn post<E: Event>(&self, elapsed: Duration, happening: &Happening<'_>) -> Vec<Changed> {
        let (vm, mut bits, mut references) = (self.vm, Vec::new(), Vec::new());
        for &(_, _, value) in &self.arguments {
            vm.value(value);
            match value {
                JValue::Object(object) => references.push(object),
                value => bits.push(to_bits(value)),
            }
        }
        let declared = declare(self.arguments.iter().map(|(name, descriptor, _)| (*name, &**descriptor)));
        let (changes, source_file) = (Changes::default(), vm.facts(self.subject.1).0.source_file);
        let hook = Hook {
            values: Values { declared: &declared, bits: &bits, references: &references, strings: 0 },
            changes: Some(&changes),
            carried: Some(&self.carried),
            source_file: source_file.as_deref().filter(|file| !file.is_empty()),
            in_scope: &if let Happening::Line(_) = happening { in_scope(&declared) } else { String::new() },
            runner: Runner::Script(vm),
        };
        vm.post_call::<E>(self.subject, elapsed, Some(&hook), happening);
        let (decided, descriptor) = (changes.decide(), vm.descriptor(self.subject.1));
        let argument = |(&index, value): (&usize, _)| {
            Changed::Argument(index, vm.test_value(&self.arguments[index].1, value))
        };
        let outcome = decided.outcome.and_then(|outcome| match outcome {
            Outcome::Returns(value) => {
                Some(Changed::Returns(vm.test_value(split_descriptor(&descriptor).1, &value)))
            }
            Outcome::WouldThrow(text) => Some(Changed::Throws(text)),
            Outcome::Throws(_) => None,
        });
        decided.arguments.iter().map(argument).chain(outcome).collect()
    }
}

impl Script for TestVm {
    fn is_instance(&self, object: &JObject<'_>, descriptor: &str) -> bool {
        let world = self.world();
        let family = world.resolve(object.as_raw()).map(|object| world.family(world.objects[&object]));
        descriptor == "Ljava/lang/Object;"
            || family.iter().flatten().any(|class| world.classes[class].signature == descriptor)
    }

    fn string(&self, text: &str) -> JObject<'static> {
        TestVm::string(self, text).into_reference()
    }

    fn text(&self, string: &JObject<'_>) -> String {
        let world = self.world();
        world.resolve(string.as_raw()).and_then(|id| world.strings.get(&id).cloned()).unwrap_or_default()
    }
}
