//! Turns Java's values into a handler's parameters.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use jni::JValue;
use jni::objects::{self, JObject, JObjectArray, JString};
use jni::refs::{LoaderContext, Reference, TransparentReference};
use jni::strings::JNIStr;
use jvmti_classfile::java_name;

use super::call::{Call, Hook, Runner};
use super::events::{Borrowed, LineReached, MethodEntered, MethodExited, MethodUnwound};
use super::need::find_local;
use super::values::Declared;
use crate::env::pending::without_pending;
use crate::{Error, ErrorCode, Jvmti, MethodName, Result, sys};

/// One value, on its way to a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Passed<'a> {
    call: &'a Call<'a>,
    hook: &'a Hook<'a>,
    declared: &'a Declared,
}

/// An event that has values for parameters.
pub trait Hooked {
    /// That for the handler's parameter at `index` after the event.
    fn parameter(&self, index: usize) -> Result<Passed<'_>>;
}

macro_rules! hooked {
    ($($event:ident)*) => {$(
        impl Hooked for $event {
            #[inline(always)]
            fn parameter(&self, index: usize) -> Result<Passed<'_>> {
                self.0.passed(|declared| declared.get(index))
            }
        }
    )*};
}

hooked!(MethodEntered MethodExited MethodUnwound);

impl Hooked for LineReached {
    #[inline]
    fn parameter(&self, index: usize) -> Result<Passed<'_>> {
        self.0.passed(|declared| find_local(self.0.methods().locals.get(index)?, declared))
    }
}

impl Borrowed {
    #[inline(always)]
    fn passed<'a>(&'a self, find: impl FnOnce(&'a [Declared]) -> Option<&'a Declared>) -> Result<Passed<'a>> {
        let call = self.call();
        let passed =
            call.hook.and_then(|hook| Some(Passed { call, hook, declared: find(hook.values.declared)? }));
        passed.ok_or_else(|| Error::msg("the value of a parameter was not passed"))
    }
}

/// A type that a parameter after the event can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a value of Java's",
    label = "use `bool`, `i8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64`, `Option<String>` or `Option<&JObject>`",
    note = "a reference can be null, so it is always an `Option`; any of jni's reference types can stand for `JObject`"
)]
pub trait FromJava<'a>: Sized {
    /// Gives the descriptor of the Java type.
    const DESCRIPTOR: fn() -> String;

    /// Checks the value's type, and converts it.
    fn read(passed: Passed<'a>, name: JavaName<Self>) -> Result<Self>;
}

/// A type of our `bind_java_type!`.
///
/// # Safety
/// It holds no id of a method or a field, so an instance of any class of its name may be one.
pub unsafe trait BoundByName {
    /// The class as it was written, which without a package is after a dot.
    const NAME: &'static str;
}

/// `JavaName::<T>::OF` is this constant, unless there is an inherent one for `T`.
pub trait UnknownName {
    /// It has no name.
    const OF: Self;
}

/// Tells a macro which Java type a parameter stands for, where the name is a constant and says all.
#[derive(Debug)]
pub struct JavaName<T>(Option<&'static str>, PhantomData<fn(T) -> T>);

impl<T> UnknownName for JavaName<T> {
    const OF: Self = Self(None, PhantomData);
}

impl<T> JavaName<T> {
    /// The type as Java writes it.
    pub const fn get(&self) -> Option<&'static str> {
        self.0
    }
}

impl<T: BoundByName> JavaName<Option<&T>> {
    /// That of this type.
    pub const OF: Self = Self(
        Some(if let [b'.', ..] = T::NAME.as_bytes() { T::NAME.split_at(1).1 } else { T::NAME }),
        PhantomData,
    );
}

macro_rules! names {
    ($($ty:ty = $name:literal),* $(,)?) => {$(
        impl JavaName<$ty> {
            /// That of this type.
            pub const OF: Self = Self(Some($name), PhantomData);
        }
    )*};
}

macro_rules! primitives {
    ($($ty:ident $variant:ident $descriptor:literal $name:literal,)*) => {$(
        names!($ty = $name);

        #[diagnostic::do_not_recommend]
        impl FromJava<'_> for $ty {
            const DESCRIPTOR: fn() -> String = || $descriptor.to_owned();

            #[inline(always)]
            fn read(passed: Passed<'_>, _: JavaName<Self>) -> Result<Self> {
                match passed.hook.values.get(passed.declared) {
                    JValue::$variant(value) => Ok(value),
                    _ => Err(passed.origin().mismatch(None, $name)),
                }
            }
        }
    )*};
}

primitives! {
    bool Bool "Z" "boolean", i8 Byte "B" "byte", u16 Char "C" "char", i16 Short "S" "short",
    i32 Int "I" "int", i64 Long "J" "long", f32 Float "F" "float", f64 Double "D" "double",
}

macro_rules! references {
    ($($ty:ident $name:literal,)*) => { names!($(Option<&objects::$ty<'_>> = $name),*); };
}

names!(
    Option<String> = "java.lang.String",
    Option<&JObjectArray<'_, JObject<'_>>> = "java.lang.Object[]",
    Option<&JObjectArray<'_, JString<'_>>> = "java.lang.String[]",
);

references! {
    JObject "java.lang.Object", JString "java.lang.String", JCharSequence "java.lang.CharSequence",
    JClass "java.lang.Class", JClassLoader "java.lang.ClassLoader", JThread "java.lang.Thread",
    JThrowable "java.lang.Throwable", JStackTraceElement "java.lang.StackTraceElement", JByteBuffer "java.nio.ByteBuffer",
    JCollection "java.util.Collection", JIterator "java.util.Iterator", JList "java.util.List", JMap "java.util.Map",
    JSet "java.util.Set", JBooleanArray "boolean[]", JByteArray "byte[]", JCharArray "char[]", JShortArray "short[]",
    JIntArray "int[]", JLongArray "long[]", JFloatArray "float[]", JDoubleArray "double[]",
}

#[diagnostic::do_not_recommend]
impl<'a, T: TransparentReference> FromJava<'a> for Option<&'a T> {
    const DESCRIPTOR: fn() -> String = || descriptor_of(&T::class_name());

    #[inline(always)]
    fn read(passed: Passed<'a>, name: JavaName<Self>) -> Result<Self> {
        let object = passed.instance_of(&T::class_name())?;
        if let (Some(object), None, Runner::Jvm(_)) = (object, name.0, passed.hook.runner) {
            check_binding::<T>(passed.call.jvmti, object)?;
        }
        // SAFETY: the object is an instance of a class of that name, and of the one that `T` has any ids of. Both types
        // have the layout of a `jobject`.
        Ok(object.map(|object| unsafe { &*std::ptr::from_ref(object).cast() }))
    }
}

#[diagnostic::do_not_recommend]
impl FromJava<'_> for Option<String> {
    const DESCRIPTOR: fn() -> String = || descriptor_of(&JString::class_name());

    #[inline(always)]
    fn read(passed: Passed<'_>, _: JavaName<Self>) -> Result<Self> {
        let Some(string) = passed.instance_of(&JString::class_name())? else { return Ok(None) };
        Ok(Some(match passed.hook.runner {
            // SAFETY: it is the running native's `JNIEnv`, and only the bootstrap loader has a class of that name.
            Runner::Jvm(jni) => unsafe { text(jni, string.as_raw()) },
            Runner::Script(script) => script.text(string),
        }))
    }
}

/// A type of jni's own `bind_java_type!` stands for the first class that jni finds, and may hold its ids.
#[inline(never)]
fn check_binding<T: Reference>(jvmti: &Jvmti, object: &JObject<'_>) -> Result<()> {
    let is_instance = jvmti.with_jni(|env| {
        let class = env.get_object_class(object)?;
        let loader = jvmti.class_loader(env, &class)?.unwrap_or_default();
        let class = T::lookup_class(env, &LoaderContext::Loader(&loader))?;
        Ok(env.is_instance_of(object, &**class)?)
    })?;
    is_instance.then_some(()).ok_or_else(|| {
        let message = format!(
            "jni has bound the {} of another class loader; the prelude's `bind_java_type!` fits each",
            T::class_name().to_str()
        );
        Error::with_code(ErrorCode::TYPE_MISMATCH, message)
    })
}

/// `name` is as `Class.getName` gives it.
fn descriptor_of(name: &JNIStr) -> String {
    let name = name.to_str().replace('.', "/");
    if name.starts_with('[') { name } else { format!("L{name};") }
}

/// A lone surrogate becomes U+FFFD.
///
/// # Safety
/// `jni` is this thread's and usable, and `string` is a `String`.
#[inline]
unsafe fn text(jni: *mut sys::JNIEnv, string: sys::jstring) -> String {
    /// Whole blocks need no loop for what is left over, which would take most of a short string's time.
    const BLOCK: usize = 16;
    let (mut short, mut long) = ([MaybeUninit::<[u16; BLOCK]>::uninit(); 16], Vec::new());
    // SAFETY: the caller vouches for both. A string never changes, and the region fills the room up to the zeros.
    let read = || unsafe {
        let length = raw_jni!(jni, GetStringLength, string) as usize;
        let count = length / BLOCK + 1;
        let room = short.get_mut(..count).unwrap_or_else(|| {
            long.reserve_exact(count);
            &mut long.spare_capacity_mut()[..count]
        });
        room[count - 1].write([0; BLOCK]);
        // One whose constructor has not run has no array, which JDK 8 would read.
        if length > 0 {
            raw_jni!(jni, GetStringRegion, string, 0, length as sys::jint, room.as_mut_ptr().cast());
        }
        (std::slice::from_raw_parts(room.as_ptr().cast::<u16>(), count * BLOCK), length)
    };
    // SAFETY: the caller vouches for `jni`.
    let (units, length) = unsafe { without_pending(jni, read) };
    if units.iter().fold(0, |all, unit| all | unit) >= 0x80 {
        return String::from_utf16_lossy(&units[..length]);
    }
    let mut bytes = Vec::from_iter(units.iter().map(|&unit| unit as u8));
    bytes.truncate(length);
    // SAFETY: it is ASCII.
    unsafe { String::from_utf8_unchecked(bytes) }
}

impl<'a> Passed<'a> {
    /// The object, unless it is null. The class is known by its name alone, since each loader may have its own.
    #[inline(always)]
    fn instance_of(self, class: &JNIStr) -> Result<Option<&'a JObject<'a>>> {
        match (self.hook.values.get(self.declared), class.to_bytes()) {
            (JValue::Object(object), _) if object.is_null() => Ok(None),
            (JValue::Object(object), b"java.lang.Object") => Ok(Some(object)),
            (JValue::Object(object), b"java.lang.String") if self.hook.values.is_string(self.declared) => {
                Ok(Some(object))
            }
            (value, _) => self.origin().check(value, class).map(Some),
        }
    }

    #[inline(always)]
    fn origin(self) -> Origin<'a> {
        let (&Call { jvmti, method, .. }, &Hook { in_scope, runner, .. }) = (self.call, self.hook);
        Origin { jvmti, method, declared: self.declared, in_scope, runner }
    }
}

/// Where a value comes from. It does not borrow the call, which then need not be in memory for the sake of an error.
struct Origin<'a> {
    jvmti: &'a Jvmti,
    method: &'a MethodName,
    declared: &'a Declared,
    in_scope: &'a str,
    runner: Runner<'a>,
}

impl<'a> Origin<'a> {
    #[inline(never)]
    fn check(self, value: JValue<'a>, class: &JNIStr) -> Result<&'a JObject<'a>> {
        let wanted = || java_name(&descriptor_of(class));
        let JValue::Object(object) = value else { return Err(self.mismatch(None, &wanted())) };
        let is_instance = match self.runner {
            Runner::Jvm(_) => self.jvmti.is_instance_by_name(object, class, &|| descriptor_of(class))?,
            Runner::Script(script) => script.is_instance(object, &descriptor_of(class)),
        };
        if is_instance {
            Ok(object)
        } else {
            Err(self.mismatch(Some(self.jvmti.object_class_name(object)?), &wanted()))
        }
    }

    /// Without an `actual` class, it names the declared type.
    #[cold]
    #[inline(never)]
    fn mismatch(&self, actual: Option<String>, wanted: &str) -> Error {
        let Self { method, declared, in_scope, .. } = self;
        let name = declared.name.as_ref().map_or("an argument".into(), |name| format!("`{name}`"));
        let actual = actual.unwrap_or_else(|| java_name(&declared.descriptor));
        Error::with_code(
            ErrorCode::TYPE_MISMATCH,
            format_args!("{name} in {method} is a {actual}, not a {wanted}{in_scope}"),
        )
    }
}
