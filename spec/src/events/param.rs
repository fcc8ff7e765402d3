//! The `param` lines of `events.spec`.

use super::Extension;
use crate::blocks::{Block, Line, Result, check_name, is_identifier};

/// One parameter of an event's callback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventParam {
    /// The name of the parameter and of its accessor.
    pub name: String,
    /// The C type.
    pub ty: ParamType,
    /// Whether the JVM may pass null.
    pub nullable: bool,
    /// The parameter that holds this slice's length.
    pub length: Option<String>,
    /// The parameter that must not be null for this one to have a meaning.
    pub only_if: Option<String>,
    /// Whether it is a method that has a frame on the current thread.
    pub is_on_stack: bool,
    /// A more exact Rust type than the C type gives.
    pub view: Option<String>,
    /// How safe code reaches the parameter.
    pub accessor: Accessor,
    /// The accessor's documentation.
    pub doc: String,
}

/// How safe code reaches a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessor {
    /// Through a generated method.
    Generated,
    /// Through a hand-written method of the same name.
    Custom,
    /// Through a hand-written setter.
    Out,
    /// Only as a part of another accessor's result.
    Hidden,
}

macro_rules! param_types {
    ($($variant:ident $c:literal,)*) => {
        /// The C type of an event's parameter.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ParamType {
            $(#[doc = concat!("`", $c, "`")] $variant,)*
        }

        impl ParamType {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// The type as C spells it.
            pub fn c_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $c,)*
                }
            }
        }
    };
}

param_types! {
    JniEnv "JNIEnv*",
    Thread "jthread",
    Class "jclass",
    Object "jobject",
    Method "jmethodID",
    Field "jfieldID",
    Location "jlocation",
    Int "jint",
    Long "jlong",
    Boolean "jboolean",
    Char "char",
    Value "jvalue",
    Text "const char*",
    Bytes "const unsigned char*",
    AddressMap "const jvmtiAddrLocationMap*",
    Address "const void*",
    MutAddress "void*",
    IntOut "jint*",
    BytesOut "unsigned char**",
    AddressOut "void**",
}

impl ParamType {
    /// The `jvmtiParamTypes` constant that a JVM reports for an extension's parameter of this type.
    pub fn extension_constant(self) -> Option<&'static str> {
        Some(match self {
            Self::JniEnv => "JVMTI_TYPE_JNIENV",
            Self::Thread => "JVMTI_TYPE_JTHREAD",
            Self::Class => "JVMTI_TYPE_JCLASS",
            Self::Object => "JVMTI_TYPE_JOBJECT",
            Self::Method => "JVMTI_TYPE_JMETHODID",
            Self::Field => "JVMTI_TYPE_JFIELDID",
            Self::Int => "JVMTI_TYPE_JINT",
            Self::Location | Self::Long => "JVMTI_TYPE_JLONG",
            Self::Boolean => "JVMTI_TYPE_JBOOLEAN",
            Self::Text => "JVMTI_TYPE_CCHAR",
            Self::Address => "JVMTI_TYPE_CVOID",
            _ => return None,
        })
    }

    /// The `jvmtiParamKind` constant that goes with [`extension_constant`](Self::extension_constant).
    pub fn extension_kind(self) -> &'static str {
        match self {
            Self::JniEnv | Self::Text | Self::Address => "JVMTI_KIND_IN_PTR",
            _ => "JVMTI_KIND_IN",
        }
    }

    fn parse(name: &str, line: Line<'_>) -> Result<Self> {
        let known = Self::ALL.iter().copied().find(|known| known.c_name() == name);
        known.ok_or_else(|| line.at.error(format!("unknown type `{name}`")))
    }

    fn is_slice(self) -> bool {
        matches!(self, Self::Bytes | Self::AddressMap)
    }

    fn is_out(self) -> bool {
        matches!(self, Self::IntOut | Self::BytesOut | Self::AddressOut)
    }

    fn is_pointer(self) -> bool {
        !matches!(self, Self::Location | Self::Int | Self::Long | Self::Boolean | Self::Char | Self::Value)
    }

    fn views(self) -> &'static [&'static str] {
        match self {
            Self::Object => &["JThrowable", "JClassLoader"],
            Self::Int => &["usize"],
            Self::Long => &["u64"],
            _ => &[],
        }
    }
}

pub(super) fn parse_all(block: &Block<'_>) -> Result<Vec<EventParam>> {
    let mut params: Vec<_> = block.all("param").map(parse).collect::<Result<_>>()?;
    let lengths: Vec<_> = params.iter().filter_map(|param| param.length.clone()).collect();
    for param in params.iter_mut().filter(|param| lengths.contains(&param.name)) {
        param.accessor = Accessor::Hidden;
    }
    for (index, line) in block.all("param").enumerate() {
        check(&params, index).map_err(|cause| line.at.error(cause))?;
    }
    // Last, because a slice that lacks its length also leaves that length looking undocumented.
    let undocumented = |param: &EventParam| param.accessor == Accessor::Generated && param.doc.is_empty();
    match block.all("param").zip(&params).find(|(_, param)| undocumented(param)) {
        Some((line, param)) => Err(line.at.error(format!("`{}` lacks its doc", param.name))),
        None => Ok(params),
    }
}

pub(super) fn parse_extension(block: &Block<'_>, params: &[EventParam]) -> Result<Extension> {
    let older = block.optional("older")?.map(|line| {
        if params.iter().any(|param| !param.nullable) {
            return Err(line.at.error("with `older`, every parameter must be nullable"));
        }
        line.value.split(',').map(|name| ParamType::parse(name.trim(), line)).collect::<Result<Vec<_>>>()
    });
    let older = older.transpose()?;
    let mut types = params.iter().map(|param| param.ty).chain(older.iter().flatten().copied());
    if let Some(ty) = types.find(|ty| ty.extension_constant().is_none()) {
        return Err(block.head.at.error(format!("an extension cannot have a `{}`", ty.c_name())));
    }
    Ok(Extension { id: block.required("id")?.value.to_owned(), older })
}

fn parse(line: Line<'_>) -> Result<EventParam> {
    let mut columns = line.value.splitn(4, '|').map(str::trim);
    let [name, ty, flags, doc] = std::array::from_fn(|_| columns.next().unwrap_or(""));
    if !is_identifier(name) || ty.is_empty() {
        return Err(line.at.error("expected `param name | C type | flags | doc`"));
    }
    check_name(name, line)?;
    let ty = ParamType::parse(ty, line)?;
    let mut param = EventParam {
        name: name.to_owned(),
        ty,
        nullable: false,
        length: None,
        only_if: None,
        is_on_stack: false,
        view: None,
        accessor: if ty == ParamType::JniEnv { Accessor::Hidden } else { Accessor::Generated },
        doc: doc.to_owned(),
    };
    for flag in flags.split_whitespace() {
        match (flag, flag.split_once('=')) {
            ("nullable", _) => param.nullable = true,
            ("on-stack", _) if ty == ParamType::Method => param.is_on_stack = true,
            ("out", _) => param.accessor = Accessor::Out,
            ("custom", _) => param.accessor = Accessor::Custom,
            ("hidden", _) => param.accessor = Accessor::Hidden,
            (_, Some(("len", other))) => param.length = Some(other.to_owned()),
            (_, Some(("if", other))) => param.only_if = Some(other.to_owned()),
            (_, Some(("as", view))) => param.view = Some(view.to_owned()),
            _ => return Err(line.at.error(format!("unknown flag `{flag}`"))),
        }
    }
    Ok(param)
}

fn check(params: &[EventParam], index: usize) -> std::result::Result<(), String> {
    let EventParam { name, ty, nullable, length, only_if, view, accessor, .. } = &params[index];
    let find = |name: &String| params.iter().find(|other| other.name == *name);
    let generated = *accessor == Accessor::Generated;
    Err(if params[..index].iter().any(|other| other.name == *name) {
        format!("duplicate parameter `{name}`")
    } else if ty.is_slice() && length.is_none() {
        format!("the slice `{name}` lacks its length: add `len=NAME`")
    } else if !ty.is_slice() && length.is_some() {
        format!("`{name}` has a length, but `{}` is not a slice", ty.c_name())
    } else if length
        .as_ref()
        .is_some_and(|length| find(length).is_none_or(|other| other.ty != ParamType::Int))
    {
        format!("the length of `{name}` must be a `jint` parameter of this event")
    } else if only_if.as_ref().is_some_and(|other| find(other).is_none_or(|other| !other.nullable)) {
        format!("the `if=` of `{name}` must name a nullable parameter of this event")
    } else if *nullable && !ty.is_pointer() {
        format!("`{name}` cannot be nullable: `{}` is not a pointer", ty.c_name())
    } else if ty.is_out() != (*accessor == Accessor::Out) {
        format!(
            "`out` goes with exactly the types `jint*`, `unsigned char**` and `void**`, unlike on `{name}`"
        )
    } else if let Some(view) = view.as_deref().filter(|view| !ty.views().contains(view)) {
        format!("a `{}` cannot be shown as `{view}`", ty.c_name())
    } else if generated && matches!(ty, ParamType::Value | ParamType::Char) {
        format!("`{name}` must be `custom` or `hidden`: a `{}` has no accessor of its own", ty.c_name())
    } else {
        return Ok(());
    })
}
