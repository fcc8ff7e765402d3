//! A test's threads, classes, methods, fields and objects. Declaring one posts no event.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;

use super::handles::Handle;
use super::script::{field_id, method_id};
use super::world::{Id, Life, Member, new_id, pointer};
use super::{Class, Object, TestVm, Thread};
use crate::{FieldId, Frame, MethodId, sys};

impl TestVm {
    /// The thread named `main`.
    pub fn main_thread(&self) -> Thread {
        Thread(self.world().main)
    }

    /// Declares a thread, which is alive until its end is posted.
    pub fn thread(&self, name: &str) -> Thread {
        Thread(self.world().add_thread(name, Life::Alive))
    }

    /// Declares or finds a class, by a name such as `java.util.Map$Entry` or `int[]`.
    #[track_caller]
    pub fn class(&self, name: &str) -> Class {
        let signature = signature(name);
        Class(self.world().class(&signature))
    }

    /// Declares an instance of `class`.
    #[track_caller]
    pub fn object(&self, class: Class) -> Object {
        let class = self.own(class).addr();
        Object(self.world().add_object(class))
    }

    /// Declares a `String`.
    pub fn string(&self, text: &str) -> Object {
        Object(self.world().add_string(text.to_owned()))
    }

    /// What an object says, if it is a `String`.
    pub fn text(&self, object: Object) -> Option<String> {
        self.world().strings.get(&object.0).cloned()
    }

    /// Declares or finds a public method. A descriptor looks like `(ILjava/lang/String;)V`.
    #[track_caller]
    pub fn method(&self, class: Class, name: &str, descriptor: &str) -> MethodId {
        assert!(result_of(descriptor).is_some(), "`{descriptor}` is not a method descriptor, such as `(I)V`");
        let class = self.own(class).addr();
        method_id(member(&mut self.world().methods, class, name, descriptor))
    }

    /// As [`method`](Self::method), and makes it native.
    #[track_caller]
    pub fn native_method(&self, class: Class, name: &str, descriptor: &str) -> MethodId {
        let method = self.method(class, name, descriptor);
        self.world().methods.entry(method.id()).and_modify(|method| method.is_native = true);
        method
    }

    /// Declares or finds a field. A descriptor looks like `I` or `Ljava/lang/String;`.
    #[track_caller]
    pub fn field(&self, class: Class, name: &str, descriptor: &str) -> FieldId {
        assert!(after_type(descriptor) == Some(""), "`{descriptor}` is not a field descriptor, such as `I`");
        let class = self.own(class).addr();
        field_id(member(&mut self.world().fields, class, name, descriptor))
    }

    /// Says what a class extends and implements, for patterns with `+` and the types of a hook's values.
    #[track_caller]
    pub fn set_supertypes(&self, class: Class, supertypes: &[Class]) {
        let (class, supertypes) =
            (self.own(class).addr(), supertypes.iter().map(|&one| self.own(one).addr()).collect());
        self.world().classes.entry(class).and_modify(|class| class.supertypes = supertypes);
    }

    /// Gives a class an annotation such as `jakarta.ws.rs.Path`, for patterns with `@`.
    #[track_caller]
    pub fn annotate_class(&self, class: Class, annotation: &str) {
        let class = self.own(class).addr();
        self.world().classes.entry(class).and_modify(|class| class.annotations.push(annotation.to_owned()));
    }

    /// As [`annotate_class`](Self::annotate_class), for a method.
    #[track_caller]
    pub fn annotate_method(&self, method: MethodId, annotation: &str) {
        let method = self.own(method).addr();
        self.world()
            .methods
            .entry(method)
            .and_modify(|method| method.annotations.push(annotation.to_owned()));
    }

    /// Defines a system property, as `-Dname=value` does.
    pub fn set_property(&self, name: &str, value: &str) {
        self.host.set_property(name, value);
    }

    /// Names a class's source file.
    #[track_caller]
    pub fn set_source_file(&self, class: Class, file: &str) {
        let class = self.own(class).addr();
        self.world().classes.entry(class).and_modify(|class| class.source_file = Some(file.to_owned()));
    }

    /// Gives a method its lines, each as the bytecode index where it starts and its number.
    #[track_caller]
    pub fn set_lines(&self, method: MethodId, lines: &[(i64, u16)]) {
        let entry = |&(start_location, line): &(i64, u16)| sys::jvmtiLineNumberEntry {
            start_location,
            line_number: line.into(),
        };
        let method = self.own(method).addr();
        self.world()
            .methods
            .entry(method)
            .and_modify(|method| method.lines = lines.iter().map(entry).collect());
    }

    /// Sets a thread's frames, innermost first, each as a method and a bytecode index, or -1 in a native method.
    /// No event changes them.
    #[track_caller]
    pub fn set_stack(&self, thread: Thread, frames: &[(MethodId, i64)]) {
        let mut stack = Vec::new();
        for &(method, location) in frames {
            self.own(method);
            stack.push(Frame::new(method, location));
        }
        let thread = self.own(thread).addr();
        self.world().threads.entry(thread).and_modify(|thread| thread.stack = stack);
    }

    /// A handle in its raw form, if it is null or this VM's.
    #[track_caller]
    pub(super) fn own(&self, handle: impl Handle) -> *mut () {
        let (id, world) = (handle.id(), self.world());
        let is_own = world.objects.contains_key(&id)
            || world.methods.contains_key(&id)
            || world.fields.contains_key(&id);
        assert!(id == 0 || is_own, "the handle belongs to another `TestVm`");
        pointer(id)
    }
}

fn member(all: &mut BTreeMap<Id, Member>, class: Id, name: &str, descriptor: &str) -> Id {
    let is_same =
        |other: &Member| other.class == class && other.name == name && other.descriptor == descriptor;
    let id = all.iter().find(|(_, other)| is_same(other)).map_or_else(new_id, |(&id, _)| id);
    all.entry(id).or_insert_with(|| Member {
        class,
        name: name.into(),
        descriptor: descriptor.into(),
        ..Member::default()
    });
    id
}

#[track_caller]
fn signature(name: &str) -> String {
    if let Some(element) = name.strip_suffix("[]") {
        return format!("[{}", signature(element));
    }
    let is_name = name.split('.').all(|part| !part.is_empty() && !part.contains(['/', ';', '[']));
    assert!(is_name, "`{name}` is not a class name, such as `java.util.List` or `int[]`");
    match name {
        "boolean" => "Z".to_owned(),
        "long" => "J".to_owned(),
        "byte" | "char" | "short" | "int" | "float" | "double" | "void" => name[..1].to_uppercase(),
        _ => format!("L{};", name.replace('.', "/")),
    }
}

/// What follows the type that `descriptor` starts with.
fn after_type(descriptor: &str) -> Option<&str> {
    let element = descriptor.trim_start_matches('[');
    match element.strip_prefix('L') {
        Some(class) => class.split_once(';').filter(|(name, _)| !name.is_empty()).map(|(_, rest)| rest),
        None => element.strip_prefix(['Z', 'B', 'C', 'S', 'I', 'J', 'F', 'D']),
    }
}

/// The return type of a method descriptor that is well formed.
pub(super) fn result_of(descriptor: &str) -> Option<&str> {
    let mut rest = descriptor.strip_prefix('(')?;
    while !rest.starts_with(')') {
        rest = after_type(rest)?;
    }
    Some(&rest[1..]).filter(|&result| result == "V" || after_type(result) == Some(""))
}
